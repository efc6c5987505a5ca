"""The subscribing end of a channel: passes on only messages that are sound, new and recent."""

from __future__ import annotations

import math
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, TypeVar

import msgspec
import zmq

from gazeward_protocol.errors import Tally, WireError
from gazeward_protocol.events import MAX_LEASE_S
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock, sockets, wire
from gazeward_protocol.transport.connection import Connection, open_connection
from gazeward_protocol.transport.endpoints import Channel, Tcp, locate

MAX_AGE_S = 1.5
_CLOCK_SLACK_S = 0.05  # a stamp further than this in the future shows that a clock misbehaved
_ASK_TIME_EVERY_S = 1.0
_IDLE_DIAL_MS = 500  # with no bridge, each try costs the idle agent a wake of ZeroMQ's thread
_QUEUE_MESSAGES = 256  # with the frame limit, this bounds what a flood can occupy

_Body = TypeVar("_Body")


class Message(msgspec.Struct, Generic[_Body], frozen=True):
    body: _Body
    sent_s: float  # on our steady clock, and never later than the truth
    after_loss: bool


class Inlet(Generic[_Body]):
    def __init__(
        self,
        socket: sockets.Socket,
        link: Connection,
        decoders: Mapping[bytes, Callable[[bytes], _Body]],
        tally: Tally,
        *,
        remote: bool,
        max_age_s: float,
    ) -> None:
        self.link = link
        self._socket = socket
        self._decoders = decoders
        self._tally = tally
        self._max_age_s = max_age_s
        self._remote = RemoteTime(socket) if remote else None
        self._latest: dict[bytes, tuple[wire.Header, float]] = {}
        self._subscribed = False
        self._mark: bytes | None = None
        self._poller = zmq.Poller()
        self.wake_on(socket, link.monitor)
        if not remote:  # otherwise not before the publisher's stamps can be read
            self._subscribe(True)

    def wake_on(self, *readable: sockets.Socket | int) -> None:
        """Make `receive` return early when one of these sockets or descriptors has input."""
        for each in readable:
            self._poller.register(each, zmq.POLLIN)

    def receive(self, timeout_s: float) -> Message[_Body] | None:
        """Wait for one thing to happen. None unless it was the arrival of a good message."""
        if self._remote:
            self.link.follow_keyring()
        due_s = self.link.redial_at_s
        if self._remote and self.link.up:
            due_s = min(due_s, self._remote.ask_if_due())
        ready: Collection[object] = (self._socket,)
        if not (self.link.up and sockets.has_input(self._socket)):  # which is quicker than a poll
            ready = self._poll(math.ceil(max(0.0, min(timeout_s, due_s - clock.steady_s())) * 1000))
        # A publisher's messages are read after the news that it came, and before that it left.
        if self._socket in ready and (self.link.up or self.link.monitor not in ready):
            try:
                return self._admit(self._socket.recv_multipart())
            except WireError as error:
                self._tally.add("malformed messages", error)
        elif self.link.monitor in ready:
            self.link.follow()
            if self._remote:
                self._subscribe(False)
        elif clock.steady_s() >= self.link.redial_at_s:
            self.link.redial()
        return None

    def _poll(self, wait_ms: int) -> dict[object, int]:
        if self._remote or not self.link.is_retrying:
            return dict(self._poller.poll(wait_ms))
        # Hearing of each failed try would double an idle agent's wakes. A message still wakes us.
        self._poller.unregister(self.link.monitor)
        ready = dict(self._poller.poll(wait_ms))
        self.wake_on(self.link.monitor)
        while self.link.is_retrying and sockets.has_input(self.link.monitor):
            self.link.follow()
        return ready

    def _admit(self, frames: list[bytes]) -> Message[_Body] | None:
        if len(frames) != 2:
            raise WireError(f"{len(frames)} frames, not 2")
        topic, payload = frames
        header = wire.decode_header(payload)
        if topic == self._mark:
            self._renew_mark()
        elif self._remote and self._remote.hear(topic, header):
            self._subscribe(True)
        elif topic in self._decoders:
            return self._vet(topic, header, self._decoders[topic](payload))
        else:
            raise WireError("an unknown topic")
        return None

    def _vet(self, topic: bytes, header: wire.Header, body: _Body) -> Message[_Body] | None:
        now_s, sent_s = clock.steady_s(), self._sent_s(header)
        if sent_s is None or not -_CLOCK_SLACK_S <= now_s - sent_s <= self._max_age_s:
            self._tally.add("late messages", f"not provably sent in the last {self._max_age_s} s")
            return None
        skipped = 0
        previous, heard_s = self._latest.get(topic, (None, 0.0))
        if previous and previous.run_id == header.run_id:
            skipped = header.seq - previous.seq - 1
        # After a lease without a message any number will do, so one wild number cannot block all.
        if skipped < 0 and now_s - heard_s <= MAX_LEASE_S:
            self._tally.add("repeated messages", "numbered no higher than one already read")
            return None
        if skipped > 0:
            self._tally.add("missed messages", "a gap in the numbering", skipped)
        self._latest[topic] = header, now_s
        return Message(body, min(sent_s, now_s), after_loss=skipped != 0)

    def _sent_s(self, header: wire.Header) -> float | None:
        if self._remote:
            return self._remote.clock.earliest_s(header.clock, header.sent_s)
        return header.sent_s if header.clock == clock.local_clock() else None

    def _subscribe(self, wanted: bool) -> None:
        if wanted == self._subscribed:
            return
        self._subscribed = wanted
        if wanted and wire.SAMPLES in self._decoders:
            self._renew_mark()
        for topic in self._decoders:
            self._socket.set(zmq.SUBSCRIBE if wanted else zmq.UNSUBSCRIBE, topic)

    def _renew_mark(self) -> None:
        """Withdrawing the old mark tells a lossless publisher that we have read up to it."""
        self._mark = _swap_subscription(self._socket, self._mark, wire.MARK)


class RemoteTime:
    """Keeps asking a publisher on another machine for its time."""

    def __init__(self, socket: sockets.Socket) -> None:
        self.clock = clock.RemoteClock()
        self._socket = socket
        self._question: bytes | None = None
        self._asked_s = -math.inf

    def ask_if_due(self) -> float:
        """Returns when to ask next."""
        now_s = clock.steady_s()
        if now_s >= self._asked_s + _ASK_TIME_EVERY_S:
            self._asked_s = now_s
            self._question = _swap_subscription(self._socket, self._question, wire.CLOCK)
        return self._asked_s + _ASK_TIME_EVERY_S

    def hear(self, topic: bytes, header: wire.Header) -> bool:
        """Whether this was the answer."""
        if topic == self._question:
            self.clock.learn(header.clock, self._asked_s, header.sent_s)
        return topic == self._question


def _swap_subscription(socket: sockets.Socket, old: bytes | None, prefix: bytes) -> bytes:
    new = prefix + secrets.token_hex(8).encode()
    socket.subscribe(new)
    if old:
        socket.unsubscribe(old)
    return new


@contextmanager
def open_inlet(
    channel: Channel,
    endpoint: str | None,
    home: Home,
    decoders: Mapping[bytes, Callable[[bytes], _Body]],
    tally: Tally,
    max_age_s: float = MAX_AGE_S,
) -> Iterator[Inlet[_Body]]:
    """Subscribe to the topics of `decoders`. The publisher may come, go and return at any time."""
    place = locate(channel, endpoint, home)
    with sockets.dialling(zmq.SUB, place, home) as socket:
        socket.rcvhwm = _QUEUE_MESSAGES
        if channel == "samples":
            socket.reconnect_ivl_max = _IDLE_DIAL_MS
        with open_connection(socket, place, home, tally) as link:
            remote = isinstance(place, Tcp)
            yield Inlet(socket, link, decoders, tally, remote=remote, max_age_s=max_age_s)
