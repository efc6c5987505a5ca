"""Checks a set-up. It listens to the bridge and the agent, and never contacts a tracker."""

from functools import partial
from typing import Literal

import msgspec


class Diagnosis(msgspec.Struct, frozen=True):
    """One thing that a check has found."""

    result: Literal["ok", "warn", "fail", "skip"]
    detail: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.detail} {self.remedy}".strip()


ok, warn = partial(Diagnosis, "ok"), partial(Diagnosis, "warn")
fail, skip = partial(Diagnosis, "fail"), partial(Diagnosis, "skip")
