"""What is played to one owner's seat: their own sitting, strangers', and takeovers."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from gazeward_agent.matchers.extraction import Encoded
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.verdict import NOBODY_THERE, Verdict
from gazeward_protocol.events import State
from gazeward_trainer.datasets.splicing import end_ms, part, spliced
from gazeward_trainer.datasets.visits import are_alike
from gazeward_trainer.evaluation.sittings.workstation import Workstation

SWAP_GAPS_S = (6.0, 30.0)
QUICK_GAPS_S = (0.0, 2.5)  # in which nobody could really change seats at a chin rest
TRUSTED_GAPS_S = (6.0, 20.0)
STILL_S, LOCKED_S, SOON_S = 45.0, 65.0, 30.0
_OWNER_S = 120.0  # before a takeover, unless the owner is verified only later
_TRUSTED_S = 25.0  # the same, after the password; the owner need not be verified by then
_STRANGER_S = 70.0  # of a takeover that need only be followed until it is locked

# Under each figure's name, a value for each time that it was tried
Tally: TypeAlias = defaultdict[str, list[float]]


class SeatTrials:
    def __init__(self, scorer: Scorer, owner: Mapping[str, Profile], sitting: Encoded) -> None:
        self.tally: Tally = defaultdict(list)
        self._sitting, self._seat = sitting, partial(Workstation, scorer, owner, sitting)
        self._verified_s: list[float] = []

    def play_owner(self) -> None:
        self.tally["hours"].append(end_ms(self._sitting) / 3_600_000)
        self._play_owner("trusted_", self._seat(trust=True))
        self._verified_s = self._play_owner("", self._seat(trust=False))

    def _play_owner(self, kind: str, seat: Workstation) -> list[float]:
        """Returns the times at which they were verified."""
        present = [each for each in seat.play(self._sitting) if each.state not in NOBODY_THERE]
        verified_s = [each.stream_s for each in present if _is_verified(each)]
        self.tally[f"{kind}false_locks"].append(len(seat.desktop.locks))
        self.tally[f"{kind}time_verified"].append(len(verified_s) / max(len(present), 1))
        return verified_s

    def play_learning(self) -> None:
        """With `--keep-fresh`. What the password teaches lasts for the sitting, as in the agent."""
        self._play_owner("learning_", self._seat(trust=True, learns=True))

    def play_strangers(self, strangers: Sequence[Encoded]) -> None:
        for gaze in strangers:
            seat = self._seat(trust=False)
            self.tally["admitted"].append(any(map(_is_verified, seat.play(gaze))))
            self.tally["locked_from_empty"].append(_locked_s(seat) <= LOCKED_S)

    def play_takeovers(self, strangers: Sequence[Encoded]) -> None:
        """After `play_owner`. Each stranger comes after each kind of gap."""
        strangers = [each for each in strangers if are_alike(each, self._sitting)]
        if self._verified_s:
            until_s = min(self._verified_s, key=lambda each: abs(each - _OWNER_S))
            self._after_verified(part(self._sitting, 0.0, until_s * 1000), strangers)
        owner = part(self._sitting, 0.0, _TRUSTED_S * 1000)
        seat = self._seat(trust=True)
        seat.give_password()
        list(seat.play(owner))
        for gap_s in TRUSTED_GAPS_S if not seat.desktop.locks else ():
            for gaze in strangers:
                self._take_over(seat.copy(), owner, gap_s, _opening(gaze), "after_trusted")

    def _after_verified(self, owner: Encoded, strangers: Sequence[Encoded]) -> None:
        seat = self._seat(trust=True)
        list(seat.play(owner))
        if seat.desktop.is_locked:
            return
        for gaze in strangers:
            for gap_s in SWAP_GAPS_S:
                verified_s = self._take_over(seat.copy(), owner, gap_s, gaze, "after_gap")
                self.tally["verified_after_gap"].append(bool(verified_s))
            for gap_s in QUICK_GAPS_S:
                verified_s = self._take_over(seat.copy(), owner, gap_s, gaze, "quick")
                self.tally["still_verified"].append(
                    any(STILL_S <= each <= _STRANGER_S for each in verified_s)
                )
                self.tally["verified_late"].append(max(verified_s, default=0.0) > _STRANGER_S)

    def _take_over(
        self, seat: Workstation, owner: Encoded, gap_s: float, stranger: Encoded, kind: str
    ) -> list[float]:
        """Returns the times at which the stranger was verified, from when they sat down."""
        left_s, locks = end_ms(owner) / 1000, len(seat.desktop.locks)
        rest = spliced([owner, stranger], gap_s).during(left_s * 1000)
        verified_s = list(_verified_s(seat.play(rest), left_s + gap_s))
        locked_s = _locked_s(seat, locks) - left_s - gap_s
        self.tally[f"locked_{kind}"].append(locked_s <= LOCKED_S)
        if kind != "quick":
            self.tally["locked_soon"].append(locked_s <= SOON_S)
        return verified_s


def _locked_s(seat: Workstation, earlier: int = 0) -> float:
    """The time of the first lock after so many earlier ones."""
    return min((each.at_s for each in seat.desktop.locks[earlier:]), default=math.inf)


def _opening(gaze: Encoded) -> Encoded:
    return part(gaze, 0.0, _STRANGER_S * 1000)


def _is_verified(verdict: Verdict) -> bool:
    return verdict.state is State.VERIFIED


def _verified_s(verdicts: Iterator[Verdict], from_s: float) -> Iterator[float]:
    return (e.stream_s - from_s for e in verdicts if _is_verified(e) and e.stream_s > from_s)
