"""Patterns such as "visit{session}/{person}.csv", which say where the labels are in a path.

A name here is a recording's path below its data set's folder, with "/" between the folders.
"""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from gazeward_protocol.errors import GazewardError

Labels: TypeAlias = dict[str, str]  # by field

FIELDS = ("person", "session", "day", "site", "task")
_SUFFIXES = re.compile(r"\.\w+(\.(gz|xz))?$", re.IGNORECASE)
_DATE = (
    r"(?:(?:19|20)\d\d[-_.]?(?:[01]\d|[A-Z][a-z]{2})[-_.]?[0-3]\d|\d\d[-.]\d\d[-.](?:19|20)\d\d)"
    r"(?:[_T ]\d\d[-h.]\d\d[-.\d]*)?(?![^/_ -])"
)
# Words that say what the rest of a word, or the next word, stands for
_MARKS = {
    "person": r"(?i:sub(?:j(?:ect)?)?|participant|pid|id|pp|vp|p)",
    "day": r"(?i:day|visit|wave|week)",
    "session": r"(?i:ses(?:s(?:ion)?)?|run|block|trial)",
    "site": r"(?i:site|lab|cent(?:re|er))",
}
_SESSION_WORDS = r"(?i:(?:pre|post|re)-?(?:test)?|test|before|after|baseline|followup)"
_KEYWORD = rf"(?:{'|'.join([*_MARKS.values(), _SESSION_WORDS])})\b"
_NAME_PART = rf"(?!{_KEYWORD})[A-Z][^\W\d_]+"
_PLACE = rf"(?<![^/]){_NAME_PART}(?: {_NAME_PART})+(?=/)"  # New York/ is one word, as Oslo/ is
_WORD = re.compile(rf"({_DATE}|{_PLACE}|[^/_ -]+)")


class PatternGuess(NamedTuple):
    pattern: str
    is_plain: bool  # whether the names leave no doubt about it


def stem_of(name: str) -> str:
    return _SUFFIXES.sub("", name)


def labels_of(name: str, pattern: str) -> Labels | None:
    """None if the name does not fit. A field that is given twice is both texts, joined by "_"."""
    regex, fields = _compiled(pattern)
    has_suffix = "." in pattern.rpartition("/")[2]
    forms = [name, re.sub(r"(?i)\.(gz|xz)$", "", name)] if has_suffix else [stem_of(name)]
    if not (match := next(filter(None, map(regex.fullmatch, forms)), None)):
        return None
    found = dict.fromkeys(zip(fields, match.groups(), strict=True))
    return {field: "_".join(text for f, text in found if f == field) for field in fields}


@functools.cache
def _compiled(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """The pattern as a regex, with its fields. One that touches {person} takes one character."""
    parts = re.split(r"(\{[^{}]*\}|\*+)", pattern.replace("\\", "/").removeprefix("./"))
    fields = [part[1:-1] for part in parts[1::2] if part[0] == "{"]
    if "person" not in fields or set(fields) - set(FIELDS):
        raise GazewardError(
            f"The pattern {pattern!r} must hold {{person}}, and may hold {{session}}, {{day}},"
            " {site}, {task}, and * for any text within one name."
        )
    regex = [re.escape(part) for part in parts]
    for place in range(1, len(parts), 2):
        touches_person = "{person}" in (
            "".join(parts[max(place - 2, 0) : place]),
            "".join(parts[place + 1 : place + 3]),
        )
        if parts[place][0] == "*":
            regex[place] = "[^/]*?" if touches_person else "[^/]*"
        elif parts[place] == "{person}":
            regex[place] = "([^/]+?)"
        else:
            regex[place] = "([^/])" if touches_person else "([^/]+)"
    return re.compile("".join(regex), re.IGNORECASE), fields


class PathWords:
    """The most common form of some names, as columns of words. The other names are left out."""

    def __init__(self, names: Iterable[str]) -> None:
        split = {name: _WORD.split(stem_of(name)) for name in names}
        self._between = Counter(tuple(each[::2]) for each in split.values()).most_common(1)[0][0]
        self._rows = {n: each[1::2] for n, each in split.items() if (*each[::2],) == self._between}
        self._columns = list(zip(*self._rows.values(), strict=True))
        self._fields = {
            place: self._field(place)
            for place, column in enumerate(self._columns)
            if len(set(column)) > 1
        }

    def contradict(self, people: Labels) -> bool:
        """Whether these labels, by name, hold a session, a day or a site, or several people."""
        labels = [people.get(name, "") for name in self._rows]
        has_visits = bool({"session", "day"} & set(self._fields.values()))
        for place, field in self._fields.items():
            words = set(self._columns[place])
            pairs = set(zip(self._columns[place], labels, strict=True))
            # Few words under many labels, as in ann/p1 and bob/p1, are parts rather than people.
            is_many = len(words) > len(set(labels)) and len(pairs) >= 2 * len(set(labels))
            # An unmarked code that comes back for visits, as in controls/S01_pre, is a person too.
            # Under many labels it must keep to one, or it may be a stimulus that everybody saw.
            comes_back = has_visits and len(words) > 3 and len(labels) >= 1.5 * len(pairs)
            is_code = comes_back and (len(pairs) == len(words) or len(set(labels)) < 4)
            if is_many and (field == "person" or (field is None and is_code)):
                return True
            # A label may end between a date and its time of day.
            if field not in (None, "person") and all(w[:10] in label for w, label in pairs):
                return True
        return False

    def readings(self) -> list[PatternGuess]:
        """The patterns that could be meant, the likeliest first."""
        if len(self._fields) == 1 and self._end_in_sessions(self._columns[min(self._fields)]):
            return [PatternGuess(self._pattern({min(self._fields): "{person}{session}"}), True)]
        marked = [place for place, field in self._fields.items() if field == "person"]
        unknown = [place for place, field in self._fields.items() if field is None]
        places = marked or sorted(unknown, key=lambda place: -len(set(self._columns[place])))
        most = max((len(set(self._columns[place])) for place in places), default=0)
        is_one = all(self._follows(a, b) for a in places for b in places)
        is_plain = is_one and bool(marked or (len(self._fields) > 1 and most > 2))
        found = [each for place in places for each in self._with_person(place, is_plain=is_plain)]
        return found[:2] if is_one and found and not found[0].is_plain else found

    def _with_person(self, person: int, *, is_plain: bool) -> list[PatternGuess]:
        """A word before the person that varies for one label may be a site, or a session."""
        fields = {person: "{person}"}
        for place, field in self._fields.items():
            if field not in (None, "person"):
                fields[place] = f"{{{field}}}"
            elif place != person and not self._follows(place, person):
                fields[place] = "{session}" if place > person else "{site or day}"
        pattern = self._pattern(fields)
        if "{site or day}" not in pattern:
            return [PatternGuess(pattern, is_plain)]
        options = ("site", "day") if "{day}" in pattern else ("day", "site")
        return [PatternGuess(pattern.replace("site or day", each), False) for each in options]

    def _pattern(self, fields: dict[int, str]) -> str:
        words = (
            fields.get(place, "*" if place in self._fields else column[0])
            for place, column in enumerate(self._columns)
        )
        pattern = "".join(map("".join, zip(self._between, [*words, ""], strict=True)))
        return f"{pattern}.*" if "." in pattern.rpartition("/")[2] else pattern

    def _field(self, place: int) -> str | None:
        """What a column's words, or the ones before them, say that it holds."""
        words, before = set(self._columns[place]), set(self._columns[place - 1] if place else "")
        if _all(_SESSION_WORDS, words):
            return "session"
        for field, mark in _MARKS.items():
            if _all(rf"{mark}(\d.*|[A-Z][A-Z\d]*)", words) or (before and _all(mark, before)):
                return field
        return "day" if _all(_DATE, words) else None

    def _follows(self, place: int, leader: int) -> bool:
        """Whether the leader's word tells this column's, as a person tells their group."""
        pairs = set(zip(self._columns[place], self._columns[leader], strict=True))
        return len(pairs) < 1.25 * len(set(self._columns[leader]))  # a few files may be astray

    @staticmethod
    def _end_in_sessions(words: Sequence[str]) -> bool:
        """Whether the last character is a session: as in z011, z012, z021, but not p11 to p21."""
        stems, ends = {word[:-1] for word in words}, "".join(sorted({w[-1] for w in words}))
        are_sessions = any(each.startswith(ends.lower()) for each in ("12345", "abcde"))
        return are_sessions and len(stems) > max(len(ends), 2) and len(words) >= 1.5 * len(stems)


def _all(regex: str, words: Iterable[str]) -> bool:
    return all(re.fullmatch(regex, word) for word in words)


def advice(patterns: Iterable[str]) -> str:
    """The sentences that end a refusal, with patterns to try."""
    options = " or ".join(f"--labels {each!r}" for each in list(dict.fromkeys(patterns))[:3])
    return (
        f"Say where the labels are, as with {options or '--labels PATTERN'}, or list the files in"
        " a manifest. `audit --dry-run` shows who is taken for whom."
    )
