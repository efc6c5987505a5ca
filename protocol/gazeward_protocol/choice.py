"""Whom an agent verifies."""

from __future__ import annotations

import msgspec


class Choice(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One user, anyone who is enrolled, or by default nobody."""

    user: str | None = None
    anyone: bool = False

    def __post_init__(self) -> None:
        if self.anyone and self.user is not None:
            raise ValueError("choose either a user or anyone")

    def __str__(self) -> str:
        return "anyone enrolled" if self.anyone else self.user or "nobody"


NOBODY = Choice()
ANYONE = Choice(anyone=True)
