"""An audit for a terminal, and for a script."""

import json
from collections import Counter
from collections.abc import Iterator

import msgspec

from gazeward_trainer.audit import Audit

_MAX_LISTED_FILES = 6


def as_json_lines(audit: Audit) -> Iterator[str]:
    """Not by msgspec, which refuses a file name that is not UTF-8."""
    return (json.dumps(msgspec.structs.asdict(each)) for each in audit.findings)


def as_lines(audit: Audit) -> Iterator[str]:
    for each in audit.findings:
        yield _printable(f"{each.finding}: {', '.join(each.people)}")
        yield _printable(f"  {each.summary}")
        yield from (_printable(f"  {name}") for name in each.files[:_MAX_LISTED_FILES])
        if len(each.files) > _MAX_LISTED_FILES:
            yield f"  and {len(each.files) - _MAX_LISTED_FILES} more"
        yield ""


def tally(audit: Audit) -> str:
    counts = Counter(each.finding for each in audit.findings)
    found = ", ".join(f"{count} {kind}" for kind, count in counts.items()) or "no findings"
    lines = [f"{audit.files} recordings under {audit.people} labels: {found}."]
    if audit.seen_once:
        lines.append(
            f"Labels with one usable recording, where no stand-in shows: {audit.seen_once}."
        )
    if not audit.is_clean:
        lines.append("A finding is a reason to look, not proof.")
    return "\n".join(lines)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
