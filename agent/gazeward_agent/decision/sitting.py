"""Whether it is the same person as a moment ago, whoever that is."""

from gazeward_agent.decision.changes import Changes, Sameness
from gazeward_agent.decision.window import Window
from gazeward_agent.scoring.levels import Priors
from gazeward_agent.signal.meter import Step
from gazeward_protocol.events import Reason

_MIN_GAZE_S = 2.0
_MIN_SACCADES = 12  # on each side of a change; a few small ones can look like anybody's


class Sittings:
    def __init__(self, window: Window, sameness: Sameness, priors: Priors) -> None:
        self._window, self._sameness = window, sameness
        self._changes = Changes(window, priors)
        self._user: str | None = None
        self.began_ms: float | None = None  # on the tracker's clock, when it was first known

    def end(self, at_ms: float) -> None:
        self._changes.begin(at_ms)
        self.began_ms = self._user = None

    def note_gap(self, step: Step) -> None:
        self._changes.note_gap(step.start_ms, step.gap_ms, Reason.AFTER_GAP)

    def note_verified(self, user: str, since_ms: float, step: Step) -> None:
        """Two names are two people, however alike their gaze."""
        if self._user not in (None, user):
            self.end(since_ms)
            self.began_ms = step.tracker_ms
        self._user = user

    def weigh(self, step: Step) -> float | None:
        """Take in fresh saccades. If they show a change of person, the moment of that change."""
        change = self._changes.update(self._sameness)
        if changed := change.log_odds > 0:
            recent = self._window.moves_since(change.at_ms)
            earlier = self._window.moves_since(self._changes.start_ms) - recent
            changed = min(earlier, recent) >= _MIN_SACCADES
        if changed:
            # The moment is only roughly known, so what came soon after it is no reference either.
            self.end(self._window.ago_ms(self._window.gaze_s(change.at_ms) / 2))
        if self.began_ms is None and self._window.gaze_s(self._changes.start_ms) >= _MIN_GAZE_S:
            self.began_ms = step.tracker_ms
        return change.at_ms if changed else None
