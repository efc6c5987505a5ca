"""A sitting in the terminal: full-screen when guided, and a line now and then when passive."""

import shutil
import sys
import textwrap
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import click

from gazeward_agent.enrolment.guided import Recorded, View
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.verifier import Verifier
from gazeward_agent.warming import warm_up
from gazeward_cli.config import Config
from gazeward_cli.console import CLEAR, at, dot, full_screen, write
from gazeward_cli.enrolment.sitting import pages_from, record

_TEXT_COLUMNS = 72
_REPORT_EVERY_S = 10

_INTRODUCTION = (
    "Make this window fill the tracked screen. You will read for a minute, pressing the space bar "
    "for each new page, and then follow a dot. Ctrl-C stops without saving.\n"
    "Press any key to start."
)


def sit(
    scorer: Scorer, config: Config, text: Path | None, colleagues: Verifier | None, *, passive: bool
) -> Recorded:
    """Guides a sitting on the whole screen. Without a terminal to draw on, it is passive."""
    pages, stop, drawn = deque(pages_from(text)), threading.Event(), ""
    warm_up(scorer)
    if passive or not (sys.stdin.isatty() and sys.stderr.isatty()):
        click.echo("Adding up whatever gaze arrives. Ctrl-C stops without saving.", err=True)
        return record(scorer, config, colleagues, partial(_report, {}), stop, passive=True)

    def show(view: View) -> None:
        nonlocal drawn
        if (drawing := draw(view, pages[0], *shutil.get_terminal_size())) != drawn:
            write(drawn := drawing)  # and only then, since flicker would draw the eye

    click.pause(_INTRODUCTION, err=True)
    # Keys can only be waited for, so this thread does that while another takes the samples.
    with full_screen(), ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(record, scorer, config, colleagues, show, stop)
        outcome.add_done_callback(lambda _: write(f"{CLEAR}{at(0, 0)}Press any key."))
        try:
            while not outcome.done():
                if click.getchar() in " \r":
                    pages.rotate(-1)
        except EOFError as error:
            raise click.Abort from error
        finally:
            stop.set()
    return outcome.result()


def _report(said: dict[str, str], view: View) -> None:
    """Prints the progress and any advice, unless `said` shows that they have not changed."""
    for topic, line in (("progress", _progress(view)), ("advice", view.advice)):
        if line and line != said.get(topic):
            click.echo(line, err=True)
            said[topic] = line


def draw(view: View, page: str, columns: int, rows: int) -> str:
    """The whole screen, as escape sequences."""
    width = max(1, min(_TEXT_COLUMNS, columns - 2))
    left = (columns - width) // 2
    if view.dot:
        body = dot(*view.dot, columns, rows)
    else:
        lines = textwrap.wrap(page, width)
        spacing = 2 if 2 * len(lines) + 6 <= rows else 1
        top = max(0, (rows - spacing * len(lines)) // 2 - 1)
        body = "".join(at(top + spacing * i, left) + line for i, line in enumerate(lines))
    task = "Follow the dot." if view.dot else "Read; space turns the page."
    footer = textwrap.wrap(
        view.advice or f"{task} {_progress(view)}", width, break_on_hyphens=False
    )
    below = "".join(at(rows - len(footer) + i, left) + line for i, line in enumerate(footer))
    return CLEAR + body + below


def _progress(view: View) -> str:
    done_s = view.usable_s // _REPORT_EVERY_S * _REPORT_EVERY_S
    counted = f"{done_s:.0f} of {view.needed_s:.0f} s of usable gaze."
    return "Checking on fresh gaze." if view.checking else counted
