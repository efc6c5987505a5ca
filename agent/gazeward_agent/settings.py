"""The operator's choices for the core. Whatever changes a score is in the model instead."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

MatcherName = Literal["fused", "cemb", "cemp"]
FusionName = Literal["sm", "wm", "rf", "lr"]


class CoreSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    model: Path | None = None  # None: the shipped model
    matcher: MatcherName | None = None  # None: the best that the model has
    fusion: FusionName = "wm"
    window_s: Annotated[float, msgspec.Meta(ge=10, le=120)] = 60.0
    # The share of impostors who may be verified at some point in a minute of looking.
    false_accept: Annotated[float, msgspec.Meta(ge=0.0001, le=0.1)] = 0.01
