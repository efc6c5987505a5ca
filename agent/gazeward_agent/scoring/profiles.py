"""A profile: the templates of one person's eyes, with which gaze is compared."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import msgspec
import numpy as np

from gazeward_agent.matchers.base import Matcher, Template
from gazeward_agent.matchers.extraction import (
    EYES,
    Extracted,
    Prepared,
    best_tables,
    usable_s,
)
from gazeward_agent.signal.quality import Setup
from gazeward_agent.signal.tables import STEPS, Floats
from gazeward_protocol.samples import Eye

Summary: TypeAlias = dict[Eye, Template]  # each eye's `Matcher.summary`, or only its `sums`


def added(matcher: Matcher, gaze: Summary, more: Summary) -> Summary:
    return more | {e: matcher.added(own, more[e]) if e in more else own for e, own in gaze.items()}


class EyeProfile(NamedTuple):
    template: Template
    usable_s: float
    is_enough: bool  # to be verified by


@dataclass(frozen=True, eq=False)
class Profile:
    eyes: Mapping[Eye, EyeProfile]
    setup: Setup
    is_one_eye_twice: bool = False  # as some sources give it
    is_familiar: bool = False  # see `FamiliarRule`

    @classmethod
    def of(cls, matcher: Matcher, recordings: Sequence[Extracted], min_eye_s: float) -> "Profile":
        eyes = {}
        for eye in EYES:
            if having := [each for each in recordings if eye in each.eyes]:
                own = [(e.extracted if isinstance(e, Prepared) else e).eyes[eye] for e in having]
                encoded = [each.eyes[eye] for each in having if isinstance(each, Prepared)]
                seconds = sum(map(usable_s, own))
                eyes[eye] = EyeProfile(matcher.enrol(own, encoded), seconds, seconds >= min_eye_s)
        steps = [best_tables(each)[STEPS] for each in recordings]
        setup = Setup.of(recordings[0].rate_hz, steps)
        return cls(eyes, setup, all(each.is_one_eye_twice for each in recordings))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Profile":
        eyes, setup, *flags = msgspec.msgpack.decode(content, ext_hook=_unpack)
        return cls({eye: EyeProfile(*own) for eye, own in eyes.items()}, Setup(*setup), *flags)

    def to_bytes(self) -> bytes:
        """For the cache. It is msgpack, since npz is too slow to open a thousand times."""
        return msgspec.msgpack.encode(
            (self.eyes, self.setup, self.is_one_eye_twice, self.is_familiar), enc_hook=_pack
        )

    @property
    def is_enough(self) -> bool:
        return self.has_enough_of(EYES)

    def summary(self, eyes: Collection[Eye]) -> Summary:
        """Its gaze in these eyes, to be compared as if it had just been seen."""
        return {eye: own.template for eye, own in self.eyes.items() if eye in eyes}

    def plus(self, matcher: Matcher, sums: Summary) -> "Profile":
        """This profile with more of the same person's gaze added."""
        eyes = {
            eye: own._replace(template=matcher.added(own.template, sums[eye]))
            if eye in sums
            else own
            for eye, own in self.eyes.items()
        }
        return replace(self, eyes=eyes)

    def for_both_eyes(self) -> "Profile":
        """This profile with its better eye standing in for one that has too little gaze."""
        best = max(self.eyes.values(), key=lambda own: own.usable_s)
        enough = {eye: own for eye, own in self.eyes.items() if own.is_enough}
        return replace(self, eyes=dict.fromkeys(EYES, best) | enough)

    def for_eyes(self, tracked: Collection[Eye]) -> "Profile | None":
        """This profile with only those of its eyes that are tracked, or None if there is none.

        An eye with too little enrolled is used only if there is no better one.
        """
        shared = [(eye, own) for eye, own in self.eyes.items() if eye in tracked]
        most_s = max((own.usable_s for _, own in shared), default=0.0)
        kept = [(eye, own) for eye, own in shared if own.is_enough or own.usable_s == most_s]
        return (
            replace(self, eyes=dict(kept[:1] if self.is_one_eye_twice else kept)) if kept else None
        )

    def for_verifying(self, tracked: Collection[Eye]) -> "Profile":
        """Like `for_eyes`, but if too little of the tracked eye is enrolled, the other stands in.

        A person's eyes are alike once one is mirrored. Strangers score no higher that way, so the
        threshold holds, and the owner only takes longer.
        """
        is_lacking = self.is_enough and not self.has_enough_of(tracked)
        return (self.for_both_eyes() if is_lacking else self).for_eyes(tracked) or self

    def has_enough_of(self, eyes: Collection[Eye]) -> bool:
        return any(own.is_enough for eye, own in self.eyes.items() if eye in eyes)


def _pack(array: Floats) -> msgspec.msgpack.Ext:
    return msgspec.msgpack.Ext(
        0, msgspec.msgpack.encode((array.dtype.str, array.shape, array.tobytes()))
    )


def _unpack(code: int, content: memoryview) -> Floats:
    dtype, shape, values = msgspec.msgpack.decode(content, type=tuple[str, list[int], bytearray])
    return np.frombuffer(values, dtype).reshape(shape)
