"""Who made each recording, from the names of its file and folders."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gazeward_protocol.errors import GazewardError
from gazeward_trainer.datasets.entry import plain_label
from gazeward_trainer.datasets.patterns import Labels, PathWords, advice, labels_of, stem_of

log = logging.getLogger(__name__)

_BIDS_NAME = re.compile(
    r"sub-[^_]+(_[a-z]+-[^_]+)*_(physio\.tsv|[a-z]+\.(asc|edf|xdf|hdf5))(\.\w+)?", re.I
)
_BIDS_FOLDERS = ("sub-", "ses-")
_BIDS_FIELDS = {"ses": "day", "run": "session", "task": "task"}  # a BIDS session is a visit


def labelled(names: Sequence[str], pattern: str | None = None) -> dict[str, Labels | str]:
    """Each name's labels, or why it has none. A second form of one recording is left out.

    Without a pattern, the layout is BIDS, files named PERSON_SESSION or a folder for each person,
    unless the words in the names say otherwise.
    """
    # Folders such as sourcedata and derivatives hold the same recordings again.
    raw = [name for name in names if name.startswith(_BIDS_FOLDERS)]
    if not pattern and any(_BIDS_NAME.fullmatch(name.rpartition("/")[2]) for name in raw):
        return dict(_bids(raw))
    if pattern:
        found = _by_pattern(names, pattern)
        if not (fitting := list(_people(found))):
            readings = (each.pattern for each in PathWords(names).readings())
            raise GazewardError(
                f"No recording fits {pattern!r}: one is {names[0]}. {advice(readings)}"
            )
        copies = set(fitting) - set(_one_form_each(fitting))
        found = {name: labels for name, labels in found.items() if name not in copies}
    else:
        found = _unaided(_one_form_each(names))
    spellings: dict[str, str] = {}
    for name, person in _people(found).items():
        if (first := spellings.setdefault(plain_label(person), person)) != person:
            raise GazewardError(
                f"{name}: the person {person!r} is {first!r} in another file's name."
                " Spell them alike if they are the same, or else rename one."
            )
    return found


def _unaided(names: Sequence[str]) -> dict[str, Labels | str]:
    is_flat = 2 * sum("/" not in name for name in names) > len(names)
    found, how = _flat(names) if is_flat else _by_folder(names)
    people, words = _people(found), PathWords(names)
    if not people or words.contradict(people) or (is_flat and _end_in_sessions(people)):
        readings = words.readings()
        if not readings or not readings[0].is_plain:
            raise GazewardError(
                f"It is not clear whose recording {names[0]} is. "
                + advice(each.pattern for each in readings)
            )
        found, how = _by_pattern(names, readings[0].pattern), f"names as {readings[0].pattern}"
    log.info("Reading %s: %s is of %s.", how, *next(iter(_people(found).items())))
    return found


def _people(found: dict[str, Labels | str]) -> dict[str, str]:
    return {name: each["person"] for name, each in found.items() if not isinstance(each, str)}


def _by_pattern(names: Sequence[str], pattern: str) -> dict[str, Labels | str]:
    """Without a {session}, each file is a session of its own."""
    return {
        name: {"session": name} | labels
        if (labels := labels_of(name, pattern))
        else f"its path does not fit {pattern}"
        for name in names
    }


def _one_form_each(names: Sequence[str]) -> list[str]:
    """Keep one of p01_1.edf and p01_1.asc, or a recording would confirm its own label."""
    kept: dict[str, str] = {}
    for name in sorted(names, key=_needs):
        kept.setdefault(stem_of(name), name)
    if others := sorted(set(names) - set(kept.values())):
        log.info(
            "Passed over %d file(s) that differ from another only in suffix, such as %s.",
            len(others),
            others[0],
        )
    return sorted(kept.values())


def _needs(name: str) -> tuple[bool, bool]:
    """Sorts text first, then EDF, which needs an extra, and last what may need settings too."""
    return name.lower().endswith((".hdf5", ".h5", ".xdf", ".xdfz")), ".edf" in name.lower()


def _bids(names: Sequence[str]) -> Iterator[tuple[str, Labels | str]]:
    taken = set()
    for name in sorted(names, key=lambda name: "_physio." not in name):
        *folders, file = name.split("/")
        if not _BIDS_NAME.fullmatch(file):
            yield name, "BIDS names no eye-tracking recording so"
            continue
        entities = dict(part.split("-", 1) for part in file.split("_")[:-1])
        entities.pop("recording", None)
        # The tracker's own file may lie beside the table that was made from it.
        # One in another subject's or session's folder is another recording, wrongly named.
        place = [each for each in folders if each.startswith(_BIDS_FOLDERS)]
        if (run := (*place, frozenset(entities.items()))) not in taken:
            taken.add(run)
            labels = {field: entities[k] for k, field in _BIDS_FIELDS.items() if k in entities}
            yield name, labels | {"person": file.partition("_")[0]}


def _flat(names: Sequence[str]) -> tuple[dict[str, Labels | str], str]:
    split = {name: stem_of(name).split("_") for name in names if "/" not in name}
    named = {name: parts for name, parts in split.items() if len(parts) > 1 and parts[0]}
    shared = _shared_parts(list(named.values()))
    found: dict[str, Labels | str] = {
        name: "its name is no PERSON_SESSION, with _ between the two"
        if name in split
        else "it lies in a subfolder, and most recordings do not"
        for name in names
    }
    for name, parts in named.items():
        # The person ends at the first number that not all share, as in exp2_p07_day_1.
        numbered = (i for i in range(shared, len(parts) - 1) if re.search(r"\d", parts[i]))
        end = next(numbered, len(parts) - 2) + 1
        found[name] = {"person": "_".join(parts[:end]), "session": "_".join(parts[end:])}
    # A first visit often has no session in its name, as with p07 beside p07_retest.
    people = set(_people(found).values())
    if len(first := [name for name in split if stem_of(name) in people]) > 1:
        # Those who did not come back are named in the same way.
        forms = {re.sub(r"\d+", "0", stem_of(name)) for name in first}
        first = [name for name in split if re.sub(r"\d+", "0", stem_of(name)) in forms]
        found |= {name: {"person": stem_of(name), "session": "0"} for name in first}
    return found, "names as PERSON_SESSION"


def _shared_parts(names: Sequence[Sequence[str]]) -> int:
    """How many parts they all begin with."""
    return next((i for i, at in enumerate(zip(*names, strict=False)) if len(set(at)) > 1), 0)


def _end_in_sessions(people: dict[str, str]) -> bool:
    """Whether these labels seem to end in a session, as ann_s1 and bob_s1 may."""
    labels = [label.split("_") for label in set(people.values())]
    shared = _shared_parts(labels)
    own = (parts[shared:] for parts in labels)
    endings = Counter(parts[-1] for parts in own if len(parts) > 1 and re.search(r"\d", parts[-1]))
    # A study has more people than sessions, and more people than groups.
    return max(endings.values(), default=0) > max(len(endings), 2)


def _by_folder(names: Sequence[str]) -> tuple[dict[str, Labels | str], str]:
    """PERSON/FILE, or PERSON/DAY/FILE. Each file is a session."""
    found: dict[str, Labels | str] = dict.fromkeys(names, "it lies in no person's folder")
    for name in names:
        if "/" in name:
            person, *days, file = name.split("/")
            found[name] = {"person": person, "day": "/".join(days) or "1", "session": file}
    return found, "each subfolder as a person"
