"""What the manifest parts of the two papers' matchers have in common."""

from typing import Annotated

import msgspec

from gazeward_agent.model import ModelError
from gazeward_agent.signal.ivt import Detection

Positive = Annotated[float, msgspec.Meta(gt=0)]


class EventPart(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    detection: Detection
    features: tuple[str, ...]
    weights: tuple[Annotated[float, msgspec.Meta(ge=0)], ...]

    def __post_init__(self) -> None:
        if len(self.weights) != len(self.features) or not any(self.weights):
            raise ValueError("each feature needs a weight, and not all of them zero")

    def require(self, name: str, detection: Detection, features: tuple[str, ...]) -> None:
        """Refuse a fit on other events or features: rows are cached and shared among models."""
        for what, same in (
            ("detection settings", self.detection == detection),
            ("features", self.features == features),
        ):
            if not same:
                raise ModelError(
                    f"The model's '{name}' part was fitted with other {what} than this version "
                    "of gazeward uses: train it again."
                )
