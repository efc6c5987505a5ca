"""What only a person can settle. Each kind takes a yes of its own."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from gazeward_protocol.errors import GazewardError


class Kind(Enum):
    TWO_PEOPLE = auto()  # under one name
    DUPLICATE = auto()  # one person under two names


class Doubt(NamedTuple):
    kind: Kind
    text: str


class DoubtError(GazewardError):
    def __init__(self, doubts: Sequence[Doubt]) -> None:
        flags = {Kind.TWO_PEOPLE: "one_person=True", Kind.DUPLICATE: "allow_duplicate=True"}
        needed = " and ".join(dict.fromkeys(flags[each.kind] for each in doubts))
        texts = " ".join(each.text for each in doubts)
        super().__init__(f"{texts} Nothing was saved. To go ahead, pass {needed}.")
