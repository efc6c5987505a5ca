"""An app's end of a check. Each has a socket of its own, whose closing calls the check off."""

import functools
import inspect
import logging
import threading
from collections.abc import Callable

from gazeward_protocol.checks import CheckReason, CheckRequest, CheckResult, Progress
from gazeward_protocol.errors import Tally
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.inlet import MAX_AGE_S, open_inlet

Draw = Callable[[float, float], object]
Ask = Callable[[Draw, threading.Event], CheckResult]

_SILENCE_S = 3.0  # without a word for this long, there is no agent
_POLL_S = 0.1

log = logging.getLogger(__name__)


def ask(
    request: CheckRequest,
    endpoint: str | None,
    home: Home,
    draw: Draw | None,
    is_stopped: Callable[[], bool],
) -> CheckResult:
    decoders = {request.new_topic(): functools.partial(wire.decode, shape=Progress)}
    with open_inlet("events", endpoint, home, decoders, Tally(log)) as inlet:
        heard_s, shown = clock.steady_s(), None
        deadline_s = heard_s + request.timeout_s + _SILENCE_S
        while not is_stopped():
            if message := inlet.receive(_POLL_S):
                progress = message.body
                if progress.result is not None:
                    return progress.result
                if draw and progress.dot and progress.dot != shown:
                    draw(*(shown := progress.dot))
                heard_s = clock.steady_s()
            if clock.steady_s() >= min(heard_s + _SILENCE_S, deadline_s):
                return CheckResult.of(CheckReason.NO_AGENT)
    return CheckResult.of(CheckReason.CANCELLED)


async def ask_async(blocking: Ask, draw: Draw | None) -> CheckResult:
    """Run a check in a thread. `draw` runs in the caller's loop, and may be a coroutine."""
    import asyncio  # slow to import, and already loaded by whoever gets here

    loop, stop = asyncio.get_running_loop(), threading.Event()
    dots: asyncio.Queue[tuple[float, float] | None] = asyncio.Queue()

    def timed() -> tuple[CheckResult, float]:
        result = blocking(lambda x, y: loop.call_soon_threadsafe(dots.put_nowait, (x, y)), stop)
        return result, clock.steady_s()

    asking = loop.run_in_executor(None, timed)
    asking.add_done_callback(lambda _: dots.put_nowait(None))
    try:
        while (dot := await dots.get()) and draw:
            if inspect.isawaitable(drawn := draw(*dot)):
                await drawn
        result, given_s = await asking
        # A pass that was held up by a slow `draw` or a blocked loop is too old to believe.
        is_stale = result and clock.steady_s() - given_s > MAX_AGE_S
        return CheckResult.of(CheckReason.NO_AGENT) if is_stale else result
    finally:
        stop.set()
