"""A sitting in the terminal: full-screen when guided, and a line now and then when passive."""

import shutil
import sys
import textwrap
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import click

from gazeward_agent.enrolment.guided import (
    GUIDED,
    NO_SAMPLES,
    PASSIVE,
    GuidedRecording,
    Recorded,
    View,
)
from gazeward_agent.enrolment.newcomer import NewcomerCheck
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.warming import warm_up
from gazeward_cli.config import Config
from gazeward_cli.enrolment.live import record
from gazeward_cli.screen import CLEAR, at, dot, full_screen, write

_TEXT_COLUMNS = 72
_REPORT_EVERY_S = 10

_INTRODUCTION = (
    "Make this window fill the tracked screen. You will read for a minute, pressing the space bar "
    "for each new page, and then follow a dot. Ctrl-C stops without saving.\n"
    "Press any key to start."
)


def sit(
    scorer: Scorer,
    config: Config,
    pages: Sequence[str],
    *,
    passive: bool,
    check: bool,
    allow_replay: bool,
    newcomer: NewcomerCheck | None = None,
) -> Recorded:
    """Passive also where there is no terminal to draw on."""
    passive = passive or not (sys.stdin.isatty() and sys.stderr.isatty())
    warm_up(scorer)
    sitting = GuidedRecording(
        scorer,
        PASSIVE if passive else GUIDED,
        check=check,
        allow_replay=allow_replay or config.agent.allow_replay,
        newcomer=newcomer,
    )
    if passive:
        click.echo("Adding up whatever gaze arrives. Ctrl-C stops without saving.", err=True)
        return record(sitting, config.endpoints.samples, _Reporter().show, threading.Event())
    click.pause(_INTRODUCTION, err=True)
    return _guide(sitting, config.endpoints.samples, _Screen(pages))


def _guide(sitting: GuidedRecording, endpoint: str | None, screen: "_Screen") -> Recorded:
    """Keys can only be waited for, so this thread does that while another takes the samples."""
    stop = threading.Event()
    with full_screen(), ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(record, sitting, endpoint, screen.show, stop)
        outcome.add_done_callback(lambda _: write(f"{CLEAR}{at(0, 0)}Press any key."))
        try:
            while not outcome.done():
                if click.getchar() in " \r":
                    screen.page += 1
        except EOFError as error:
            raise click.Abort from error
        finally:
            stop.set()
    return outcome.result()


class _Screen:
    def __init__(self, pages: Sequence[str]) -> None:
        self.page = 0
        self._pages = pages
        self._drawn = ""

    def show(self, view: View) -> None:
        page = self._pages[self.page % len(self._pages)]
        drawing = draw(view, page, *shutil.get_terminal_size())
        if drawing != self._drawn:  # flicker would draw the eye
            write(drawing)
            self._drawn = drawing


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
    footer = textwrap.wrap(view.advice or _caption(view), width, break_on_hyphens=False)
    below = "".join(at(rows - len(footer) + i, left) + line for i, line in enumerate(footer))
    return CLEAR + body + below


def _caption(view: View) -> str:
    if view.checking:
        return "Checking on fresh gaze. Read on; space turns the page."
    instruction = "Follow the dot." if view.dot else "Read; space turns the page."
    return f"{instruction} {_progress(view)}."


def _progress(view: View) -> str:
    return f"{int(view.usable_s // _REPORT_EVERY_S * _REPORT_EVERY_S)} of {view.needed_s:.0f} s"


class _Reporter:
    def __init__(self) -> None:
        self._said = {"progress": "", "advice": ""}

    def show(self, view: View) -> None:
        progress = f"{_progress(view)} of usable gaze."
        self._say("progress", "Checking on fresh gaze." if view.checking else progress)
        # Once samples have come, a pause is only the time between two trials.
        if view.advice and not (view.advice == NO_SAMPLES and view.usable_s):
            self._say("advice", view.advice)

    def _say(self, topic: str, line: str) -> None:
        if line != self._said[topic]:
            click.echo(line, err=True)
            self._said[topic] = line
