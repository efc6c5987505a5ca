"""Runs made-up gaze through the pipeline, so that every kernel is ready before a stream comes.

`gazeward_protocol.compiled` runs this as a program, once for each half of the kernels.
"""

import sys

import numpy as np

from gazeward_agent.liveness.guard import Enrolled, History, LivenessGuard
from gazeward_agent.model import load_model
from gazeward_agent.recordings.tasks import saccade_types
from gazeward_agent.registry import BUILT_IN
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.signal.trace import trace_of
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, StreamInfo


def warm_up(scorer: Scorer) -> None:
    """Load every kernel that a stream needs."""
    _warm_up_matcher(scorer)
    _warm_up_guard()


def _warm_up_matcher(scorer: Scorer) -> None:
    gaze = scorer.prepare(_made_up(20))
    saccade_types([gaze])
    scorer.continuity(gaze.eyes, [5000.0])
    scorer.window_scores(gaze, [scorer.profile([gaze])], None)


def _warm_up_guard() -> None:
    LivenessGuard(Enrolled([]), History()).push(trace_of(_made_up(1)))


def _made_up(seconds: int) -> SampleBlock:
    time_ms = np.arange(0.0, seconds * 1000, 4.0)
    jumps_ms = np.arange(0, seconds * 1000, 300)[:, None] + [0, 260]
    places_deg = 5 * np.sin(np.arange(2 * len(jumps_ms)) ** 2).repeat(2).reshape(2, -1)
    gaze_deg = np.stack([np.interp(time_ms, jumps_ms.ravel(), each) for each in places_deg], axis=1)
    gaze_deg += 0.01 * np.sin(time_ms[:, None] ** 2 * [1, 2])
    stream = StreamInfo(stream_id="made up", rate_hz=250.0, eyes="L", source=Source.SIMULATED)
    breaks = np.zeros(len(time_ms), np.bool_)
    return SampleBlock(stream, time_ms, gaze_deg[:, None].astype(np.float32), breaks)


if __name__ == "__main__":
    if sys.argv[1] == "guard":
        _warm_up_guard()
    else:
        for name in BUILT_IN:
            _warm_up_matcher(Scorer(load_model(), CoreSettings(matcher=name)))
