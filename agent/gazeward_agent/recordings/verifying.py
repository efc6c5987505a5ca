"""One answer for a whole recording, which is read a block at a time in bounded memory."""

from collections import Counter
from dataclasses import dataclass

from gazeward_agent.recordings.eyes import seen_s
from gazeward_agent.recordings.intruders import Sign, clearest_sign
from gazeward_agent.recordings.sitters import threshold
from gazeward_agent.recordings.stretches import duration_s
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.verdict import Verdict
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.events import Reason, State
from gazeward_protocol.samples import SampleBlock, concatenate

# Somebody else is looked for in this much at a time. A change of seats is well inside one of them.
_SECTION_S, _OVERLAP_S = 240.0, 60.0
_NOBODY = (State.ABSENT, State.OFFLINE)


@dataclass(frozen=True)
class Conclusion:
    users: list[str]  # who was verified, the one for longest first
    verified_share: float  # the first's, of the time for which somebody was there
    rejection: Verdict | None  # the first
    intruder: Sign | None
    obstacle: Reason | None  # the usual reason for not being verified; None if there is none
    too_short: bool = False  # for a verdict

    def __bool__(self) -> bool:
        return self.verified

    @property
    def verified(self) -> bool:
        alone = len(self.users) == 1 and not self.rejection and not self.intruder
        return alone and self.verified_share > 0.5


class RecordingVerifier:
    """A Verifier for one stream, which also sums it up.

    The agent must answer at once, and after a short visit may only have been `unsure`. With
    hindsight, the visit can be compared with the gaze on both sides of it.
    """

    def __init__(self, scorer: Scorer, expected: Expected) -> None:
        self._scorer, self._profiles = scorer, expected.profiles
        self._verifier = Verifier(scorer, expected)
        self._users: Counter[str] = Counter()
        self._states: Counter[State] = Counter()
        self._obstacles: Counter[Reason] = Counter()
        self._rejection: Verdict | None = None
        self._signs: dict[str, Sign] = {}  # that somebody other than this user sat
        self._section: list[SampleBlock] = []
        self._section_start_s = self._seen_s = 0.0

    def push(self, block: SampleBlock) -> list[Verdict]:
        verdicts = self._verifier.push(block)
        for verdict in verdicts:
            self._states[verdict.state] += 1
            if verdict.user is not None:
                self._users[verdict.user] += 1
            elif verdict.state is State.UNSURE:
                self._obstacles[verdict.reason] += 1
            elif verdict.state is State.REJECTED:
                self._rejection = self._rejection or verdict
        self._seen_s += seen_s(block)
        self._section.append(block)
        length, overlap = (round(s * block.stream.rate_hz) for s in (_SECTION_S, _OVERLAP_S))
        while sum(map(len, self._section)) > length:
            held = concatenate(self._section)
            self._search(held[:length])
            self._section_start_s += duration_s(held[: length - overlap + 1])
            self._section = [held[length - overlap :]]
        return verdicts

    def conclude(self) -> Conclusion:
        """After the last block."""
        if not self._states:
            return Conclusion([], 0.0, None, None, Reason.NO_SAMPLES, too_short=True)
        users = [user for user, _ in self._users.most_common()]
        sign = None
        if suspects := users or (list(self._profiles) if len(self._profiles) == 1 else []):
            self._search(concatenate(self._section))
            sign = self._signs.get(suspects[0])
        present = self._states.total() - sum(self._states[each] for each in _NOBODY)
        usual = next((reason for reason, _ in self._obstacles.most_common(1)), None)
        return Conclusion(
            users,
            max(self._users.values(), default=0) / max(present, 1),
            self._rejection,
            sign if sign and sign.llr <= threshold(self._seen_s) else None,
            usual if present else Reason.NO_EYE,
        )

    def _search(self, section: SampleBlock) -> None:
        # Nothing can save a rejected recording, and gaze at an unsupported rate is never verified.
        if self._rejection or Reason.UNSUPPORTED_RATE in self._obstacles:
            return
        start_s = self._section_start_s
        # Until somebody has been verified, the recording may turn out to be anyone's.
        for user in self._users or self._profiles:
            sign = clearest_sign(self._scorer, section, self._profiles[user])
            if sign and not (user in self._signs and self._signs[user].llr <= sign.llr):
                self._signs[user] = Sign(sign.llr, start_s + sign.start_s, start_s + sign.end_s)
