"""The whole terminal as a place to draw."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

CLEAR = "\x1b[2J"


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
