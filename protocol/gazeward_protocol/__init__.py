"""Identity events and the means to receive them.

from gazeward_protocol import Subscriber

with Subscriber() as identity:
    if identity.is_verified("ada"):
        ...
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from gazeward_protocol.checks import CheckReason, CheckResult
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import IdentityEvent, Quality, Reason, Source, State

if TYPE_CHECKING:
    from gazeward_protocol.participant import Participant
    from gazeward_protocol.publisher import Publisher
    from gazeward_protocol.subscriber import Subscriber

__all__ = [
    "CheckReason",
    "CheckResult",
    "GazewardError",
    "IdentityEvent",
    "Participant",
    "Publisher",
    "Quality",
    "Reason",
    "Source",
    "State",
    "Subscriber",
]


def __getattr__(name: str) -> object:
    # ZeroMQ loads on first use, so that commands which open no socket start sooner.
    if name in ("Participant", "Publisher", "Subscriber"):
        return getattr(importlib.import_module(f"{__name__}.{name.lower()}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
