"""CEM-B with saccadic vigor and acceleration (Rigas, Komogortsev and Shadmehr, 2016)."""

from gazeward_agent.matchers.cemb.features import FEATURES, LIVE
from gazeward_agent.matchers.cemb.matcher import CembExtractor, CembMatcher

__all__ = ["FEATURES", "LIVE", "CembExtractor", "CembMatcher"]
