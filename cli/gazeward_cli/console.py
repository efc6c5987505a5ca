"""What a terminal shows: users' text made harmless, and dots on the whole screen."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import click

from gazeward_protocol.events import IdentityEvent, Source

CLEAR = "\x1b[2J"


def printable(text: object) -> str:
    """With line breaks and control characters escaped, so that no name can forge a line."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))


def printable_lines(text: object) -> str:
    """The same, for a message that has line breaks of its own."""
    return "\n".join(map(printable, str(text).split("\n")))


class PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))


def headline(event: IdentityEvent) -> str:
    """The state and whom it is about. Gaze that is not live always says so."""
    user = f" {event.user}" if event.user else ""
    source = "" if event.source in (None, Source.LIVE) else f" [{event.source}]"
    return f"{event.state}{user}{source}"


@contextmanager
def full_screen() -> Iterator[None]:
    """The alternate screen, without a cursor."""
    write("\x1b[?1049h\x1b[?25l")
    try:
        yield
    finally:
        write("\x1b[?25h\x1b[?1049l")


def at(row: int, column: int) -> str:
    return f"\x1b[{row + 1};{column + 1}H"


def dot(x: float, y: float, columns: int, rows: int) -> str:
    return at(round(y * (rows - 1)), round(x * (columns - 1))) + "●"


def write(text: str) -> None:
    click.echo(text, nl=False, err=True, color=True)
