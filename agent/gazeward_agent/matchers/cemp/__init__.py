"""Complex eye movement patterns (Holland and Komogortsev, 2013)."""

from gazeward_agent.matchers.cemp.features import FEATURES
from gazeward_agent.matchers.cemp.matcher import CempExtractor, CempMatcher

__all__ = ["FEATURES", "CempExtractor", "CempMatcher"]
