"""The operator's choices for the core and the daemon. Whatever changes a score is in the model."""

import unicodedata
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from gazeward_agent import registry
from gazeward_protocol.events import Choice

FusionName = Literal["sm", "wm", "rf", "lr"]


class CoreSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    model: Path | None = None  # None: the shipped model
    matcher: str | None = None  # None: the best that the model has
    fusion: FusionName = "wm"
    # The latest gaze, in which a change of person is sought
    window_s: Annotated[float, msgspec.Meta(ge=10, le=120)] = 60.0
    # Without an eye for this long, somebody else may have sat down.
    swap_s: Annotated[float, msgspec.Meta(ge=2, le=30)] = 5.0
    # The share of strangers who may be verified at some point in a whole sitting
    false_accept: Annotated[float, msgspec.Meta(ge=0.0001, le=0.1)] = 0.01

    def __post_init__(self) -> None:
        if self.matcher is not None:
            registry.require(self.matcher)
        if isinstance(self.model, str):
            msgspec.structs.force_setattr(self, "model", Path(self.model))


class AgentSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    user: str | None = None  # whom to verify, until `expect` chooses otherwise
    anyone: bool = False  # or whichever enrolled person is there
    allow_replay: bool = False  # whether recorded and simulated gaze can be verified

    def __post_init__(self) -> None:
        if self.anyone and self.user is not None:
            raise ValueError("set either user or anyone")

    @property
    def choice(self) -> Choice:
        return Choice(self.user and unicodedata.normalize("NFC", self.user), self.anyone)
