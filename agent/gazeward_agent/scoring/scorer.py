"""Stage 2: windows of observations against enrolments, as calibrated log-likelihood ratios."""

import copy
import hashlib
import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gazeward_agent.matchers import learned
from gazeward_agent.matchers.base import Floats
from gazeward_agent.matchers.cemb import FEATURES
from gazeward_agent.matchers.extraction import EYES, Extracted, Tables, during, extract
from gazeward_agent.model import Model, ModelError
from gazeward_agent.scoring import calibration
from gazeward_agent.scoring.panels import FusedPanel, Panel
from gazeward_agent.scoring.profiles import Profile, Reference, profile_of, reference_of
from gazeward_agent.scoring.site import Site, adapted
from gazeward_agent.settings import CoreSettings, MatcherName
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye, SampleBlock

log = logging.getLogger(__name__)

MAX_WINDOWS = 100_000  # more than a day in seconds
_WINDOW_SLACK_MS = 100.0  # a recording that is this much short of a window still fills it


class Weighing(NamedTuple):
    """One value for each reference."""

    ratio: Floats
    similarities: Floats


class Scorer:
    """A model as the operator set it up. To test on one of its labs, name it in `without_lab`."""

    def __init__(
        self, model: Model, settings: CoreSettings, without_lab: str | None = None
    ) -> None:
        self.model, self.settings = model, settings
        best: MatcherName = "fused" if learned.PART in model.manifest.parts else "cemb"
        self.matcher = settings.matcher or best
        fused = self.matcher == "fused"
        self.panel = FusedPanel(model) if fused else Panel(model, self.matcher, settings.fusion)
        if settings.fusion != "wm" and self.matcher != "cemb":
            log.warning(
                "The fusion %s has no effect on the matcher %s: for it, give --matcher cemb.",
                settings.fusion,
                self.matcher,
            )
        part = model.part(calibration.PART, calibration.EvidencePart)
        rules = part.labs[without_lab].rules_without if without_lab else part.rules
        if self.panel.name not in rules:
            raise ModelError(f"This model has no thresholds for {self.panel.name}: train it again.")
        rule, self._site_rule = rules[self.panel.name], part.site
        self._identity = calibration.Scale(rule.identity)
        self._continuity = calibration.Scale(rule.continuity)
        self._sameness = calibration.Scale(rule.sameness)
        self._second_eye = part.second_eye
        self._least = rule.least_threshold(settings.false_accept)
        self.site = Site(self._least + rule.margin, self._least + rule.margin)
        self._raised: dict[bytes, float] = {}
        self.fingerprint = hashlib.sha256(
            f"{model.fingerprint} {self.panel.name}".encode()
        ).hexdigest()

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
            key: threshold
            for name, threshold in local.site.raised.items()
            if (reference := reference_of(people[name], EYES))
            for key in reference.keys
        }
        return local

    def _among(self, profiles: Sequence[Profile]) -> Floats:
        """Each profile's ratio for each other one, by the eye on which they are most alike."""
        scores = np.full((len(profiles), len(profiles)), np.nan)
        for eye in EYES:
            found = {
                i: r.templates[eye] for i, p in enumerate(profiles) if (r := reference_of(p, [eye]))
            }
            for row, probe in found.items():
                ratios = self._identity(self.panel.identity(probe, list(found.values()))[0])
                scores[row, list(found)] = np.fmax(scores[row, list(found)], ratios)
        np.fill_diagonal(scores, np.nan)
        return scores

    def threshold(self, reference: Reference) -> float:
        """The ratio that `verified` takes."""
        return max(self._raised.get(key, self.site.threshold) for key in reference.keys)

    def extract(self, recording: SampleBlock) -> Extracted:
        return extract(self.panel.extractors, recording)

    def profile(self, recordings: Sequence[Extracted]) -> Profile:
        return profile_of(self.panel, recordings)

    def weigh(self, gaze: Mapping[Eye, Tables], references: Sequence[Reference]) -> Weighing:
        """Encoded tables against many references."""
        ratios, amounts = np.full((2, len(gaze), len(references)), np.nan)
        similarities = np.full((len(references), len(FEATURES)), np.nan)
        for row, (eye, tables) in enumerate(gaze.items()):
            if places := [i for i, each in enumerate(references) if eye in each.templates]:
                templates = [references[place].templates[eye] for place in places]
                measures, alike = self.panel.identity(self.panel.summary([tables]), templates)
                at = places if len(places) < len(references) else slice(None)
                ratios[row, at], amounts[row, at] = self._identity(measures), measures[:, 0]
                similarities[at] = alike
        return Weighing(self._over_eyes(ratios, amounts), similarities)

    def continuity(
        self, gaze: Mapping[Eye, Tables], moments_ms: Sequence[float], reference: Reference
    ) -> list[float]:
        """For each moment: is the gaze since from the enrolled person, who gave that before it?"""
        found = [
            self.panel.continuity(tables, np.array(moments_ms), reference.templates[eye])
            for eye, tables in gaze.items()
            if eye in reference.templates
        ]
        return self._scaled(self._continuity, found, len(moments_ms))

    def sameness(self, gaze: Mapping[Eye, Tables], moments_ms: Sequence[float]) -> list[float]:
        """The same, with no enrolment."""
        found = [self.panel.continuity(own, np.array(moments_ms), None) for own in gaze.values()]
        return self._scaled(self._sameness, found, len(moments_ms))

    def _scaled(
        self, scale: calibration.Scale, by_eye: Sequence[Floats], count: int
    ) -> list[float]:
        if not by_eye:
            return [np.nan] * count
        ratios: list[float] = self._over_eyes(
            np.array([scale(each) for each in by_eye]), np.array([each[:, 0] for each in by_eye])
        ).tolist()
        return ratios

    def _over_eyes(self, ratios: Floats, amounts: Floats) -> Floats:
        """Little more than their mean, since a sum would count twice what two eyes share."""
        if len(ratios) < 2:
            return np.asarray(ratios[0]) if len(ratios) else np.full(ratios.shape[1], np.nan)
        weights = np.where(np.isnan(ratios), 0.0, amounts)
        with np.errstate(invalid="ignore"):
            mean = np.nansum(ratios * weights, axis=0) / weights.sum(axis=0)
            evenness = weights.min(axis=0) / weights.max(axis=0)
            return np.asarray(mean * (1 + self._second_eye * evenness))

    def window_scores(
        self, extracted: Extracted, profiles: Sequence[Profile], seconds: float | None
    ) -> tuple[Floats, Floats]:
        """The starts in seconds of consecutive windows, and their ratios by window and profile.

        Without `seconds`, the whole recording is one window. No limit on quality applies. A ratio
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
        found = comparable(extracted, profiles)
        encoded = {eye: self.panel.encode(tables) for eye, tables in extracted.eyes.items()}
        for row, start_ms in zip(scores, starts_s * 1000, strict=True):
            gaze = {
                eye: during(own, start_ms, start_ms + length_ms) for eye, own in encoded.items()
            }
            row[list(found)] = self.weigh(gaze, list(found.values())).ratio
        return starts_s, scores


def comparable(extracted: Extracted, profiles: Sequence[Profile]) -> dict[int, Reference]:
    """The references that a recording can be compared with, under their profiles' places."""
    found = (reference_of(profile, list(extracted.eyes)) for profile in profiles)
    return {place: reference for place, reference in enumerate(found) if reference}
