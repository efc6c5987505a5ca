"""Tells people apart by how fast their saccades are for their size. It is short, not accurate."""

import numpy as np

from gazeward_agent.matchers.base import Matcher
from gazeward_agent.model import Fitted
from gazeward_agent.signal import columns


def log_speed(rows):
    """The median saccade's peak speed, allowing for its size; NaN without a saccade."""
    size_deg = np.hypot(rows[:, columns.AMPLITUDE_X], rows[:, columns.AMPLITUDE_Y])
    chosen = (rows[:, columns.KIND] == columns.SACCADE) & (size_deg > 1)
    speeds = rows[chosen, columns.PEAK_SPEED] / np.sqrt(size_deg[chosen])
    return np.log(np.median(speeds)) if len(speeds) else np.nan


class Briskness(Matcher):
    name = "briskness"  # as in the entry point

    def template(self, rows):
        """`rows` has one row for each fixation or saccade, and may be empty."""
        return {"log_speed": np.array([log_speed(rows)])}

    def compare(self, probe, templates):
        """A score for each template: higher is more alike, and NaN is no opinion."""
        enrolled = np.concatenate([each["log_speed"] for each in templates])
        return -abs(enrolled - probe["log_speed"]) / self.spread

    # Only a matcher that learns needs these two. `gazeward train --matcher briskness` calls `fit`.

    @classmethod
    def fit(cls, recordings):
        spread = np.nanstd([log_speed(rows) for _person, rows in recordings])
        return Fitted({cls.name: float(spread)}, {})

    def __init__(self, model, fusion="wm"):
        self.spread = model.manifest.parts.get(self.name, 1.0)
