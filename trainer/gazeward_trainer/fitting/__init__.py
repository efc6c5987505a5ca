"""Fitting each part of a model."""

from typing import NamedTuple


class Fitted(NamedTuple):
    """What one fit adds to a model."""

    parts: dict[str, object]
    files: dict[str, bytes]
