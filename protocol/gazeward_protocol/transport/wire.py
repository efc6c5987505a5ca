"""What messages look like: a topic frame, then a msgpack map. See docs/wire.md."""

import math
from typing import Annotated, TypeVar

import msgspec

from gazeward_protocol.errors import WireError
from gazeward_protocol.events import MAX_LEASE_S, VERSION, IdentityEvent, State

SAMPLES = b"samples"
IDENTITY = b"identity"
FEATURES = b"features"
CLOCK = b"clock/"  # a subscription to this prefix and a nonce asks for the publisher's time
MARK = b"mark/"  # a subscription that a receiver withdraws when a message arrives on it

MAX_FRAME_BYTES = 128 * 1024
MAX_BLOCK_SAMPLES = 4096
MAX_TRACKER_MS = 1e15  # beyond which a float64 no longer tells samples apart
MAX_RATE_HZ = 10_000.0
MAX_NAME_LENGTH = 256
_MAX_UNIX_S = 3e10

_Shape = TypeVar("_Shape")
Identifier = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME_LENGTH)]


class Header(msgspec.Struct, frozen=True):
    """The keys of every message."""

    v: int
    run_id: Identifier
    seq: Annotated[int, msgspec.Meta(ge=0)]
    clock: Identifier
    sent_s: Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class Features(msgspec.Struct, frozen=True):
    """Each feature's similarity to the enrolment, at one step of a stream."""

    user: str
    stream_id: str
    stream_s: float
    similarities: dict[str, float]


def decode(payload: bytes, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.msgpack.decode(payload, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        # repr, since the text may quote the peer's bytes and is going to a log.
        raise WireError(repr(str(error)[:120])) from None


def decode_header(payload: bytes) -> Header:
    header = decode(payload, Header)
    if header.v != VERSION:
        raise WireError(f"version {header.v}, not {VERSION}: run one gazeward on both sides")
    return header


def decode_event(payload: bytes) -> IdentityEvent:
    event = decode(payload, IdentityEvent)
    numbers = (*msgspec.structs.astuple(event), *msgspec.structs.astuple(event.quality))
    if any(isinstance(number, float) and not math.isfinite(number) for number in numbers):
        raise WireError("a number is not finite")
    if not (0 <= event.valid_for_s <= MAX_LEASE_S and 0 <= event.confidence <= 1):
        raise WireError("the lease or the confidence is out of range")
    if not 0 <= event.time <= _MAX_UNIX_S:
        raise WireError("the time is no date")
    if event.state is State.VERIFIED and not event.user:
        raise WireError("verified, but as nobody")
    if event.user and not event.user.isprintable():
        raise WireError("the user's name holds control characters")
    return event


def stream_fault(stream_id: str, rate_hz: float, filter_level: int | None) -> str | None:
    """What is wrong with a stream's description, if anything."""
    if not 0 < len(stream_id) <= MAX_NAME_LENGTH:
        return f"a stream's id has 1 to {MAX_NAME_LENGTH} characters"
    if not 1 <= rate_hz <= MAX_RATE_HZ:
        return f"a stream's rate is from 1 to {MAX_RATE_HZ:.0f} Hz"
    if filter_level not in (None, 0, 1, 2):
        return "a stream's filter level is 0, 1, 2 or unknown"
    return None
