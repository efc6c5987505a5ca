"""What a report holds, study by study: all of it for the page, and the main tables as text."""

import base64
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import jinja2
import msgspec

from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.evaluation.results import Evaluation, Figures
from gazeward_trainer.report import plots, tables
from gazeward_trainer.report.plots import Plot
from gazeward_trainer.report.tables import Table, number, p_value, percent

_WIDTH = 100


class Heading(NamedTuple):
    heading: str


_Part: TypeAlias = Heading | Table | Plot | str
Sections: TypeAlias = dict[str, list[_Part]]  # by study


def sections_of(evaluation: Evaluation) -> Sections:
    figures = evaluation.figures
    details = {
        "rigas": _rigas(evaluation),
        "holland": _holland(figures),
        "windows": _windows(figures),
        "given": [plots.det_of_windows(figures.given)] if figures.given else [],
        "tiers": _tiers(figures),
    }
    sections: Sections = {}
    for study, main in _main_tables(figures).items():
        # The papers' sections show their main tables under each data set's heading.
        sections[study] = [
            *([] if study in ("rigas", "holland") else main),
            *details.get(study, []),
        ]
    return {study: parts for study, parts in sections.items() if parts}


def as_html(figures: Figures, sections: Sections) -> bytes:
    return rendered(
        "page.html",
        title="gazeward evaluation",
        figures=figures,
        overview=tables.overview(figures),
        settings=msgspec.json.encode(figures.settings, enc_hook=str).decode(),
        sections=sections,
    )


def rendered(template: str, **values: object) -> bytes:
    """One HTML page that needs no other file."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("gazeward_trainer.report", ""), autoescape=True
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return templates.get_template(template).render(values).encode(errors="replace")


def as_text(figures: Figures) -> str:
    main = (table for own in _main_tables(figures).values() for table in own)
    return plain([tables.overview(figures), *main, *figures.notes])


def plain(parts: Iterable[Table | str]) -> str:
    """Tables and paragraphs, for a terminal."""
    return "\n\n".join(
        textwrap.fill(e, _WIDTH, break_on_hyphens=False) if isinstance(e, str) else _aligned(e)
        for e in parts
    )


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


def _main_tables(figures: Figures) -> dict[str, list[Table]]:
    rigas, holland = [], [tables.holland_summary(figures.holland)] if figures.holland else []
    for each in figures.rigas:
        rigas.append(tables.rigas_table(each))
        rigas += tables.group_tables(f"CEM-B on {each.setting}", each.groups)
    for result in figures.holland:
        holland += tables.group_tables(f"CEM-P on {result.setting}", result.groups)
    tiers = grouped(figures.tiers, lambda result: result.setting).values()
    return {
        "rigas": rigas,
        "holland": holland,
        "windows": list(tables.window_summaries(figures.windows)),
        "given": [tables.window_table(figures.given)] if figures.given else [],
        "paired": list(tables.paired_tables(figures.paired)),
        "streams": [table for e in figures.streams for table in tables.stream_tables(e)],
        "labs": list(tables.lab_tables(figures)),
        "sittings": [t for e in figures.sittings for t in tables.stream_tables(e, "Sittings")],
        "tiers": list(map(tables.tier_table, tiers)),
        "liveness": [tables.liveness_table(figures.liveness)] if figures.liveness else [],
    }


def _rigas(evaluation: Evaluation) -> Iterator[_Part]:
    fusion = evaluation.figures.settings.core.fusion.upper()
    for result in evaluation.figures.rigas:
        yield Heading(str(result.setting))
        yield tables.rigas_table(result)
        before, after = (result.accuracy[case]["sm"].eer.mean for case in ("C1", "C4"))
        change = f", a change of {(after - before) / before:+.0%}" if before else ""
        yield (
            f"Under SM, vigor and acceleration take the EER from {percent(before)}% to"
            f" {percent(after)}%{change}. The main sequence's mean b is"
            f" {result.b_avg_deg[0]:.1f}° across and {result.b_avg_deg[1]:.1f}° vertically."
            f" {percent(result.accuracy['C4']['sm'].unscored)}% of genuine pairs held too few"
            " events to score."
        )
        yield tables.rigas_table(result, intervals=True)
        yield plots.rigas_bars(result)
        yield plots.roc_and_cmc(result.curves, "Vertically averaged ROC, and CMC, under SM.")
        yield plots.det_of_splits(result.curves)
        yield tables.anova_table(result.anovas)
        yield from tables.group_tables(f"C4 under {fusion}", result.groups)
        if people := evaluation.saccades[result.setting]:
            yield plots.main_sequences(people)
            yield plots.acceleration_profiles(people)


def _holland(figures: Figures) -> Iterator[_Part]:
    if effects := figures.holland_effects:
        yield tables.holland_summary(figures.holland)
        yield tables.anova_table(effects.anovas)
        yield (
            f"A feature's entropy and its d-prime correlate at r ="
            f" {number(effects.entropy_d_prime_r)} (p: {p_value(effects.entropy_d_prime_p)})."
        )
    for result in figures.holland:
        yield Heading(str(result.setting))
        yield tables.holland_table(result)
        yield plots.holland_scores(result)
        yield plots.det_of_splits({"CEM-P": result.curves})
        yield from tables.group_tables("The fusion", result.groups)


def _windows(figures: Figures) -> Iterator[_Part]:
    for setting, results in grouped(figures.windows, lambda result: result.setting).items():
        yield Heading(str(setting))
        yield tables.window_table(results)
        yield plots.det_of_windows(results)
        for result in results:
            yield plots.window_curves(result)
            yield from tables.group_tables(f"{result.matcher}: the longest window", result.groups)


def _tiers(figures: Figures) -> Iterator[_Part]:
    for setting, results in grouped(figures.tiers, lambda result: result.setting).items():
        yield Heading(str(setting))
        yield from map(plots.tier_curves, grouped(results, lambda result: result.matcher).values())
