"""Requests to the agent on this machine. Only the home's own user can make them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec
import zmq

from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import ANYONE, Choice
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock, sockets, wire
from gazeward_protocol.transport.endpoints import locate

_CONNECT_MS = 1000
_ANSWER_MS = 120_000  # an agent that has only just started may still be compiling
_UNLOCK_FRESH_S = 3.0  # by the time that a busy agent hears of it, somebody else may have sat down


class _ControlRequest(msgspec.Struct, frozen=True):
    expect: wire.Identifier | msgspec.UnsetType | None = msgspec.UNSET
    anyone: bool = False
    forgive: bool = False
    unlocked_s: float | None = None  # on the steady clock

    def __post_init__(self) -> None:
        named = self.expect is not msgspec.UNSET
        is_asked = named or self.anyone or self.forgive or self.unlocked_s is not None
        if (named and self.anyone) or not is_asked:
            raise ValueError("ask for a user or for anyone, or to forgive, or tell of an unlock")

    @property
    def choice(self) -> Choice | None:
        if self.expect is msgspec.UNSET:
            return ANYONE if self.anyone else None
        return Choice(self.expect)

    @property
    def is_fresh_unlock(self) -> bool:
        return (
            self.unlocked_s is not None
            and 0 <= clock.steady_s() - self.unlocked_s <= _UNLOCK_FRESH_S
        )


class _Reply(msgspec.Struct, frozen=True):
    error: str | None


def expect(
    user: str | None = None,
    *,
    anyone: bool = False,
    forgive: bool = False,
    home: Home | None = None,
) -> None:
    """Make the agent drop all evidence and verify `user`, anyone or nobody. Returns once it has."""
    if user is not None and not (user.isprintable() and 0 < len(user) <= wire.MAX_NAME_LENGTH):
        raise GazewardError("That is no user's name: `gazeward users list` shows them.")
    if anyone and user is not None:
        raise GazewardError("Expect either a user or anyone.")
    _ask(_ControlRequest(msgspec.UNSET if anyone else user, anyone, forgive), home)


def forgive(*, home: Home | None = None) -> None:
    """Make the agent forget the failed tries against whoever it expects."""
    _ask(_ControlRequest(forgive=True), home)


def note_unlock(*, home: Home | None = None) -> None:
    """Tell the agent that whoever is at the tracker has just given the desktop's password."""
    _ask(_ControlRequest(unlocked_s=clock.steady_s()), home)


def _ask(request: _ControlRequest, home: Home | None) -> None:
    home = home or Home.locate()
    place = locate("control", None, home)
    with sockets.dialling(zmq.REQ, place, home) as socket:
        socket.immediate = 1  # so that the socket is writable only while an agent is there
        socket.connect(sockets.address(place))
        if not socket.poll(_CONNECT_MS, zmq.POLLOUT):
            raise GazewardError("No agent is running here: start one with `gazeward agent`.")
        socket.send(msgspec.msgpack.encode(request))
        if not socket.poll(_ANSWER_MS):
            raise GazewardError("The agent does not answer: see `gazeward status`, or restart it.")
        if error := wire.decode(socket.recv(), _Reply).error:
            raise GazewardError(error)


class Requests:
    """The agent's end."""

    def __init__(self, listener: sockets.Listener) -> None:
        self.socket = listener.socket
        self._listener = listener

    def serve(
        self,
        on_expect: Callable[[Choice], None],
        on_forgive: Callable[[], None],
        on_unlock: Callable[[], None],
    ) -> None:
        """Answer a request if one is waiting. An error goes back to whoever asked."""
        self._listener.tend()
        if not sockets.has_input(self.socket):
            return
        try:
            payload = self.socket.recv_multipart(zmq.NOBLOCK)[0]
        except zmq.Again:  # it was no request, and ZeroMQ dropped it
            return
        answer = _Reply(None)
        try:
            request = wire.decode(payload, _ControlRequest)
            if request.choice is not None:
                on_expect(request.choice)
            if request.forgive:
                on_forgive()
            if request.is_fresh_unlock:
                on_unlock()
        except (GazewardError, OSError) as error:
            answer = _Reply(str(error))
        self.socket.send(msgspec.msgpack.encode(answer))


@contextmanager
def open_requests(home: Home) -> Iterator[Requests]:
    with sockets.listening(zmq.REP, "control", locate("control", None, home), home) as listener:
        yield Requests(listener)
