"""The whole pipeline for one user: sample blocks in, verdicts out."""

from collections.abc import Sequence

from gazeward_agent.core.enrolling import MIN_USABLE_S
from gazeward_agent.core.judge import Judge
from gazeward_agent.core.observing import Moment, Observer, eyes_of
from gazeward_agent.core.tries import Tries
from gazeward_agent.liveness import Enrolled, History, LivenessGuard
from gazeward_agent.scoring.profiles import Profile, Reference, reference_of
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.trace import trace_of
from gazeward_agent.verdict import Verdict
from gazeward_protocol.events import Reason
from gazeward_protocol.samples import SampleBlock, StreamInfo


class Verifier:
    """`enrolment` is the gaze behind `profile`. With no profile, it only describes the signal.

    Given a `history`, it notices gaze that repeats an earlier stream, and not only its own.
    """

    def __init__(
        self,
        scorer: Scorer,
        profile: Profile | None,
        enrolment: Sequence[SampleBlock],
        tries: Tries | None = None,
        history: History | None = None,
    ) -> None:
        self._scorer, self._profile = scorer, profile
        self._enrolled = Enrolled(
            [trace_of(each, eye) for each in enrolment for eye in eyes_of(each.stream)]
        )
        self._history = history
        self._tries = Tries() if tries is None else tries
        self._stream: StreamInfo | None = None
        self._unseen_ms, self._unseen_steps = 0.0, 0

    def push(self, block: SampleBlock) -> list[Verdict]:
        """The verdicts for the steps that this block completes. A new stream starts afresh."""
        if block.stream != self._stream:
            self._open(block.stream)
        return [self._verdict(moment) for moment in self._observer.push(block)]

    def interrupt(self, seconds: float) -> None:
        """This much real time passed without samples, whatever the tracker's clock will say."""
        self._unseen_ms += seconds * 1000
        self._unseen_steps = 2  # the step under way began before the gap
        self._tries.rest(seconds)

    def _open(self, stream: StreamInfo) -> None:
        reference = self._reference(stream)
        self._guard = None
        eye = eyes_of(stream)[0]
        if isinstance(reference, Reference):
            eye = reference.eye
            self._guard = LivenessGuard(self._enrolled, self._history or History())
        self._observer = Observer(self._scorer.panel.extractors, stream, eye)
        self._judge = Judge(self._scorer, reference, stream.rate_hz, self._tries)
        self._stream = stream
        self._unseen_ms, self._unseen_steps = 0.0, 0

    def _reference(self, stream: StreamInfo) -> Reference | Reason:
        if self._profile is None:
            return Reason.NO_USER
        reference = reference_of(self._profile, eyes_of(stream))
        if reference is None or reference.usable_s < MIN_USABLE_S / 2:
            return Reason.OTHER_EYE
        return reference

    def _verdict(self, moment: Moment) -> Verdict:
        step = moment.step
        if self._unseen_steps:
            step = step._replace(gap_ms=max(step.gap_ms, self._unseen_ms + step.blind_ms))
            self._unseen_steps -= 1
            self._unseen_ms = self._unseen_ms if self._unseen_steps else 0.0
        alarm = self._guard.push(moment.trace) if self._guard else None
        return self._judge.judge(step, moment.tables, alarm)
