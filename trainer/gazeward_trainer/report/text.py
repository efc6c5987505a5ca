"""The short report for the terminal."""

import textwrap
from collections.abc import Iterator

from gazeward_trainer.evaluation.results import Figures
from gazeward_trainer.report import tables
from gazeward_trainer.report.tables import Table

_WIDTH = 100


def as_text(figures: Figures) -> str:
    parts = [
        textwrap.fill(tables.overview(figures), _WIDTH),
        *map(_aligned, _headlines(figures)),
        *(textwrap.fill(note, _WIDTH, break_on_hyphens=False) for note in figures.notes),
    ]
    return "\n\n".join(parts)


def _headlines(figures: Figures) -> Iterator[Table]:
    for rigas in figures.rigas:
        yield tables.rigas_table(rigas)
        yield from tables.group_tables(f"CEM-B on {rigas.setting}", rigas.groups)
    if figures.holland:
        yield tables.holland_summary(figures.holland)
    for holland in figures.holland:
        yield from tables.group_tables(f"CEM-P on {holland.setting}", holland.groups)
    if figures.windows:
        yield tables.window_summary(figures.windows)
    for streams in figures.streams:
        yield from tables.stream_tables(streams)
    yield from tables.lab_tables(figures)
    yield from map(tables.sitting_table, figures.sittings)
    yield from map(tables.tier_table, tables.tiers_by_setting(figures))
    if figures.liveness:
        yield tables.liveness_table(figures.liveness)


def _aligned(table: Table) -> str:
    rows = [table.head, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if column < table.labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    ]
    return "\n".join([table.title, *lines])
