"""An audit for a terminal, and for a script."""

import json
from collections import Counter
from collections.abc import Iterator

import msgspec

from gazeward_cli.printable import printable
from gazeward_trainer.audit import Audit
from gazeward_trainer.audit.report import labels_in_doubt

_MAX_LISTED_FILES = 6


def as_json_lines(audit: Audit) -> Iterator[str]:
    """Not by msgspec, which refuses a file name that is not UTF-8."""
    return (json.dumps(msgspec.structs.asdict(each)) for each in audit.findings)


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
    if audit.seen_once:
        lines.append(
            f"{audit.seen_once} label(s) have one usable recording, too few to show a stand-in."
        )
    if not audit.is_clean:
        lines.append("A finding is a reason to look, not proof.")
    return "\n".join(lines)
