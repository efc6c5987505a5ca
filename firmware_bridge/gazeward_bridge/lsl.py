"""Live samples from other trackers, through the Lab Streaming Layer."""

import logging
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any, cast
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge import geometry, native
from gazeward_bridge.native import SEND_EVERY_S, Chunk, Notices, checked_rate, new_stream, to_block
from gazeward_bridge.settings import BridgeSettings, LslSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import MAX_LAG_S, Source
from gazeward_protocol.samples import Eyes, SampleBlock
from gazeward_protocol.transport.clock import MAX_DRIFT, steady_s

log = logging.getLogger(__name__)

_SEARCH_S = 1.0
_ANSWER_S = 5.0
_BUFFER_S = 1  # liblsl drops what is older, which must not pass for fresh gaze
_DRIFT_S = 2.0
_MAX_BEHIND_MS = 250.0  # of counted time; more would add up until the agent took the gaze for old
_MIN_HALT_S = 0.2  # less is jitter
_MAX_HALTED_S = MAX_LAG_S / 2  # the rest is left for the way to the agent
_SETTLE_S = 1.0
_CATCHING_UP_S = 0.1
_UNITS = {"deg": "deg", "dva": "deg", "pix": "px", "px": "px", "nor": "normalized"}
# LSL has no authentication, so by default a stream on another computer is not even found.
_THIS_MACHINE = "[multicast]\nResolveScope = machine\n[log]\nlevel = -2\n"


def lsl_blocks(settings: BridgeSettings) -> Generator[SampleBlock, None, None]:
    """Wait for the LSL stream and yield its samples, as a new stream whenever it comes back."""
    pylsl = _loaded_pylsl(settings.lsl)
    notices = Notices(log)
    while True:
        name = settings.lsl.name
        offered = pylsl.resolve_streams(_SEARCH_S)
        found = [s for s in offered if (s.name() == name if name else s.type().lower() == "gaze")]
        if len(found) != 1:  # two are no error: an app that restarts in mid-search shows twice
            notices.say(_no_choice([stream.name() for stream in found], settings.lsl))
            continue
        inlet = pylsl.StreamInlet(found[0], max_buflen=_BUFFER_S, recover=False)
        try:
            info = inlet.info(_ANSWER_S)
            inlet.open_stream(_ANSWER_S)
            notices.say(f"Receiving {info.name()!r} at {info.nominal_srate():g} Hz.")
            yield from _received(inlet, info, settings)
        except (pylsl.util.LostError, pylsl.util.TimeoutError):
            notices.say("The LSL stream ended.")
        finally:
            inlet.close_stream()


def _loaded_pylsl(settings: LslSettings) -> Any:
    try:
        pylsl = native.import_extra("pylsl", "lsl")
        if not settings.network:
            pylsl.set_config_content(_THIS_MACHINE)
    # pylsl's errors for a library that is absent, unloadable, or lacks a function.
    except (RuntimeError, AttributeError) as error:
        cause = str(error).partition("\n")[0]
        raise GazewardError(
            f"pylsl cannot use liblsl: {cause}\nInstall pylsl 1.20 and liblsl 1.17.7, or later "
            "ones (https://github.com/sccn/liblsl/releases), and set PYLSL_LIB to liblsl's file."
        ) from None
    return pylsl


def _no_choice(names: list[str], settings: LslSettings) -> str:
    if names:
        return (
            f"Several LSL streams fit ({', '.join(map(repr, sorted(names)))}); "
            "stop the others, or set name under [bridge.lsl]. Waiting."
        )
    wanted = f"named '{settings.name}'" if settings.name else "of type Gaze"
    where = "the network" if settings.network else "this computer"
    return f"No LSL stream {wanted} on {where}; see [bridge.lsl]. Waiting."


def _received(inlet: Any, info: Any, settings: BridgeSettings) -> Iterator[SampleBlock]:
    if not info.nominal_srate():
        raise GazewardError("The LSL stream is irregular; have its app state a sampling rate")
    rate_hz, root = checked_rate(info.nominal_srate()), ElementTree.fromstring(info.as_xml())
    nodes = root.iterfind("desc/channels/channel")
    described = [{field.tag: field.text or "" for field in channel} for channel in nodes]
    count = int(root.findtext("channel_count", "0"))
    channels, halts = GazeChannels(described, count, rate_hz, settings.lsl), ClockHalts()
    to_degrees = geometry.from_unit(channels.unit, settings.screen)
    stream = new_stream(rate_hz, channels.eyes, Source.LIVE)
    while True:
        values, stamps_s = inlet.pull_chunk(timeout=SEND_EVERY_S)
        if not (stamps_s and (chunk := channels.chunk(values, stamps_s))):
            continue
        if halts.need_new_stream(float(chunk.time_ms[-1]), steady_s()):
            log.info("The LSL stream's clock stood still, so a new stream begins.")
            stream = new_stream(rate_hz, stream.eyes, Source.LIVE)
        yield to_block(replace(chunk, to_degrees=to_degrees), stream)


class GazeChannels:
    """Picks the gaze out of a stream's rows, by XDF's gaze metadata or else by the settings."""

    def __init__(
        self, described: list[dict[str, str]], count: int, rate_hz: float, settings: LslSettings
    ) -> None:
        described = [{tag: text.strip().casefold() for tag, text in c.items()} for c in described]
        places = {
            (channel.get("eye") or "both", channel.get("type")): index
            for index, channel in enumerate(described)
            # Glasses give places in their scene camera's picture, which is no screen.
            if channel.get("coordinate_system") != "world" or channel.get("unit", "")[:3] == "deg"
        }

        def pair(eye: str) -> tuple[int, int] | None:
            x, y = places.get((eye, "screenx")), places.get((eye, "screeny"))
            return None if x is None or y is None else (x, y)

        left, right = settings.left, settings.right
        if not (left or right):
            left, right = pair("left"), pair("right")
            left = left if left or right else pair("both")
        self._pairs = [each for each in (left, right) if each]
        used = [index for each in self._pairs for index in each]
        if not used or max(*used, settings.time_channel or 0) >= count:
            raise GazewardError(
                "The LSL stream does not mark ScreenX and ScreenY channels, other than a scene "
                "camera's; set left or right to [x, y] under [bridge.lsl], with channel numbers "
                f"from 0 to {count - 1}"
            )
        stated = {_UNITS.get(c.get("unit", "")[:3]) for i, c in enumerate(described) if i in used}
        if not (unit := (stated.pop() if len(stated) == 1 else None) or settings.units):
            raise GazewardError(
                "The LSL stream does not give its gaze channels' unit; "
                'set units = "deg", "px" or "normalized" under [bridge.lsl]'
            )
        self.unit, self.eyes = unit, cast(Eyes, "L" * bool(left) + "R" * bool(right))
        self._time_channel = settings.time_channel
        self._clock = SteadyClock(rate_hz, settings.jitter_ms)

    def chunk(self, values: Any, stamps_s: Any) -> Chunk:
        """The next samples, still in the stream's unit."""
        rows = np.array(values, np.float64)
        if self._time_channel is None:
            time_ms, breaks = self._clock.follow(1000 * np.array(stamps_s))
        else:
            time_ms, breaks = rows[:, self._time_channel], np.zeros(len(rows), np.bool_)
        return Chunk(time_ms, rows[:, self._pairs], geometry.DEGREES, breaks)[np.isfinite(time_ms)]


class SteadyClock:
    """Times samples by counting them, because many apps stamp them only when they arrive.

    A stamp that is further from the count than the allowed jitter is a break.
    """

    def __init__(self, rate_hz: float, jitter_ms: float) -> None:
        self._period_ms = 1000 / rate_hz
        self._tolerance_ms = max(jitter_ms, 0.6 * self._period_ms)
        self._last_ms, self._lag_ms, self._behind_ms = -np.inf, 0.0, 0.0

    def follow(
        self, stamps_ms: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        time_ms, breaks = np.empty(len(stamps_ms)), np.zeros(len(stamps_ms), np.bool_)
        for index, stamp_ms in enumerate(stamps_ms.tolist()):
            self._last_ms += self._period_ms
            ahead_ms = stamp_ms - self._lag_ms - self._last_ms
            if abs(ahead_ms) <= self._tolerance_ms:  # the two clocks drift apart slowly
                drift_ms = ahead_ms * self._period_ms / (1000 * _DRIFT_S)
                self._lag_ms += drift_ms
                self._behind_ms = max(self._behind_ms + drift_ms, 0.0)
                if self._behind_ms > _MAX_BEHIND_MS:  # the tracker is slower than it states
                    self._last_ms += self._behind_ms
                    self._lag_ms -= self._behind_ms
                    breaks[index], self._behind_ms = True, 0.0
            elif ahead_ms > 0:
                breaks[index], self._last_ms = True, stamp_ms - self._lag_ms
            else:  # never backwards, which the agent would take for a long pause
                breaks[index], self._lag_ms = True, stamp_ms - self._last_ms
            time_ms[index] = self._last_ms
        return time_ms, breaks


class ClockHalts:
    """Says when a source's clock has stood still, so that a new stream must begin.

    Otherwise the agent would take all later gaze for late. But a new stream would make old gaze
    pass for fresh if the source were only slow, or had a backlog. So only time that was lost all
    at once counts, and only after the source has kept pace for a while.
    """

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None
        self._lag_s = self._halted_s = 0.0
        self._steady_since_s = self._steady_lag_s = 0.0

    def need_new_stream(self, time_ms: float, now_s: float) -> bool:
        """Takes the time of each block's last sample, and when it came."""
        last, self._last = self._last, (time_ms, now_s)
        if last is None or time_ms < last[0]:  # the agent allows for a clock that is set back
            return False
        lost_s = (now_s - last[1]) * (1 - MAX_DRIFT) - (time_ms - last[0]) / 1000
        halted = lost_s > _MIN_HALT_S or time_ms == last[0]
        self._lag_s = max(self._lag_s + lost_s, 0.0)
        self._halted_s = min(self._halted_s + (lost_s if halted else 0.0), self._lag_s)
        if halted or self._lag_s < self._steady_lag_s - _CATCHING_UP_S:
            self._steady_since_s, self._steady_lag_s = now_s, self._lag_s
        slow = self._lag_s - self._halted_s > _MAX_HALTED_S
        if slow or self._halted_s <= _MAX_HALTED_S or now_s - self._steady_since_s < _SETTLE_S:
            return False
        self._lag_s = self._halted_s = self._steady_lag_s = 0.0
        return True
