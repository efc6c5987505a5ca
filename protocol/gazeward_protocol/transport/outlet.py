"""The publishing end of a channel: numbers and stamps messages, and answers subscribers."""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgspec
import zmq

from gazeward_protocol.events import VERSION
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock, sockets, wire
from gazeward_protocol.transport.endpoints import Channel, Ipc, locate

_SUBSCRIBE, _UNSUBSCRIBE = b"\x01", b"\x00"
_REQUESTS_AT_ONCE = 256  # so that a chattering subscriber cannot hold up the publisher


class Outlet:
    """Sending never waits: a subscriber that falls behind loses messages, and harms no other."""

    def __init__(self, listener: sockets.Listener, *, local: bool) -> None:
        self.socket = listener.socket
        self._listener = listener
        self.run_id = secrets.token_hex(8)
        self.topics: set[bytes] = set()  # what somebody is subscribed to, as of the last `serve`
        self._clock = clock.local_clock() if local else self.run_id
        self._sent: Counter[bytes] = Counter()
        self.socket.xpub_verbose = 1  # report each subscriber to a topic, not only the first

    def send(self, topic: bytes, fields: Mapping[str, object]) -> None:
        """Publish `fields` under a header, any key of which they may override."""
        family = topic.partition(b"/")[0]
        message = {
            "v": VERSION,
            "run_id": self.run_id,
            "seq": self._sent[family],
            "clock": self._clock,
            "sent_s": clock.steady_s(),
            **fields,
        }
        self._sent[family] += 1
        self.socket.send_multipart((topic, msgspec.msgpack.encode(message)))

    def serve(self, timeout_s: float = 0.0) -> list[bytes]:
        """Note who came and went, and tell the time to those who ask. Returns the topics joined."""
        self._listener.tend()
        joined = []
        wait_ms = round(timeout_s * 1000)
        for _ in range(_REQUESTS_AT_ONCE):
            if not (self.socket.poll(wait_ms) if wait_ms else sockets.has_input(self.socket)):
                break
            wait_ms = 0
            request = self.socket.recv()
            action, topic = request[:1], request[1:]
            if action == _UNSUBSCRIBE:
                self.topics.discard(topic)
            elif action == _SUBSCRIBE and topic.startswith(wire.CLOCK):
                self.send(topic, {})
            elif action == _SUBSCRIBE:
                self.topics.add(topic)
                joined.append(topic)
        return joined


@contextmanager
def open_outlet(channel: Channel, endpoint: str | None, home: Home) -> Iterator[Outlet]:
    place = locate(channel, endpoint, home)
    with sockets.listening(zmq.XPUB, channel, place, home) as listener:
        yield Outlet(listener, local=isinstance(place, Ipc))
