"""What a few seconds of the bridge's stream say about the tracker."""

import math
from collections.abc import Sequence

import numpy as np

from gazeward_agent.matchers.extraction import best_tables, extract
from gazeward_agent.scoring.flaws import rate_flaw
from gazeward_agent.signal.tables import STEPS
from gazeward_bridge.geometry import UnknownGeometryError, require_measured
from gazeward_bridge.settings import ScreenSettings
from gazeward_cli.config import Config
from gazeward_cli.doctor import Diagnosis, fail, ok, skip, warn
from gazeward_cli.rig import bridge_advice
from gazeward_protocol import Reason, Source
from gazeward_protocol.reasons import explain
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.samples import SampleBlock, StreamInfo, concatenate
from gazeward_protocol.transport import clock

_ENOUGH_S = 2.0
_USUAL_WIDTH_DEG = (10.0, 90.0)
_USUAL_ASPECT = (0.4, 4.0)
_SCREEN_MARGIN = 1.2
_MIN_VALID_SHARE = 0.8
_MIN_DELIVERED_SHARE = 0.9
_MATCH = "Set the tracker to match, or add live gaze to the enrolment with `enroll --add`."
_MEASURE = "Measure the picture and the eye's distance in millimetres, for [bridge.screen]."


def listen(endpoint: str | None, seconds: float, enough_s: float = _ENOUGH_S) -> SampleBlock | None:
    """Up to `enough_s` of the newest stream, or None if nothing comes in `seconds`."""
    blocks: list[SampleBlock] = []
    heard_s, deadline_s = 0.0, clock.steady_s() + seconds
    with SampleReceiver(endpoint) as receiver:
        while heard_s < enough_s and (left_s := deadline_s - clock.steady_s()) > 0:
            if block := receiver.receive(left_s):
                blocks.append(block)
                heard_s += len(block) / block.stream.rate_hz
    if not blocks:
        return None
    return concatenate(each for each in blocks if each.stream == blocks[-1].stream)


def tracker(gaze: SampleBlock | None, config: Config) -> Diagnosis:
    if gaze is None:
        return fail("No samples come from a bridge or a running trial.", bridge_advice(config))
    if gaze.stream.source is not Source.LIVE:
        return warn(explain(Reason.NOT_LIVE).meaning, f"Stop its bridge. {bridge_advice(config)}")
    return ok(f"Live samples are arriving (eyes: {gaze.stream.eyes}).")


def geometry(screen: ScreenSettings, gaze: SampleBlock | None) -> Diagnosis:
    try:
        width_mm, height_mm, distance_mm = require_measured(screen)
    except UnknownGeometryError:
        if gaze is not None:
            return skip("Not set; this source gives degrees without it.")
        detail = "width_mm, height_mm and distance_mm are not all set, and an EyeLink needs them."
        return fail(detail, f"{_MEASURE} `gazeward init` asks for them.")
    half_deg = np.degrees(np.arctan(np.array([width_mm, height_mm]) / 2 / distance_mm))
    detail = f"The screen spans {2 * half_deg[0]:.0f} by {2 * half_deg[1]:.0f} degrees"
    usual = _USUAL_WIDTH_DEG[0] <= 2 * half_deg[0] <= _USUAL_WIDTH_DEG[1]
    if not (usual and _USUAL_ASPECT[0] <= width_mm / height_mm <= _USUAL_ASPECT[1]):
        return warn(f"{detail}, which is unusual.", _MEASURE)
    if gaze is not None:
        beyond = (np.abs(gaze.gaze_deg) > half_deg * _SCREEN_MARGIN).any(axis=2).all(axis=1)
        if beyond.mean() > 0.5:
            remedy = "Look at the screen. If you were, calibrate the tracker and check the units."
            return warn(f"{detail}, but most gaze is off it.", remedy)
    return ok(f"{detail}.")


def rate(gaze: SampleBlock, enrolled: Sequence[StreamInfo]) -> Diagnosis:
    rate_hz = gaze.stream.rate_hz
    if flaw := rate_flaw(rate_hz, best_tables(extract({}, gaze))[STEPS]):
        return fail(flaw.problem, explain(Reason.UNSUPPORTED_RATE).remedy)
    steps_ms = np.diff(gaze.time_ms)
    steps_ms = steps_ms[(steps_ms >= 0) & (steps_ms < 100)]  # the rest are pauses
    if steps_ms.sum() > 0:
        arriving_hz = 1000 / steps_ms.mean()
        if not _MIN_DELIVERED_SHARE <= arriving_hz / rate_hz <= 1 / _MIN_DELIVERED_SHARE:
            detail = f"The stream claims {rate_hz:g} Hz, but holds {arriving_hz:.0f} a second."
            remedy = "Publish every sample at its true rate, and check the link for lost data."
            return fail(detail, remedy)
    if enrolled and not any(math.isclose(rate_hz, each.rate_hz, rel_tol=0.02) for each in enrolled):
        return warn(f"{rate_hz:g} Hz, but the enrolment is at {enrolled[0].rate_hz:g} Hz.", _MATCH)
    return ok(f"{rate_hz:g} Hz.")


def filter_level(gaze: SampleBlock, enrolled: Sequence[StreamInfo]) -> Diagnosis:
    level, levels = gaze.stream.filter_level, {each.filter_level for each in enrolled}
    if level is None:
        return skip("This source does not say how it filters.")
    if enrolled and level not in levels:
        theirs = " and ".join(sorted("unknown" if each is None else str(each) for each in levels))
        return warn(f"Level {level}, but the enrolment's is {theirs}.", _MATCH)
    return ok(f"Level {level}.")


def eye(gaze: SampleBlock, enrolled: Sequence[StreamInfo]) -> Diagnosis:
    if enrolled and not any(set(each.eyes) & set(gaze.stream.eyes) for each in enrolled):
        return warn(*explain(Reason.OTHER_EYE))
    share = np.isfinite(gaze.gaze_deg).any(axis=(1, 2)).mean()
    if share == 0:
        return fail(*explain(Reason.NO_EYE))
    detail = f"Tracked in {share:.0%} of samples."
    if share < _MIN_VALID_SHARE:
        return warn(detail, explain(Reason.POOR_SIGNAL).remedy)
    return ok(detail)
