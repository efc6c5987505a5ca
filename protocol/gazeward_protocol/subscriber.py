"""How an app learns who is at the tracker."""

from __future__ import annotations

import functools
import inspect
import itertools
import logging
import math
import socket
import threading
import time
import unicodedata
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import msgspec

from gazeward_protocol import checking
from gazeward_protocol.checking import Draw
from gazeward_protocol.checks import CheckReason, CheckRequest, CheckResult
from gazeward_protocol.errors import GazewardError, Tally
from gazeward_protocol.events import IdentityEvent, Reason, Source, State, no_agent_event
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock, control, wire
from gazeward_protocol.transport.endpoints import THIS_MACHINE, Tcp, locate
from gazeward_protocol.transport.inlet import Inlet, open_inlet

_FIRST_EVENT_WAIT_S = 1.0
_OFFLINE_EVERY_S = 0.5
_BACKLOG_EVENTS = 4096
_LAST_CALL_S = 1.0  # bounded, since a callback may be waiting for whoever closes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Lease:
    event: IdentityEvent
    ends_s: float
    sent_s: float = math.inf

    def holds(self) -> bool:
        return clock.steady_s() < self.ends_s


class Subscriber:
    """Receives the agent's events. Poll it or iterate over it, also with `async`, in any thread.

    It gives the newest event whose lease still holds, and otherwise an `offline` event of its own,
    with the reason `no_agent`. Iterating yields about twice a second or more, agent or no agent.

    `every_event` makes iteration skip only expired events, for logs. `features` fills
    `similarities()`. With `live_only`, replayed and simulated gaze verifies nobody, whatever the
    agent allows.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        every_event: bool = False,
        features: bool = False,
        live_only: bool = False,
        home: Home | None = None,
    ) -> None:
        self._endpoint, self._home, self._live_only = endpoint, home or Home.locate(), live_only
        self.faults = Tally(log)
        decoders: dict[bytes, Callable[[bytes], IdentityEvent | wire.Features]] = {
            wire.IDENTITY: wire.decode_event
        }
        if features:
            decoders[wire.FEATURES] = functools.partial(wire.decode, shape=wire.Features)
        with ExitStack() as stack:
            inlet = stack.enter_context(
                open_inlet("events", endpoint, self._home, decoders, self.faults)
            )
            self._stop, stopped = map(stack.enter_context, socket.socketpair())
            inlet.wake_on(stopped.fileno())
            self._resources = stack.pop_all()
        self._backlog = _BACKLOG_EVENTS if every_event else 1
        self._lease: _Lease | None = None
        self._features: wire.Features | None = None
        self._offline_since: float | None = None
        self._followers: dict[Callable[[], object], deque[_Lease]] = {}
        self._callers: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._settled = threading.Event()
        self._closed = False
        # A thread keeps the queue empty, so an app may poll as seldom as it likes.
        self._thread = threading.Thread(
            target=self._read, args=(inlet,), name="gazeward-subscriber", daemon=True
        )
        self._thread.start()

    def current(self) -> IdentityEvent:
        """The state now. Only just after opening does it wait, at most 1 s, for the agent."""
        self._settled.wait(_FIRST_EVENT_WAIT_S)
        lease = self._lease
        return lease.event if lease and lease.holds() else self._offline()

    def is_verified(self, user: str) -> bool:
        event = self.current()
        return event.state is State.VERIFIED and event.user == unicodedata.normalize("NFC", user)

    def similarities(self) -> dict[str, float]:
        """Each feature's similarity to the enrolment; empty while there is no score."""
        event, features = self.current(), self._features
        if features is None or event.score is None:
            return {}
        about_now = (features.user, features.stream_id) == (event.user, event.stream_id)
        return dict(features.similarities) if about_now else {}

    def wait_until(
        self, state: State | str, user: str | None = None, timeout_s: float = math.inf
    ) -> IdentityEvent | None:
        """The first event in that state, and of that user if given. None if time runs out."""
        wanted, name = State(state), user and unicodedata.normalize("NFC", user)
        deadline_s = clock.steady_s() + timeout_s
        news = threading.Event()
        with self._following(news.set):
            while True:
                news.clear()
                event = self.current()
                if event.state is wanted and name in (None, event.user):
                    return event
                if self._closed or (left_s := deadline_s - clock.steady_s()) <= 0:
                    return None
                news.wait(min(left_s, _OFFLINE_EVERY_S))

    def on_change(self, callback: Callable[[IdentityEvent], object]) -> None:
        """Call back now, at each change of state or user, and with `offline` on closing.

        Each callback has a thread of its own, so a slow one delays nothing else.
        """
        _require_plain(callback, "the callback", "use `async for`")

        def follow() -> None:
            events = itertools.chain(self, (self._offline() for _ in range(1)))
            for _, run in itertools.groupby(events, lambda each: (each.state, each.user)):
                try:
                    callback(next(run))
                except Exception:  # the next change may be the one that hides the records
                    log.exception("A callback on a change of identity failed.")

        caller = threading.Thread(target=follow, name="gazeward-callback", daemon=True)
        caller.start()
        self._callers.append(caller)

    def expect(self, user: str | None = None, *, anyone: bool = False) -> None:
        """Choose whom the agent verifies, for every app. No older `verified` is given after it."""
        place = locate("events", self._endpoint, self._home)
        if isinstance(place, Tcp) and place.host not in THIS_MACHINE:
            raise GazewardError(f"Only the agent's own account can choose: do so on {place.host}.")
        control.expect(user, anyone=anyone, home=self._home)
        answered_s, news = clock.steady_s(), threading.Event()
        with self._following(news.set):
            while (lease := self._lease) and lease.sent_s < answered_s and lease.holds():
                news.wait(_OFFLINE_EVERY_S)
                news.clear()

    def check(self, user: str, timeout_s: float = 10.0, draw: Draw | None = None) -> CheckResult:
        """Whether the gaze from now on is this user's. It changes nothing for other apps.

        With `draw`, the gaze must also follow dots. It is called in this thread with each dot's x
        and y, as shares of the screen from its top left, and must show it at once and return.
        """
        if draw is not None:
            _require_plain(draw, "`draw`", "use `check_async`")
        return self._ask(CheckRequest(user, timeout_s, draw is not None), draw, threading.Event())

    async def check_async(
        self, user: str, timeout_s: float = 10.0, draw: Draw | None = None
    ) -> CheckResult:
        """The same under asyncio, where `draw` may be a coroutine function."""
        request = CheckRequest(user, timeout_s, draw is not None)
        return await checking.ask_async(functools.partial(self._ask, request), draw)

    def __iter__(self) -> Iterator[IdentityEvent]:
        news = threading.Event()
        with self._following(news.set) as queue:
            while not self._closed:
                news.clear()
                if event := self._take(queue):
                    yield event
                elif not self._closed:
                    news.wait()

    async def __aiter__(self) -> AsyncIterator[IdentityEvent]:
        import asyncio  # slow to import, and already loaded by whoever gets here

        news, loop = asyncio.Event(), asyncio.get_running_loop()

        def wake() -> None:
            with suppress(RuntimeError):  # the loop closed with this generator still open
                loop.call_soon_threadsafe(news.set)

        with self._following(wake) as queue:
            while not self._closed:
                news.clear()
                if event := self._take(queue):
                    yield event
                elif not self._closed:
                    await news.wait()

    def close(self) -> None:
        """End every iteration and check. From here on the state is `offline`."""
        self._closed = True
        with suppress(OSError):  # closed already
            self._stop.send(b"\0")
        self._thread.join()
        deadline_s = clock.steady_s() + _LAST_CALL_S
        for caller in set(self._callers) - {threading.current_thread()}:
            caller.join(max(deadline_s - clock.steady_s(), 0.0))

    def __enter__(self) -> Subscriber:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Subscriber:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def _read(self, inlet: Inlet[IdentityEvent | wire.Features]) -> None:
        due_s = clock.steady_s() + _FIRST_EVENT_WAIT_S
        heard = True  # so that a first attempt which fails is announced at once
        try:
            while not self._closed:
                # Timeouts stand still while the machine sleeps, so none is long.
                message = inlet.receive(min(due_s - clock.steady_s(), _OFFLINE_EVERY_S))
                if message and isinstance(message.body, wire.Features):
                    self._features = message.body
                elif message and isinstance(message.body, IdentityEvent):
                    due_s = message.sent_s + message.body.valid_for_s
                    self._offline_since = None
                    self._announce(_Lease(self._believed(message.body), due_s, message.sent_s))
                    heard = True
                if (heard and inlet.link.up is False) or clock.steady_s() >= due_s:
                    heard = False
                    due_s = clock.steady_s() + _OFFLINE_EVERY_S
                    self._announce(_Lease(self._offline(), math.inf))
        finally:
            self._closed = True
            self._announce(_Lease(self._offline(), math.inf))
            self._resources.close()

    def _believed(self, event: IdentityEvent) -> IdentityEvent:
        if self._live_only and event.state is State.VERIFIED and event.source is not Source.LIVE:
            user = None if event.anyone else event.user
            return msgspec.structs.replace(
                event, state=State.UNSURE, reason=Reason.NOT_LIVE, user=user, confidence=0.0
            )
        return event

    def _ask(self, request: CheckRequest, draw: Draw | None, stop: threading.Event) -> CheckResult:
        result = checking.ask(
            request, self._endpoint, self._home, draw, lambda: stop.is_set() or self._closed
        )
        if self._live_only and result and result.source is not Source.LIVE:
            return CheckResult.of(CheckReason.NOT_LIVE, result.source)
        return result

    def _announce(self, lease: _Lease) -> None:
        with self._lock:
            self._lease = lease
            followers = list(self._followers.items())
        self._settled.set()
        for wake, queue in followers:
            queue.append(lease)
            wake()

    @contextmanager
    def _following(self, wake: Callable[[], object]) -> Iterator[deque[_Lease]]:
        with self._lock:
            queue = deque([self._lease] if self._lease else [], maxlen=self._backlog)
            self._followers[wake] = queue
        try:
            yield queue
        finally:
            self._followers.pop(wake)

    def _take(self, queue: deque[_Lease]) -> IdentityEvent | None:
        while queue:
            lease = queue.popleft()
            if lease.holds():
                return lease.event
            if not queue:
                return self._offline()
        return None

    def _offline(self) -> IdentityEvent:
        self._offline_since = self._offline_since or time.time()
        return no_agent_event(self._offline_since)


def _require_plain(function: object, what: str, otherwise: str) -> None:
    """Refuse a coroutine function, since calling one would silently run nothing."""
    if inspect.iscoroutinefunction(function) or not callable(function):
        raise GazewardError(f"Give a plain function as {what}. Under asyncio, {otherwise}.")
