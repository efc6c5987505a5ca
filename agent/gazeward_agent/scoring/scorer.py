"""Windows of gaze against profiles, as calibrated log-likelihood ratios (LLRs)."""

import copy
import hashlib
import logging
import secrets
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from gazeward_agent.matchers import registry
from gazeward_agent.matchers.base import Summariser
from gazeward_agent.matchers.extraction import (
    EYES,
    Encoded,
    Extracted,
    Take,
    extract,
    extractors_of,
)
from gazeward_agent.model import Model, ModelError
from gazeward_agent.scoring import calibration
from gazeward_agent.scoring.calibration import Scale
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.site import Site, adapted
from gazeward_agent.settings import CoreSettings
from gazeward_agent.signal.tables import Floats, Tables
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye, SampleBlock

log = logging.getLogger(__name__)

MAX_WINDOWS = 100_000  # more than a day in seconds
_WINDOW_SLACK_MS = 100.0  # a recording that is this much short of a window still fills it


class Scorer:
    """A model as the operator set it up. To test on one of its labs, name it in `without_lab`.

    A matcher that the model was not trained with gives its raw scores, and has no threshold.
    """

    def __init__(
        self, model: Model, settings: CoreSettings, without_lab: str | None = None
    ) -> None:
        self.model, self.settings = model, settings
        part = model.part(calibration.PART, calibration.EvidencePart)
        rules = part.labs[without_lab].rules_without if without_lab else part.rules
        fitted = (name for name in registry.BUILT_IN if any(r.startswith(name) for r in rules))
        self.matcher = registry.find(settings.matcher or next(fitted, "cemb"))(
            model, settings.fusion
        )
        self.extractors = extractors_of([type(self.matcher)])
        if settings.fusion not in self.matcher.fusions:
            log.warning(
                "The fusion %s has no effect on the matcher %s: for it, give --matcher cemb.",
                settings.fusion,
                self.matcher.name,
            )
        self.levels, self._site_rule = part.levels, part.site
        self.is_calibrated = self.matcher.rule in rules
        self._second_eye = part.second_eye if self.is_calibrated else 0.0
        rule = rules.get(self.matcher.rule, calibration.UNCALIBRATED)
        self._identity = Scale(rule.identity)
        self._continuity = Scale(rule.continuity)
        self._sameness = Scale(rule.sameness)
        self._least = rule.least_threshold(settings.false_accept)
        self.site = Site(self._least + rule.margin, self._least + rule.margin)
        self._relief = 0.0
        self._raised: dict[tuple[float, float], float] = {}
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
        """The same scores, with thresholds for a site where these people are known."""
        people = {**enrolled, **{f"colleague {n}": each for n, each in enumerate(colleagues, 1)}}
        scores = self._among(list(people.values()))
        # A colleague who has since enrolled is one person, and counts by the enrolment.
        matched = np.nan_to_num(scores[len(enrolled) :, : len(enrolled)], nan=-np.inf)
        for column in matched.T:
            if column.max(initial=-np.inf) >= self.site.usual:
                twice = len(enrolled) + column.argmax()
                scores[twice] = scores[:, twice] = np.nan
        local = copy.copy(self)
        local.site = adapted(list(people), scores, self._least, self.site.usual, self._site_rule)
        local._raised = {
            own.key: threshold
            for name, threshold in local.site.raised.items()
            for own in people[name].eyes.values()
        }
        return local

    def _among(self, profiles: Sequence[Profile]) -> Floats:
        """Each profile's LLR for each other one, by the eye on which they are most alike."""
        scores = np.full((len(profiles), len(profiles)), np.nan)
        for eye in EYES:
            found = {i: p.eyes[eye].template for i, p in enumerate(profiles) if eye in p.eyes}
            for row, probe in found.items():
                llrs = self._identity(self.matcher.measures(probe, list(found.values()))[0])
                scores[row, list(found)] = np.fmax(scores[row, list(found)], llrs)
        np.fill_diagonal(scores, np.nan)
        return scores

    def threshold(self, profile: Profile) -> float:
        """The LLR that `verified` takes."""
        self.require_thresholds()
        raised = (self._raised.get(own.key, self.site.threshold) for own in profile.eyes.values())
        return max(raised) - self._relief

    def lowered(self, nats: float) -> "Scorer":
        """The same scores, with every threshold this much lower."""
        lower = copy.copy(self)
        lower._relief = nats
        return lower

    def extract(self, recording: SampleBlock | Iterable[SampleBlock]) -> Extracted:
        return extract(self.extractors, recording)

    def encoded(self, recording: Extracted | SampleBlock | Iterable[SampleBlock]) -> Encoded:
        """Ready to be scored. It cannot be enrolled, as a `take` can."""
        if isinstance(recording, Encoded):
            return recording
        if isinstance(recording, Extracted):
            eyes = {eye: self.matcher.encoded(own) for eye, own in recording.eyes.items()}
            return Encoded(recording.rate_hz, recording.duration_ms, eyes)
        return Encoded(**vars(extract(self.extractors, recording, self.matcher.encoded)))

    def take(self, recording: SampleBlock) -> Take:
        extracted = self.extract(recording)
        return Take(**vars(self.encoded(extracted)), samples=recording, extracted=extracted)

    def profile(self, recordings: Sequence[Extracted | SampleBlock]) -> Profile:
        extracted = [self.extract(e) if isinstance(e, SampleBlock) else e for e in recordings]
        return Profile.of(self.matcher, extracted, self.levels.min_eye_s)

    def weigh(
        self,
        gaze: Mapping[Eye, Tables],
        profiles: Sequence[Profile],
        rolling: dict[Eye, Summariser] | None = None,
    ) -> tuple[Floats, Floats]:
        """Encoded tables against profiles from `for_eyes`: LLRs, and the features' similarities.

        Give the same `rolling` for each window of one stream, which differs little from the last.
        """
        rolling = {} if rolling is None else rolling
        found = []
        for eye, tables in gaze.items():
            templates = [each.eyes[eye].template for each in profiles if eye in each.eyes]
            if not templates:
                continue
            if eye not in rolling:
                rolling[eye] = self.matcher.summariser()
            measures, alike = self.matcher.measures(rolling[eye](tables), templates)
            if len(gaze) == 1 and len(templates) == len(profiles):  # as in most streams
                return self._identity(measures), alike
            found.append((measures, alike, [eye in each.eyes for each in profiles]))
        llrs, amounts = np.full((2, len(found), len(profiles)), np.nan)
        similarities = np.full((len(profiles), len(self.matcher.features)), np.nan)
        for row, (measures, alike, at) in enumerate(found):
            llrs[row, at], amounts[row, at] = self._identity(measures), measures[:, 0]
            similarities[at] = alike
        return self._over_eyes(llrs, amounts), similarities

    def continuity(
        self, gaze: Mapping[Eye, Tables], moments_ms: Sequence[float], profile: Profile
    ) -> list[float]:
        """For each moment: is the gaze since from the enrolled person, who gave that before it?"""
        table, moments = self.matcher.table(), np.array(moments_ms)
        found = [
            self.matcher.continuity(tables[table], moments, profile.eyes[eye].template)
            for eye, tables in gaze.items()
            if eye in profile.eyes
        ]
        return self._scaled(self._continuity, found, len(moments_ms))

    def sameness(self, gaze: Mapping[Eye, Tables], moments_ms: Sequence[float]) -> list[float]:
        """The same, with no enrolment."""
        table, moments = self.matcher.table(), np.array(moments_ms)
        found = [self.matcher.continuity(own[table], moments, None) for own in gaze.values()]
        return self._scaled(self._sameness, found, len(moments_ms))

    def _scaled(self, scale: Scale, by_eye: Sequence[Floats], count: int) -> list[float]:
        if not by_eye:
            return [np.nan] * count
        each = list(map(scale, by_eye))
        if len(each) > 1:
            each = [self._over_eyes(np.array(each), np.array([own[:, 0] for own in by_eye]))]
        llrs: list[float] = each[0].tolist()
        return llrs

    def _over_eyes(self, llrs: Floats, amounts: Floats) -> Floats:
        """Little more than their mean, since a sum would count twice what two eyes share."""
        if len(llrs) < 2:
            return np.asarray(llrs[0]) if len(llrs) else np.full(llrs.shape[1], np.nan)
        weights = np.where(np.isnan(llrs), 0.0, amounts)
        with np.errstate(invalid="ignore"):
            mean = np.nansum(llrs * weights, axis=0) / weights.sum(axis=0)
            evenness = weights.min(axis=0) / weights.max(axis=0)
            return np.asarray(mean * (1 + self._second_eye * evenness))

    def window_scores(
        self, extracted: Extracted, profiles: Sequence[Profile], seconds: float | None
    ) -> tuple[Floats, Floats]:
        """The starts in seconds of consecutive windows, and their LLRs by window and profile.

        Without `seconds`, the whole recording is one window. No limit on quality applies. An LLR
        is NaN where there is too little gaze, or no eye in common.
        """
        length_ms = np.inf if seconds is None else seconds * 1000
        count = 1 if seconds is None else (extracted.duration_ms + _WINDOW_SLACK_MS) // length_ms
        if count > MAX_WINDOWS:
            raise GazewardError(
                f"That is over {MAX_WINDOWS:,} windows in one recording: check its time stamps, "
                "or give more --seconds."
            )
        starts_s = np.arange(count, dtype=np.float64) * (seconds or 0)
        scores = np.full((len(starts_s), len(profiles)), np.nan)
        found, gaze = comparable(extracted, profiles), self.encoded(extracted)
        for row, start_ms in zip(scores, starts_s * 1000, strict=True):
            window = gaze.during(start_ms, start_ms + length_ms)
            row[list(found)] = self.weigh(window.eyes, list(found.values()))[0]
        return starts_s, scores


def comparable(extracted: Extracted, profiles: Sequence[Profile]) -> dict[int, Profile]:
    """The eyes of each profile that a recording can be compared with, under its place."""
    found = (profile.for_eyes(extracted.eyes) for profile in profiles)
    return {place: profile for place, profile in enumerate(found) if profile}
