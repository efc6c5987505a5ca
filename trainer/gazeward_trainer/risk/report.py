"""The risk as a table, as a paragraph for an ethics board, and as a page."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.fitting.saving import check_writable
from gazeward_trainer.output import check_replaceable, write_files
from gazeward_trainer.report import page
from gazeward_trainer.report.tables import Table, percent
from gazeward_trainer.risk.attack import LONGEST_S, LineUp, Rate, Risk

PAGE, RESULTS = "risk.html", "risk.json"
_TITLE = "Can people be told from this gaze?"
_MARKS = {PAGE: f"<title>{_TITLE}".encode(), RESULTS: b'{"gazeward_version"'}
_FEW_PEOPLE = 10


def as_text(risk: Risk) -> str:
    return page.plain(_parts(risk))


def check_destination(folder: Path) -> None:
    check_writable(folder)
    check_replaceable(folder, _MARKS, "`gazeward risk`")


def write_report(risk: Risk, folder: Path | str) -> Path:
    """Replace any earlier one, and give the page's path. The page names nobody."""
    check_destination(folder := Path(folder))
    parts = [*_parts(risk), *map(_details, risk.line_ups)]
    html = page.rendered("layout.html", title=_TITLE, parts=parts)
    write_files(folder, [(RESULTS, msgspec.json.encode(risk)), (PAGE, html)])
    return folder / PAGE


def _parts(risk: Risk) -> Iterator[Table | str]:
    for each in risk.line_ups:
        by_remedy = grouped(each.rates, lambda rate: rate.remedy)
        yield Table(
            f"{each.dataset}: how often the right person is picked out of {each.known}, in %."
            f" Chance is {percent(1 / each.known)}%.",
            ["", *map(_length, next(iter(by_remedy.values())))],
            [[remedy, *map(_cell, rates)] for remedy, rates in by_remedy.items()],
        )
        yield f"For an ethics board: {paragraph(each, risk.gazeward_version)}"
    yield from risk.notes
    if risk.skipped:
        yield f"Recordings that were skipped as unreadable, or as copies: {len(risk.skipped)}."


def _length(rate: Rate) -> str:
    return "A whole recording" if rate.seconds is None else f"{rate.seconds:g} s"


def _cell(rate: Rate) -> str:
    return "not scored" if rate.rate is None else percent(rate.rate, 0)


def _range(rate: Rate) -> str:
    return " to ".join(percent(each, 0) for each in rate.ci95) if rate.ci95 else "-"


def _details(line_up: LineUp) -> Table:
    return Table(
        f"{line_up.dataset}, in detail. Gaze with nothing to score counts as a guess.",
        ["Remedy", "Gaze", "Best matcher", "Picked out, %", "95% interval", "Nothing to score, %"],
        [
            [e.remedy, _length(e), e.matcher, _cell(e), _range(e), percent(e.unscored, 0)]
            for e in line_up.rates
        ],
        labels=3,
    )


def paragraph(line_up: LineUp, version: str) -> str:
    """It states the method, what was found, and what that does not show."""
    recorded, *remedied = grouped(line_up.rates, lambda rate: rate.remedy).values()
    known = (
        f"one recording each ({line_up.interval}) was taken as known, and gaze from"
        " another was matched against them all"
        if line_up.interval
        else "the first half of one recording each was taken as known, and gaze from the"
        " second half was matched against them all"
    )
    some = f"{line_up.known} of " if line_up.known < line_up.people else ""
    found = [
        f"{_cell(each)}% of the time from {_length(each).lower()} (95% interval {_range(each)}%)"
        for each in recorded
        if each.rate is not None
    ]
    sentences = [
        f"We tested whether participants can be recognised from their eye movements, with gazeward"
        f" {version}. For {some}the {line_up.people} people, {known}, using at most"
        f" {LONGEST_S / 60:g} minutes of a recording. We tested {line_up.tested} of them."
        f" Guessing would be right {percent(1 / line_up.known)}% of the time.",
        f"As recorded, the right person was picked {'; '.join(found)}."
        if found
        else "As recorded, the gaze gave these methods too little to score.",
        f"After each usual remedy, the highest rate was: {'; '.join(map(_after, remedied))}.",
        "Each figure is that of the best of several off-the-shelf methods, none of them adapted to"
        " this data. So it is a lower bound on what an attacker could do with such known gaze: more"
        " gaze, better methods or other information about the participants would do better.",
    ]
    if not line_up.interval:
        sentences.append(
            "Too few people have two sessions to test across them. Halves of one recording share"
            " their set-up, so linking to a recording from another occasion may be harder."
        )
    if line_up.tested < _FEW_PEOPLE:
        sentences.append("With so few people, every figure is rough, and the best may be luck.")
    sentences.append(
        "Neither a rate near chance nor gaze that could not be scored shows that people cannot be"
        " recognised. This test cannot show that any version of the data is anonymous."
    )
    return " ".join(sentences)


def _after(rates: list[Rate]) -> str:
    best = max(rates, key=lambda each: -1 if each.rate is None else each.rate)
    found = "unknown, with too little to score" if best.rate is None else f"{_cell(best)}%"
    return f"{best.remedy[0].lower()}{best.remedy[1:]}, {found}"
