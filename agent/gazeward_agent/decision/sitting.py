"""Whether a stretch is from the same person as the gaze before it, whoever that is."""

from gazeward_agent.scoring.profiles import Summary, added
from gazeward_agent.scoring.scorer import Scorer

_NAMED_S = 2.0  # of gaze, before a sitting gets its id
_LEAST_S = 6.0  # on each side of a comparison; a few saccades can look like anybody's
_ENOUGH_S = 15.0  # to compare later stretches with


class Sitting:
    """One person's stretches. It ends when the gaze is another person's, or after a long gap."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self.began_ms: float | None = None  # on the tracker's clock, when it was first known
        self.earlier: Summary = {}  # the last stretch that was long enough, and any that it matched
        self.earlier_id: str | None = None
        self._trials: Summary = {}  # the sums of the short stretches since then
        self._trials_s = 0.0
        self._user: str | None = None
        self._is_new = False  # it began with the present stretch

    def weigh(self, gaze: Summary, gaze_s: float, user: str | None, now_ms: float) -> None:
        """Take in the present stretch so far, which is verified as `user` or as nobody."""
        if user is not None and self._user is not None:
            is_other = user != self._user  # two names are two people, however alike their gaze
        elif self._is_new or not self.earlier or gaze_s + self._trials_s < _LEAST_S:
            is_other = False
        else:
            gaze = added(self._scorer.matcher, gaze, self._trials)
            is_other = self._scorer.sameness(gaze, self.earlier) <= self._scorer.levels.other_sitter
        if is_other or (self.began_ms is None and gaze_s + self._trials_s >= _NAMED_S):
            self.began_ms, self._is_new = now_ms, is_other
        self._user = user if is_other or user is not None else self._user

    def end_stretch(self, sums: Summary, gaze_s: float, stretch_id: str, *, matched: bool) -> None:
        """Remember a stretch that has ended. It is `matched` if it came from `earlier`'s person."""
        matcher = self._scorer.matcher
        if matched:
            self._remember(added(matcher, self.earlier, sums), stretch_id)
        elif gaze_s >= _ENOUGH_S or (self._is_new and gaze_s >= _LEAST_S):
            self._remember(sums, stretch_id)
        else:
            self._trials, self._trials_s = (
                added(matcher, self._trials, sums),
                self._trials_s + gaze_s,
            )
            if self._trials_s >= _ENOUGH_S or self._is_new:
                self._remember(self._trials, None)  # nothing shows that one person gave them all

    def _remember(self, gaze: Summary, stretch_id: str | None) -> None:
        self.earlier, self.earlier_id = gaze, stretch_id
        self._trials, self._trials_s, self._is_new = {}, 0.0, False
