"""Small recordings that can be told apart, and ways to see what a store holds."""

import numpy as np

from gazeward_protocol.events import Source
from gazeward_protocol.samples import SampleBlock, StreamInfo


def noise(seed, samples=50, rate_hz=500.0):
    stream = StreamInfo(
        stream_id=str(seed), rate_hz=rate_hz, eyes="LR", source=Source.SIMULATED, filter_level=1
    )
    random = np.random.default_rng(seed)
    gaze = random.normal(size=(samples, 2, 2)).astype(np.float32)
    gaze[3:5, 0] = np.nan
    return SampleBlock(stream, 1e9 + 2.0 * np.arange(samples), gaze, random.random(samples) < 0.1)


def seeds(recordings):
    return [int(each.stream.stream_id) for each in recordings]


def files_in(home):
    others = ".lock", "changes.jsonl"
    return [path for path in home.rglob("*") if path.is_file() and path.name not in others]


def seeds_as_bytes(enrolment):
    return bytes(seeds(enrolment.recordings))


def cached(store, name="ada", view="a", derive=seeds_as_bytes):
    return store.derived(name, view, derive)
