"""One answer for a whole recording, which is read a block at a time in bounded memory."""

from collections import Counter
from dataclasses import dataclass

from gazeward_agent.matchers.extraction import Encoded, joined
from gazeward_agent.recordings.sitters import Sign, clearest_sign, threshold
from gazeward_agent.recordings.stretches import seen_s
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.meter import Step
from gazeward_agent.signal.tables import STEPS, Tables
from gazeward_agent.verdict import Verdict
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.events import Reason, State
from gazeward_protocol.samples import Eye, SampleBlock

# Somebody else is looked for in this much at a time. A change of seats is well inside one of them.
_SECTION_STEPS, _OVERLAP_STEPS = 480, 120  # four minutes and one, without the pauses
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
        self._verifier = Verifier(scorer, expected, self._hold)
        self._users: Counter[str] = Counter()
        self._states: Counter[State] = Counter()
        self._obstacles: Counter[Reason] = Counter()
        self._rejection: Verdict | None = None
        self._signs: dict[str, Sign] = {}  # that somebody other than this user sat
        self._held: dict[Eye, list[Tables]] = {}  # from the start of the present section
        self._starts_ms: list[float] = []  # of its steps with samples
        self._rate_hz = self._seen_s = 0.0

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
        self._rate_hz = block.stream.rate_hz
        while len(self._starts_ms) > _SECTION_STEPS:
            gaze, end_ms = self._gaze(), self._starts_ms[_SECTION_STEPS]
            self._search(gaze.during(0.0, end_ms))
            del self._starts_ms[: _SECTION_STEPS - _OVERLAP_STEPS]
            self._seen_s += seen_s(gaze.during(0.0, self._starts_ms[0]))
            self._held = {eye: [own] for eye, own in gaze.during(self._starts_ms[0]).eyes.items()}
        return verdicts

    def conclude(self) -> Conclusion:
        """After the last block."""
        if not self._states:
            return Conclusion([], 0.0, None, None, Reason.NO_SAMPLES, too_short=True)
        users = [user for user, _ in self._users.most_common()]
        sign, rest = None, self._gaze()
        if suspects := users or (list(self._profiles) if len(self._profiles) == 1 else []):
            self._search(rest)
            sign = self._signs.get(suspects[0])
        present = self._states.total() - sum(self._states[each] for each in _NOBODY)
        usual = next((reason for reason, _ in self._obstacles.most_common(1)), None)
        return Conclusion(
            users,
            max(self._users.values(), default=0) / max(present, 1),
            self._rejection,
            sign if sign and sign.llr <= threshold(self._seen_s + seen_s(rest)) else None,
            usual if present else Reason.NO_EYE,
        )

    def _hold(self, eye: Eye, tables: Tables) -> None:
        self._held.setdefault(eye, []).append(tables)
        if eye == next(iter(self._held)):
            steps = map(Step._make, tables[STEPS].tolist())
            self._starts_ms += [step.start_ms for step in steps if step.samples]

    def _gaze(self) -> Encoded:
        return Encoded(self._rate_hz, 0.0, {eye: joined(own) for eye, own in self._held.items()})

    def _search(self, section: Encoded) -> None:
        # Nothing can save a rejected recording, and gaze at an unsupported rate is never verified.
        if self._rejection or Reason.UNSUPPORTED_RATE in self._obstacles:
            return
        # Until somebody has been verified, the recording may turn out to be anyone's.
        for user in self._users or self._profiles:
            sign = clearest_sign(self._scorer, section, self._profiles[user])
            if sign and not (user in self._signs and self._signs[user].llr <= sign.llr):
                self._signs[user] = sign
