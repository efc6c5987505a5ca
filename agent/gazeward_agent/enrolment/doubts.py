"""What only a person can settle. Each kind takes a yes of its own."""

from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    TWO_PEOPLE = auto()  # under one name
    DUPLICATE = auto()  # one person under two names


class Doubt(NamedTuple):
    kind: Kind
    text: str
