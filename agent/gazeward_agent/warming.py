"""Compiling every kernel before there is a stream to hold up."""

import numpy as np

from gazeward_agent.liveness import Enrolled, History, LivenessGuard
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.trace import trace_of
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, StreamInfo


def warm_up(scorer: Scorer) -> None:
    """Run made-up gaze through the whole pipeline."""
    enrolled, streamed = _made_up(0, 20), _made_up(1, 2)
    extracted = scorer.extract(enrolled)
    profile = scorer.profile([extracted])
    Verifier(scorer, Expected.of({"": profile}, [enrolled])).push(streamed)
    # Only a longer stream asks this.
    scorer.continuity({"L": scorer.matcher.encoded(extracted.eyes["L"])}, [5000.0])


def warm_up_guard() -> None:
    LivenessGuard(Enrolled([]), History()).push(trace_of(_made_up(0, 1)))


def _made_up(seed: int, seconds: int) -> SampleBlock:
    random = np.random.default_rng(seed)
    time_ms = np.arange(0.0, seconds * 1000, 4.0)
    jumps_ms = np.arange(0, seconds * 1000, 300)[:, None] + [0, 260]
    places_deg = random.uniform(-5, 5, (2, len(jumps_ms))).repeat(2, axis=1)
    gaze_deg = np.stack([np.interp(time_ms, jumps_ms.ravel(), each) for each in places_deg], axis=1)
    gaze_deg += random.normal(0, 0.01, gaze_deg.shape)
    stream = StreamInfo(stream_id=str(seed), rate_hz=250.0, eyes="L", source=Source.SIMULATED)
    breaks = np.zeros(len(time_ms), np.bool_)
    return SampleBlock(stream, time_ms, gaze_deg[:, None].astype(np.float32), breaks)
