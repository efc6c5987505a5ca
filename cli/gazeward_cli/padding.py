"""Gaze that is held or interpolated from a slower tracker, as the commands tell of it."""

from gazeward_agent.matchers.extraction import best_tables, extract
from gazeward_agent.signal.quality import are_padded
from gazeward_agent.signal.tables import STEPS
from gazeward_protocol.samples import SampleBlock


def is_padded_gaze(gaze: SampleBlock) -> bool:
    return are_padded(gaze.stream.rate_hz, best_tables(extract({}, gaze))[STEPS])


def false_claim(rate_hz: float) -> str:
    return f"claims {rate_hz:g} Hz, but is held or interpolated from a slower tracker"
