"""An audit for a terminal, and for a script."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from gazeward_cli.console import printable
from gazeward_trainer.audit import Audit
from gazeward_trainer.audit.checked import CHECKED
from gazeward_trainer.audit.report import labels_in_doubt
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.pairing import grouped
from gazeward_trainer.datasets.patterns import FIELDS

_MAX_LISTED_FILES = 6


def as_json_lines(results: Iterable[msgspec.Struct]) -> Iterator[str]:
    """Not by msgspec, which refuses a file name that is not UTF-8."""
    return (json.dumps(msgspec.structs.asdict(each)) for each in results)


def as_lines(audit: Audit) -> Iterator[str]:
    for each in audit.findings:
        yield printable(f"{each.finding}: {labels_in_doubt(each)}")
        yield from (printable(f"  {name}") for name in each.files[:_MAX_LISTED_FILES])
        if len(each.files) > _MAX_LISTED_FILES:
            yield f"  and {len(each.files) - _MAX_LISTED_FILES} more"
        yield printable(f"  {each.summary}")
        yield ""


def tally(audit: Audit) -> str:
    counts = Counter(each.finding for each in audit.findings)
    found = ", ".join(f"{count} {kind}" for kind, count in counts.items()) or "no findings"
    lines = [f"{audit.files} recordings under {audit.people} labels: {found}."]
    if audit.set_aside:
        lines.append(f"{len(audit.set_aside)} finding(s) are set aside in {CHECKED}.")
    if audit.seen_once:
        lines.append(
            f"{audit.seen_once} label(s) have one usable recording, too few to show a stand-in."
        )
    if not audit.is_clean:
        lines.append(
            "A finding is a reason to look, not proof. To set one aside, list its finding and"
            f" files in {CHECKED} in the study's folder."
        )
    return "\n".join(lines)


def labels_as_json_lines(entries: Sequence[Entry], unlabelled: Iterable[Path]) -> Iterator[str]:
    for entry in entries:
        yield json.dumps(
            {"file": entry.name} | {key: getattr(entry, key) or None for key in FIELDS}
        )
    yield from (json.dumps({"file": str(path)} | dict.fromkeys(FIELDS)) for path in unlabelled)


def labels_as_lines(entries: Sequence[Entry], unlabelled: Mapping[Path, str]) -> Iterator[str]:
    """Each label with its files, and those of their other labels that vary."""
    varied = [key for key in FIELDS[1:] if len({getattr(each, key) for each in entries}) > 1]
    people = grouped(entries, lambda entry: entry.person)
    for person, own in people.items():
        yield printable(person)
        for entry in own:
            labels = ", ".join(f"{key} {getattr(entry, key)}" for key in varied)
            yield printable(f"  {entry.name}  {labels}".rstrip())
    yield from (printable(f"No label: {path}: {why}.") for path, why in unlabelled.items())
    yield f"{len(entries)} recordings under {len(people)} labels. No gaze was read."
