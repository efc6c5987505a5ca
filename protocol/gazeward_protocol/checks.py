"""A check: fresh proof of who is there. An app asks for one by subscribing to its topic."""

from __future__ import annotations

import re
import secrets
import unicodedata
from typing import Annotated, NamedTuple

import msgspec

from gazeward_protocol.errors import GazewardError, WireError
from gazeward_protocol.events import Source, Word

PREFIX = b"check/"
MAX_TIMEOUT_S = 60.0
USUAL_TIMEOUT_S = 15.0  # of the command and the page
REPEAT_S = 0.5  # the agent speaks at least this often while it checks

_TOPIC = re.compile(r"check/(\w{8,64})/([0-9]{1,5})/(dots|plain)/(.{1,256})")
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class CheckReason(Word):
    MATCH = "match"
    NO_MATCH = "no_match"
    NOT_LIVE = "not_live"
    TOO_LITTLE_GAZE = "too_little_gaze"
    NO_TRACKER = "no_tracker"
    NOT_ENROLLED = "not_enrolled"
    BUSY = "busy"
    NO_AGENT = "no_agent"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"

    @classmethod
    def _missing_(cls, value: object) -> CheckReason | None:
        return cls.UNKNOWN if isinstance(value, str) else None


_MEANINGS = {
    CheckReason.MATCH: "The eye movements match.",
    CheckReason.NO_MATCH: "The eye movements do not match the enrolment.",
    CheckReason.NOT_LIVE: "The gaze did not follow the dots, or is replayed or simulated.",
    CheckReason.TOO_LITTLE_GAZE: "There was too little usable gaze to tell. Try again.",
    CheckReason.NO_TRACKER: "No fresh gaze came: see `gazeward doctor`.",
    CheckReason.NOT_ENROLLED: "That name has no usable enrolment: see `gazeward users list`.",
    CheckReason.BUSY: "Other checks are under way. Try again when they have ended.",
    CheckReason.NO_AGENT: "No agent answered: start one with `gazeward agent`, or upgrade it.",
    CheckReason.CANCELLED: "The check was stopped.",
    CheckReason.UNKNOWN: "The agent gave a reason that is newer than this program.",
}


class CheckResult(msgspec.Struct, frozen=True):
    """A check's result, which is true only if it passed. It holds only for that moment."""

    passed: bool
    reason: CheckReason
    source: Source | None = None  # of the gaze

    @classmethod
    def of(cls, reason: CheckReason, source: Source | None = None) -> CheckResult:
        return cls(reason is CheckReason.MATCH, reason, source)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return _MEANINGS[self.reason]


class Progress(msgspec.Struct, frozen=True):
    """A message on a check's topic."""

    dot: tuple[_Share, _Share] | None = None  # to show now, from the screen's top left
    result: CheckResult | None = None  # which ends the check


class CheckRequest(NamedTuple):
    user: str
    timeout_s: float
    dots: bool

    @classmethod
    def of_topic(cls, topic: bytes) -> CheckRequest:
        found = _TOPIC.fullmatch(topic.decode(errors="surrogateescape"))
        if not (found and found[4].isprintable() and 0 < int(found[2]) <= MAX_TIMEOUT_S * 1000):
            raise WireError("a check's topic is check/NONCE/TIMEOUT_MS/dots or plain/USER")
        return cls(unicodedata.normalize("NFC", found[4]), int(found[2]) / 1000, found[3] == "dots")

    def new_topic(self) -> bytes:
        if not (
            isinstance(self.user, str) and self.user.isprintable() and 0 < len(self.user) <= 256
        ):
            raise GazewardError("That is no user's name: `gazeward users list` shows them.")
        if not 0.001 <= self.timeout_s <= MAX_TIMEOUT_S:
            raise GazewardError(f"A check's timeout is above 0, and at most {MAX_TIMEOUT_S:g} s.")
        kind, timeout_ms = "dots" if self.dots else "plain", round(self.timeout_s * 1000)
        return PREFIX + f"{secrets.token_hex(16)}/{timeout_ms}/{kind}/{self.user}".encode()
