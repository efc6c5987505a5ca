"""Makes profiles, and compares gaze with them as calibrated log-likelihood ratios (LLRs)."""

import copy
import hashlib
import logging
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from gazeward_agent import registry
from gazeward_agent.matchers import plugins
from gazeward_agent.matchers.extraction import (
    Encoded,
    Extracted,
    Prepared,
    best_tables,
    extract,
    extractors_of,
)
from gazeward_agent.model import Model, ModelError
from gazeward_agent.scoring import calibration
from gazeward_agent.scoring.calibration import Scale
from gazeward_agent.scoring.cohort import COLLEAGUE, Cohort
from gazeward_agent.scoring.panel import Panel
from gazeward_agent.scoring.profiles import Profile, Summary, added
from gazeward_agent.settings import CoreSettings
from gazeward_agent.signal.meter import USABLE_MS, Step
from gazeward_agent.signal.tables import STEP_MS, STEPS, Floats, Tables
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye, SampleBlock

log = logging.getLogger(__name__)

MAX_WINDOWS = 100_000  # more than a day in seconds
_SLACK_MS = 100.0  # a recording that is this much short of a window still fills it
_SAMPLES = Step._fields.index("samples")


class Scorer:
    """A model with the operator's settings.

    With `without_lab`, it uses the calibration that was fitted without that lab, to test on it.
    A matcher that the model was not trained with gives its raw scores, and has no threshold.
    """

    def __init__(
        self, model: Model, settings: CoreSettings, without_lab: str | None = None
    ) -> None:
        self.model, self.settings = model, settings
        part = model.part(calibration.PART, calibration.EvidencePart)
        rules = part.labs[without_lab].rules_without if without_lab else part.rules
        fitted = (name for name in registry.BUILT_IN if any(r.startswith(name) for r in rules))
        self.matcher = plugins.find(settings.matcher or next(fitted, "cemb"))(
            model, settings.fusion
        )
        self.extractors = extractors_of([type(self.matcher)])
        if settings.fusion not in self.matcher.fusions:
            log.warning(
                "The fusion %s has no effect on the matcher %s: for it, give --matcher cemb.",
                settings.fusion,
                self.matcher.name,
            )
        self.levels, self.cohort_rule = part.levels, part.cohort
        self.is_calibrated = self.matcher.rule in rules
        self._rule = rule = rules.get(self.matcher.rule, calibration.UNCALIBRATED)
        self._identity, self._continuity, self._sameness = (
            Scale(each, part.second_eye if self.is_calibrated else 0.0)
            for each in (rule.identity, rule.continuity, rule.sameness)
        )
        familiar = rule.familiar and rule.familiar.calibration(self.matcher.other_task_column)
        self._familiar = Scale(familiar, part.second_eye) if familiar else self._identity
        self.threshold = rule.threshold_for(settings.false_accept)  # the score for `verified`
        self.usual_threshold = rule.threshold
        self.cohort = self._cohort_of({})
        # Nothing says when a plug-in's code has changed, so no cache may know it again.
        self.is_cacheable = self.matcher.name in registry.BUILT_IN
        code = "" if self.is_cacheable else secrets.token_hex()
        self.fingerprint = hashlib.sha256(
            f"{model.fingerprint} {self.matcher.rule} {code}".encode()
        ).hexdigest()

    def require_thresholds(self) -> None:
        if not self.is_calibrated:
            raise ModelError(
                f"This model has no thresholds for {self.matcher.rule}: run `gazeward train "
                f"--matcher {self.matcher.name}`, and give --model."
            )

    def at_site(
        self, enrolled: Mapping[str, Profile], colleagues: Sequence[Profile] = ()
    ) -> "Scorer":
        """A copy of this scorer whose cohort is these people."""
        numbered = {f"{COLLEAGUE}{n}": each for n, each in enumerate(colleagues, 1)}
        local = copy.copy(self)
        local.cohort = self._cohort_of({**enrolled, **numbered})
        return local

    def _cohort_of(self, people: Mapping[str, Profile]) -> Cohort:
        def strangeness(profile: Profile) -> float:
            each = [self.matcher.strangeness(own.template) for own in profile.eyes.values()]
            return float(np.mean(each))

        quick, rules = partial(self.panel, quick=True), (self._rule, self.cohort_rule)
        return Cohort(people, quick, strangeness, rules, self.threshold)

    def extract(self, recording: SampleBlock | Iterable[SampleBlock]) -> Extracted:
        return extract(self.extractors, recording)

    def encoded(self, recording: Extracted | SampleBlock | Iterable[SampleBlock]) -> Encoded:
        """The recording, ready to be scored. To enrol it too, `prepare` it."""
        if isinstance(recording, Encoded):
            return recording
        if isinstance(recording, Extracted):
            eyes = {eye: self.matcher.encoded(own) for eye, own in recording.eyes.items()}
            return Encoded(recording.rate_hz, recording.duration_ms, eyes)
        return Encoded(**vars(extract(self.extractors, recording, self.matcher.encoded)))

    def prepare(self, recording: SampleBlock) -> Prepared:
        extracted = self.extract(recording)
        return Prepared(**vars(self.encoded(extracted)), samples=recording, extracted=extracted)

    def profile(self, recordings: Sequence[Extracted | SampleBlock]) -> Profile:
        extracted = [self.extract(e) if isinstance(e, SampleBlock) else e for e in recordings]
        profile = Profile.of(self.matcher, extracted, self.levels.min_eye_s)
        tasks = (self.matcher.task(own.template) for own in profile.eyes.values() if own.is_enough)
        rule = self._rule.familiar
        is_familiar = rule is not None and any(rule.covers(each, profile.setup) for each in tasks)
        return replace(profile, is_familiar=is_familiar)

    def summary(self, gaze: Mapping[Eye, Tables]) -> Summary:
        """Summarise each eye's encoded tables."""
        return {eye: self.matcher.summary([tables]) for eye, tables in gaze.items()}

    def panel(self, profiles: Sequence[Profile], *, quick: bool = False) -> Panel:
        """Prepare these profiles, which come from `Profile.for_eyes`, for many comparisons."""
        return Panel(self.matcher, (self._identity, self._familiar), profiles, quick=quick)

    def continuity(
        self,
        gaze: Mapping[Eye, Tables],
        moments_ms: Sequence[float],
        profile: Profile | None = None,
        older: Summary | None = None,
    ) -> list[float]:
        """For each moment, the LLR that one person gave the gaze before it and the gaze after it.

        `older` holds the sums of still earlier gaze, and `profile` that person's, if it is known.
        """
        table, moments, before = self.matcher.table(), np.array(moments_ms), older or {}
        if profile:
            gaze = {eye: own for eye, own in gaze.items() if eye in profile.eyes}
            before = added(self.matcher, profile.summary(gaze), before)
        by_eye = [
            self.matcher.continuity(o[table], moments, before.get(e)) for e, o in gaze.items()
        ]
        return _scaled(self._continuity if profile else self._sameness, by_eye, len(moments))

    def sameness(self, gaze: Summary, earlier: Summary) -> float:
        """The LLR that one person gave both. It needs no enrolment."""
        by_eye = [
            self.matcher.against([earlier[eye]], quick=True)(own)[0]
            for eye, own in gaze.items()
            if eye in earlier
        ]
        return _scaled(self._sameness, by_eye, 1)[0]

    def window_scores(
        self, extracted: Extracted, profiles: Sequence[Profile], seconds: float | None
    ) -> tuple[Floats, Floats]:
        """The starts in seconds of consecutive windows of gaze, and LLRs by window and profile.

        Without `seconds`, the whole recording is one window. No limit on quality applies. An LLR
        is NaN where there is too little gaze, or no eye in common.
        """
        edges_ms = (
            np.array([0.0, np.inf]) if seconds is None else window_edges_ms(extracted, seconds)
        )
        scores = np.full((len(edges_ms) - 1, len(profiles)), np.nan)
        found, gaze = comparable(extracted, profiles), self.encoded(extracted)
        panel = self.panel(list(found.values()))
        for row, span_ms in zip(scores, pairwise(edges_ms), strict=True):
            row[list(found)] = panel.weigh(self.summary(gaze.during(*span_ms).eyes))[0]
        return edges_ms[:-1] / 1000, scores


def _scaled(scale: Scale, by_eye: Sequence[Floats], count: int) -> list[float]:
    if len(by_eye) == 1:
        return list(scale(by_eye[0]).tolist())
    llrs = np.array([scale(each) for each in by_eye]).reshape(-1, count)
    return list(scale.over_eyes(llrs, np.array([each[:, 0] for each in by_eye])).tolist())


def comparable(extracted: Extracted, profiles: Sequence[Profile]) -> dict[int, Profile]:
    """The eyes of each profile that a recording can be compared with, under its place."""
    found = (profile.for_eyes(extracted.eyes) for profile in profiles)
    return {place: profile for place, profile in enumerate(found) if profile}


def window_edges_ms(extracted: Extracted, seconds: float) -> Floats:
    """Where each window starts, and where the last ends. Blinks count as gaze, and pauses do not.

    A recording that has the samples for a window is never left without one, however little of an
    eye they show. Leaving the worst recordings out would flatter a figure.
    """
    steps, length_ms = best_tables(extracted)[STEPS], seconds * 1000
    starts_ms = np.append(steps[:, 0], steps[-1, 0] + STEP_MS if len(steps) else 0.0)
    last_ms = np.clip(extracted.duration_ms - starts_ms[-1], 0.0, STEP_MS)  # no whole step
    # A step that a pause cut short is reported with no samples, but with the gaze that it had.
    sampled_ms = np.maximum(steps[:, _SAMPLES] * 1000 / extracted.rate_hz, steps[:, USABLE_MS])
    gaze_ms = np.append(np.minimum(sampled_ms, STEP_MS) * (steps[:, USABLE_MS] > 0), last_ms)
    count = int((gaze_ms.sum() + _SLACK_MS) // length_ms)
    if count > MAX_WINDOWS:
        raise GazewardError(f"That is over {MAX_WINDOWS:,} windows: give more --seconds.")
    if not count:
        return np.array([0.0, np.inf][: 1 + (sampled_ms.sum() + last_ms + _SLACK_MS >= length_ms)])
    before_ms, wanted_ms = gaze_ms.cumsum() - gaze_ms, np.arange(count + 1) * length_ms
    places = before_ms.searchsorted(wanted_ms, side="right") - 1
    return np.asarray(starts_ms[places] + wanted_ms - before_ms[places])
