"""Live samples from other trackers, through the Lab Streaming Layer."""

import logging
from collections.abc import Generator, Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from gazeward_bridge import geometry
from gazeward_bridge.halts import Halts
from gazeward_bridge.native import Chunk, checked_rate, new_stream, to_block
from gazeward_bridge.notices import Notices
from gazeward_bridge.settings import BridgeSettings, LslSettings, ScreenSettings
from gazeward_protocol.errors import GazewardError, MissingExtraError
from gazeward_protocol.events import Source
from gazeward_protocol.samples import Eye, SampleBlock
from gazeward_protocol.transport.clock import steady_s

log = logging.getLogger(__name__)

_SEARCH_S = 1.0
_ANSWER_S = 5.0
_PULL_S = 0.05
_BUFFER_S = 1  # liblsl drops what is older, which must not pass for fresh gaze
_DRIFT_S = 2.0
_MAX_BEHIND_MS = 250.0  # of counted time; more would add up until the agent took the gaze for old
_UNITS = {"deg": "deg", "dva": "deg", "pix": "px", "px": "px", "nor": "normalized"}
# LSL has no authentication, so by default a stream on another computer is not even found.
_THIS_MACHINE = "[multicast]\nResolveScope = machine\n[log]\nlevel = -2\n"


def lsl_blocks(settings: BridgeSettings) -> Generator[SampleBlock, None, None]:
    """Endless: waits for the stream, and starts a new one of ours whenever it comes back."""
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
        import pylsl

        if not settings.network:
            pylsl.set_config_content(_THIS_MACHINE)
    except ImportError:
        raise MissingExtraError("lsl") from None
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
    rate_hz = checked_rate(info.nominal_srate())
    channels, units = gaze_channels(info.as_xml(), settings.lsl)
    to_degrees = _projection(units, settings.screen)
    stream = new_stream(rate_hz, "LR" if len(channels) == 2 else next(iter(channels)), Source.LIVE)
    clock = SteadyClock(rate_hz, settings.lsl.jitter_ms)
    halts = Halts()
    while True:
        values, stamps_s = inlet.pull_chunk(timeout=_PULL_S)
        if not stamps_s:
            continue
        rows = np.array(values, np.float64)
        if settings.lsl.time_channel is None:
            time_ms, breaks = clock.follow(1000 * np.array(stamps_s))
        else:
            rows = rows[np.isfinite(rows[:, settings.lsl.time_channel])]
            time_ms, breaks = rows[:, settings.lsl.time_channel].copy(), np.zeros(len(rows), bool)
        if len(rows) and halts.need_new_stream(float(time_ms[-1]), steady_s()):
            log.info("The LSL stream's clock stood still, so a new stream begins.")
            stream = new_stream(rate_hz, stream.eyes, Source.LIVE)
        yield to_block(Chunk(time_ms, rows[:, [*channels.values()]], to_degrees, breaks), stream)


def gaze_channels(xml: str, settings: LslSettings) -> tuple[dict[Eye, tuple[int, int]], str]:
    """Each eye's x and y channel, and their unit, by XDF's gaze metadata or else the settings."""
    root = ElementTree.fromstring(xml)
    described = [
        {field.tag: (field.text or "").strip().casefold() for field in channel}
        for channel in root.iterfind("desc/channels/channel")
    ]
    places = {(c.get("eye") or "both", c.get("type")): index for index, c in enumerate(described)}

    def pair(eye: str) -> tuple[int, int] | None:
        x, y = places.get((eye, "screenx")), places.get((eye, "screeny"))
        return None if x is None or y is None else (x, y)

    left, right = settings.left, settings.right
    if not (left or right):
        left, right = pair("left"), pair("right")
        left = left if left or right else pair("both")
    eyes: dict[Eye, tuple[int, int] | None] = {"L": left, "R": right}
    channels = {eye: indices for eye, indices in eyes.items() if indices}
    used = [index for indices in channels.values() for index in indices]
    count = int(root.findtext("channel_count", "0"))
    if not used or max(*used, settings.time_channel or 0) >= count:
        raise GazewardError(
            "The LSL stream does not mark its ScreenX and ScreenY channels; set left or right "
            f"to [x, y] under [bridge.lsl], with channel numbers from 0 to {count - 1}"
        )
    stated = {_UNITS.get(c.get("unit", "")[:3]) for i, c in enumerate(described) if i in used}
    units = (stated.pop() if len(stated) == 1 else None) or settings.units
    if units is None:
        raise GazewardError(
            "The LSL stream does not give its gaze channels' unit; "
            'set units = "deg", "px" or "normalized" under [bridge.lsl]'
        )
    return channels, units


def _projection(units: str, screen: ScreenSettings) -> geometry.Projection:
    if units == "deg":
        return geometry.DEGREES
    return geometry.from_screen(screen) if units == "px" else geometry.from_fractions(screen)


class SteadyClock:
    """Counts samples, because many apps stamp them on arrival; only a larger jump is a break."""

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
