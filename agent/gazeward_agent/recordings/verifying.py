"""Gives one answer for a whole recording: whether it is a person's, or whose it is."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gazeward_agent.decision.states import MIN_VERIFY_S
from gazeward_agent.lock.policy import LockPolicy
from gazeward_agent.lock.rule import ImaginedDesktop, Lock
from gazeward_agent.matchers.extraction import Encoded, joined
from gazeward_agent.recordings.sitters import (
    OddPart,
    clearest_sign,
    is_confirmed,
    second_person,
    threshold,
)
from gazeward_agent.recordings.stretches import FileClock, seen_s, windows
from gazeward_agent.scoring.gallery import Evidence
from gazeward_agent.scoring.identification import Candidate, evidence_of, identify, is_sound, llr_of
from gazeward_agent.scoring.profiles import Profile, Summary, added
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.meter import Step
from gazeward_agent.signal.tables import STEPS, Tables
from gazeward_agent.verdict import NOBODY_THERE, Verdict
from gazeward_agent.verifier import Expected, Verifier
from gazeward_protocol.events import Answer, Reason, State
from gazeward_protocol.samples import Eye, SampleBlock, StreamInfo

# Somebody else is looked for in this much at a time. A change of seats is well inside one of them.
_SECTION_STEPS, _OVERLAP_STEPS = 480, 120  # four minutes and one, without the pauses


@dataclass(frozen=True)
class Conclusion:
    answer: Answer  # `different` if any part of the recording is
    users: list[str] = field(default_factory=list)  # who was verified, the one for longest first
    verified_share: float = 0.0  # the first's, of the time for which somebody was there
    gaze_s: float = 0.0
    locks: list[Lock] = field(default_factory=list)
    rejection: Verdict | None = None  # the first
    odd_part: OddPart | None = None  # which may be somebody else's
    obstacle: Reason | None = None  # the usual reason for not being verified
    too_short: bool = False  # for a verdict

    def __bool__(self) -> bool:
        return self.verified

    @property
    def verified(self) -> bool:
        return self.answer is Answer.SAME


class RecordingVerifier:
    """Verifies one recording step by step, and then concludes whose it is.

    The agent must answer at once, and after a short visit may only have been `unsure`. With
    hindsight, the visit can be compared with the gaze on both sides of it. With a `lock`, it also
    finds when that would have locked the screen.
    """

    def __init__(self, scorer: Scorer, expected: Expected, lock: LockPolicy | None = None) -> None:
        self._scorer, self._profiles = scorer, expected.profiles
        self._verifier = Verifier(scorer, expected, self._hold, self._show)
        self._desktop = ImaginedDesktop(lock) if lock else None
        self.clock = FileClock()  # for the times of the verdicts; a conclusion's are the file's own
        self._older: Summary = {}  # of the sections that are no longer held
        self._users: Counter[str] = Counter()
        self._states: Counter[State] = Counter()
        self._obstacles: Counter[Reason] = Counter()
        self._rejection: Verdict | None = None
        self._is_alarmed = False
        self._signs: dict[str, OddPart] = {}  # that somebody other than this user sat
        self._held: dict[Eye, list[Tables]] = {}  # from the start of the present section
        self._starts_ms: list[float] = []  # of its steps with samples
        self._rate_hz = self._seen_s = 0.0

    def push(self, block: SampleBlock) -> list[Verdict]:
        verdicts = self._verifier.push(self.clock.follow(block))
        for verdict in verdicts:
            self._states[verdict.state] += 1
            if verdict.user is not None:
                self._users[verdict.user] += 1
            elif verdict.state is State.UNSURE:
                self._obstacles[verdict.reason] += 1
            elif verdict.state is State.REJECTED:
                self._rejection = self._rejection or verdict
                self._is_alarmed |= verdict.reason is not Reason.MISMATCH
        self._rate_hz = block.stream.rate_hz
        while len(self._starts_ms) > _SECTION_STEPS:
            gaze, end_ms = self._gaze(), self._starts_ms[_SECTION_STEPS]
            self._search(gaze.during(0.0, end_ms))
            del self._starts_ms[: _SECTION_STEPS - _OVERLAP_STEPS]
            self._put_by(gaze.during(0.0, self._starts_ms[0]))
            self._held = {eye: [own] for eye, own in gaze.during(self._starts_ms[0]).eyes.items()}
        return verdicts

    def conclude(self) -> Conclusion:
        """The answer for the recording. Call it after the last block."""
        if not self._states:
            return Conclusion(Answer.UNDECIDED, obstacle=Reason.NO_SAMPLES, too_short=True)
        rest = self._gaze()
        whole = evidence_of(self._scorer, rest, self._profiles, self._older)
        users, gaze_s = [user for user, _ in self._users.most_common()], self._seen_s + seen_s(rest)
        if not users and self._matches(whole, gaze_s) and whole:
            users = [whole.user]
        sign = None
        if suspects := users or (list(self._profiles) if len(self._profiles) == 1 else []):
            self._search(rest)
            sign = self._signs.get(suspects[0])
        present = self._states.total() - sum(self._states[each] for each in NOBODY_THERE)
        usual = next((reason for reason, _ in self._obstacles.most_common(1)), None)
        found = Conclusion(
            Answer.UNDECIDED,
            users,
            max(self._users.values(), default=0) / max(present, 1),
            gaze_s,
            self._desktop.locks if self._desktop else [],
            self._rejection,
            sign if sign and sign.llr <= threshold(gaze_s) else None,
            usual if present else Reason.NO_EYE,
        )
        return self._in_file(replace(found, answer=self._answer(found, whole)))

    def _in_file(self, found: Conclusion) -> Conclusion:
        in_file_s, rejection, odd = self.clock.in_file_s, found.rejection, found.odd_part
        return replace(
            found,
            locks=[each._replace(at_s=in_file_s(each.at_s)) for each in found.locks],
            rejection=rejection and replace(rejection, stream_s=in_file_s(rejection.stream_s)),
            odd_part=odd and odd._replace(where=self.clock.in_file(odd.where)),
        )

    def _answer(self, found: Conclusion, whole: Evidence | None) -> Answer:
        """The answer. It is undecided for a playback, or a signal that cannot be judged."""
        if self._is_alarmed or Reason.UNSUPPORTED_RATE in self._obstacles:
            return Answer.UNDECIDED
        is_judged = whole is not None and not math.isnan(whole.margin)
        is_unlike = whole and is_judged and whole.score <= self._scorer.levels.relent
        if len(found.users) > 1 or is_unlike or self._is_intruder(found):
            return Answer.DIFFERENT
        if found.rejection or found.odd_part:
            return Answer.UNDECIDED
        is_named = whole and [whole.user] == found.users and self._matches(whole, found.gaze_s)
        return Answer.SAME if is_named else Answer.UNDECIDED

    def _is_intruder(self, found: Conclusion) -> bool:
        profile = self._profiles[next(iter(found.users or self._profiles))]
        profile = profile.for_verifying(self._held)
        return found.odd_part is not None and is_confirmed(self._scorer, found.odd_part, profile)

    def _matches(self, whole: Evidence | None, gaze_s: float) -> bool:
        relief = self._scorer.levels.whole_relief
        return whole is not None and gaze_s >= MIN_VERIFY_S and whole.clears(-relief)

    def _show(self, verdict: Verdict, stream: StreamInfo) -> None:
        if self._desktop and self._desktop.see(verdict, stream):
            self._verifier.note_password()

    def _put_by(self, gaze: Encoded) -> None:
        """Keep only the sums of this gaze, so that memory stays bounded."""
        matcher, self._seen_s = self._scorer.matcher, self._seen_s + seen_s(gaze)
        sound = {eye: own for eye, own in gaze.eyes.items() if is_sound(gaze.rate_hz, own)}
        sums = {eye: matcher.sums(own[matcher.table()]) for eye, own in sound.items()}
        self._older = added(matcher, self._older, sums)

    def _hold(self, eye: Eye, tables: Tables) -> None:
        self._held.setdefault(eye, []).append(tables)
        if eye == next(iter(self._held)):
            steps = map(Step._make, tables[STEPS].tolist())
            self._starts_ms += [step.start_ms for step in steps if step.samples]

    def _gaze(self) -> Encoded:
        return Encoded(self._rate_hz, 0.0, {eye: joined(own) for eye, own in self._held.items()})

    def _search(self, section: Encoded) -> None:
        if self._is_alarmed or Reason.UNSUPPORTED_RATE in self._obstacles:
            return
        # Until somebody has been verified, the recording may turn out to be anyone's.
        for user in self._users or self._profiles:
            profile = self._profiles[user].for_verifying(section.eyes)
            sign = clearest_sign(self._scorer, section, profile)
            if sign and not (user in self._signs and self._signs[user].llr <= sign.llr):
                self._signs[user] = sign


@dataclass(frozen=True)
class Ranking:
    candidates: list[Candidate]  # best first; none is accepted if there is a second person
    second_person: OddPart | None

    @property
    def user(self) -> str | None:
        return next((each.user for each in self.candidates if each.accepted), None)


def rank(scorer: Scorer, gaze: Encoded, profiles: Mapping[str, Profile]) -> Ranking:
    candidates = identify(scorer, gaze, profiles)
    if not candidates or not (best := candidates[0]).accepted:
        return Ranking(candidates, second_person(scorer, {"": gaze}))
    sign = clearest_sign(scorer, gaze, profiles[best.user].for_verifying(gaze.eyes))
    if not sign or sign.llr > threshold(seen_s(gaze)):
        sign = _another_enrolled(scorer, gaze, profiles, best.user)
    return Ranking([replace(best, accepted=not sign), *candidates[1:]], sign)


def _another_enrolled(
    scorer: Scorer, gaze: Encoded, profiles: Mapping[str, Profile], user: str
) -> OddPart | None:
    """A visitor who is enrolled can be recognised, which is surer than noticing a change."""
    for window in windows(gaze):
        llr = llr_of(scorer, window.gaze, profiles[user])
        if llr < 0 and identify(scorer, window.gaze, profiles)[0].accepted:
            return OddPart(llr, window)
    return None
