"""Our own matcher: a network that reads the waveform of each saccade."""

from gazeward_agent.matchers.learned.matcher import PART, LearnedMatcher

__all__ = ["PART", "LearnedMatcher"]
