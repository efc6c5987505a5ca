"""Whether it is the same person as a moment ago, whoever that is."""

from gazeward_agent.decision.changes import Changes, Priors, Sameness
from gazeward_agent.decision.window import Window
from gazeward_agent.signal.survey import Step
from gazeward_protocol.events import Reason

PRIORS = Priors(lags_s=(7.0, 11.0, 15.0, 19.0), unbroken=-2.0, gap=-3.5)
_MIN_GAZE_S = 2.0


class Sittings:
    def __init__(self, window: Window, sameness: Sameness) -> None:
        self._window, self._sameness = window, sameness
        self._changes = Changes(window, PRIORS)
        self.began_ms: float | None = None  # on the tracker's clock, when it was first known

    def end(self, at_ms: float) -> None:
        self._changes.begin(at_ms)
        self.began_ms = None

    def note_gap(self, step: Step) -> None:
        self._changes.note_gap(step.start_ms, step.gap_ms, Reason.AFTER_GAP)

    def weigh(self, step: Step) -> float | None:
        """Take in fresh saccades. If they show a change of person, the moment of that change."""
        change = self._changes.update(self._sameness)
        if change.odds > 0:
            # The moment is only roughly known, so what came soon after it is no reference either.
            self.end(self._window.ago_ms(self._window.gaze_s(change.at_ms) / 2))
        if self.began_ms is None and self._window.gaze_s(self._changes.start_ms) >= _MIN_GAZE_S:
            self.began_ms = step.tracker_ms
        return change.at_ms if change.odds > 0 else None
