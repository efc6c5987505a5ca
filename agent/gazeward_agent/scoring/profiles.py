"""What is kept of a person's gaze to compare with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec
import numpy as np

from gazeward_agent.matchers.base import Matcher, Template
from gazeward_agent.matchers.extraction import EYES, Extracted, Take, usable_s
from gazeward_agent.signal.tables import Floats
from gazeward_protocol.samples import Eye


class EyeProfile(NamedTuple):
    template: Template
    usable_s: float
    is_enough: bool  # to be verified by

    @property
    def key(self) -> tuple[float, float]:
        """The same whenever it is made from the same gaze."""
        return self.usable_s, float(self.template["amount"][0])


@dataclass(frozen=True, eq=False)
class Profile:
    eyes: Mapping[Eye, EyeProfile]
    is_one_eye_twice: bool = False  # as some sources give it

    @classmethod
    def of(cls, matcher: Matcher, recordings: Sequence[Extracted], min_eye_s: float) -> "Profile":
        eyes = {}
        for eye in EYES:
            if having := [each for each in recordings if eye in each.eyes]:
                own = [(e.extracted if isinstance(e, Take) else e).eyes[eye] for e in having]
                encoded = [each.eyes[eye] for each in having if isinstance(each, Take)]
                seconds = sum(map(usable_s, own))
                eyes[eye] = EyeProfile(matcher.enrol(own, encoded), seconds, seconds >= min_eye_s)
        return cls(eyes, all(each.is_one_eye_twice for each in recordings))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Profile":
        eyes, twice = msgspec.msgpack.decode(content, ext_hook=_unpack)
        return cls({eye: EyeProfile(*own) for eye, own in eyes.items()}, twice)

    def to_bytes(self) -> bytes:
        """Not npz, which is too slow to open a thousand times over."""
        return msgspec.msgpack.encode((self.eyes, self.is_one_eye_twice), enc_hook=_pack)

    @property
    def is_enough(self) -> bool:
        return any(each.is_enough for each in self.eyes.values())

    def for_eyes(self, tracked: Collection[Eye]) -> "Profile | None":
        """The one rule for eyes: each that is both tracked and enrolled, and only against itself.

        An eye with too little enrolled is used only if there is no better one.
        """
        shared = [(eye, own) for eye, own in self.eyes.items() if eye in tracked]
        most_s = max((own.usable_s for _, own in shared), default=0.0)
        kept = [(eye, own) for eye, own in shared if own.is_enough or own.usable_s == most_s]
        return (
            replace(self, eyes=dict(kept[:1] if self.is_one_eye_twice else kept)) if kept else None
        )


def _pack(array: Floats) -> msgspec.msgpack.Ext:
    return msgspec.msgpack.Ext(
        0, msgspec.msgpack.encode((array.dtype.str, array.shape, array.tobytes()))
    )


def _unpack(code: int, content: memoryview) -> Floats:
    dtype, shape, values = msgspec.msgpack.decode(content, type=tuple[str, list[int], bytearray])
    return np.frombuffer(values, dtype).reshape(shape)
