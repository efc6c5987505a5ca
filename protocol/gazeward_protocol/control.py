"""Requests to the agent on this machine. Only the home's own user can make them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec
import zmq

from gazeward_protocol import sockets, wire
from gazeward_protocol.endpoints import locate
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home

_CONNECT_MS = 1000
_ANSWER_MS = 120_000  # an agent that has only just started may still be compiling


class _Expect(msgspec.Struct, frozen=True):
    expect: wire.Identifier | None


class _Answer(msgspec.Struct, frozen=True):
    error: str | None


def expect(user: str | None, *, home: Home | None = None) -> None:
    """Make the agent drop all evidence and verify `user`, or nobody. Returns once it has."""
    home = home or Home.locate()
    place = locate("control", None, home)
    if user is not None and not (user.isprintable() and 0 < len(user) <= wire.MAX_NAME_LENGTH):
        raise GazewardError("That is no user's name: `gazeward users list` shows them.")
    with sockets.dialling(zmq.REQ, place, home) as socket:
        socket.immediate = 1  # so that the socket is writable only while an agent is there
        socket.connect(sockets.address(place))
        if not socket.poll(_CONNECT_MS, zmq.POLLOUT):
            raise GazewardError("No agent is running here: start one with `gazeward agent`.")
        socket.send(msgspec.msgpack.encode(_Expect(user)))
        if not socket.poll(_ANSWER_MS):
            raise GazewardError("The agent does not answer: see `gazeward status`, or restart it.")
        if error := wire.decode(socket.recv(), _Answer).error:
            raise GazewardError(error)


class Requests:
    """The agent's end."""

    def __init__(self, listener: sockets.Listener) -> None:
        self.socket = listener.socket
        self._listener = listener

    def serve(self, on_expect: Callable[[str | None], None]) -> None:
        """Answer a request if one is waiting. An error goes back to whoever asked."""
        self._listener.tend()
        if not sockets.has_input(self.socket):
            return
        try:
            request = self.socket.recv_multipart(zmq.NOBLOCK)[0]
        except zmq.Again:  # it was no request, and ZeroMQ dropped it
            return
        answer = _Answer(None)
        try:
            on_expect(wire.decode(request, _Expect).expect)
        except (GazewardError, OSError) as error:
            answer = _Answer(str(error))
        self.socket.send(msgspec.msgpack.encode(answer))


@contextmanager
def open_requests(home: Home) -> Iterator[Requests]:
    with sockets.listening(zmq.REP, "control", locate("control", None, home), home) as listener:
        yield Requests(listener)
