"""Our own matcher: a network that reads the waveform of each saccade."""

from gazeward_agent.matchers.learned.matcher import PART, LearnedMatcher
from gazeward_agent.matchers.learned.pooling import MEASURES

__all__ = ["MEASURES", "PART", "LearnedMatcher"]
