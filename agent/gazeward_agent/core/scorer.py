"""Stage 2: windows of observations against enrolments, as calibrated log-likelihood ratios."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from gazeward_agent.core import rules
from gazeward_agent.core.observing import STEPS, Observed, Tables, during, observe
from gazeward_agent.core.panels import FusedPanel, Panel, Splits
from gazeward_agent.core.setups import Setup, is_known, known_setups
from gazeward_agent.core.survey import USABLE_MS
from gazeward_agent.matchers import learned
from gazeward_agent.matchers.base import Floats, Template
from gazeward_agent.model import Model, ModelError
from gazeward_agent.settings import CoreSettings, MatcherName
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import Eye, SampleBlock

# A person's templates as plain arrays, each name led by its eye: "L.embedding".
Profile: TypeAlias = dict[str, Floats]

# A set-up can differ in ways that its noise does not show. So even on a familiar one, the evidence
# that holds anywhere may fall short of the familiar bar by no more than this.
HEDGE = 1.5
# A centre from a few colleagues is less sure than the model's own.
_SITE_MARGIN = 0.5
MAX_WINDOWS = 100_000  # more than a day in seconds
_WINDOW_SLACK_MS = 100.0  # a recording that is this much short of a window still fills it


@dataclass(frozen=True, eq=False)
class Reference:
    """One eye of a profile."""

    eye: Eye
    template: Template
    usable_s: float
    setups: list[Setup]
    familiar: bool


class Weighing(NamedTuple):
    """One value for each reference."""

    ratio: Floats
    support: Floats  # what counts towards `verified`: never above the ratio
    familiar: Sequence[bool]
    similarities: Floats


class Scorer:
    """A model as the operator set it up. `site` is one recording each of some colleagues."""

    def __init__(
        self, model: Model, settings: CoreSettings, site: Sequence[SampleBlock] = ()
    ) -> None:
        self.model, self.settings = model, settings
        best: MatcherName = "fused" if learned.PART in model.manifest.parts else "cemb"
        self.matcher = settings.matcher or best
        fused = self.matcher == "fused"
        self.panel = FusedPanel(model) if fused else Panel(model, self.matcher, settings.fusion)
        part = model.part(rules.PART, rules.EvidencePart)
        if self.panel.name not in part.rules:
            raise ModelError(f"This model has no thresholds for {self.panel.name}: train it again.")
        self._known = part.setups
        self._site_margin = _SITE_MARGIN if site else 0.0
        if site:
            colleagues = [self.observe(each) for each in site]
            tables = [best_tables(each) for each in colleagues]
            self._known = known_setups(
                Setup.of(each.rate_hz, own[STEPS])
                for each, own in zip(colleagues, tables, strict=True)
            )
            self.panel = FusedPanel(model, tables) if fused else self.panel
        fitted = part.rules[self.panel.name]
        self._rules = {True: fitted.familiar, False: fitted.unfamiliar}
        self._identity = {key: rules.Scale(rule.identity) for key, rule in self._rules.items()}
        self._continuity = {key: rules.Scale(rule.continuity) for key, rule in self._rules.items()}
        self.fingerprint = _fingerprint(model, self.panel.name, site)

    def bar(self, familiar: bool) -> float:
        """The support that `verified` takes."""
        bar = self._rules[familiar].bar(self.settings.false_accept)
        return bar + self._site_margin if familiar else bar

    def observe(self, recording: SampleBlock) -> Observed:
        return observe(self.panel.extractors, recording)

    def profile(self, recordings: Sequence[Observed]) -> Profile:
        profile: Profile = {}
        for eye in sorted({eye for each in recordings for eye in each.eyes}):
            own = [(each.rate_hz, each.eyes[eye]) for each in recordings if eye in each.eyes]
            arrays = self.panel.template([self.panel.encode(tables) for _, tables in own])
            arrays["usable_s"] = np.array([sum(usable_s(tables) for _, tables in own)])
            arrays["setups"] = np.array([Setup.of(rate, tables[STEPS]) for rate, tables in own])
            profile |= {f"{eye}.{name}": values for name, values in arrays.items()}
        return profile

    def reference(self, profile: Profile, eyes: Sequence[Eye]) -> Reference | None:
        """Of these eyes, the one with most enrolled gaze. One eye says little of the other."""
        enrolled = [eye for eye in eyes if f"{eye}.usable_s" in profile]
        if not enrolled:
            return None
        eye = max(enrolled, key=lambda each: profile[f"{each}.usable_s"][0])
        template = {name[2:]: values for name, values in profile.items() if name[0] == eye}
        setups = [Setup(*row) for row in template["setups"].tolist() if not np.isnan(row[1])]
        familiar = all(is_known(each, self._known) for each in setups)
        ordinary = self.panel.is_ordinary(template)
        return Reference(eye, template, template["usable_s"][0], setups, familiar and ordinary)

    def weigh(self, window: Tables, setup: Setup, references: Sequence[Reference]) -> Weighing:
        """One window of encoded tables against many references."""
        measures, similarities = self.panel.identity(window, [each.template for each in references])
        known = is_known(setup, self._known)
        familiar = [known and each.familiar for each in references]
        anywhere = self._identity[False](measures)
        ratio = np.where(familiar, self._identity[True](measures), anywhere)
        return Weighing(ratio, np.minimum(ratio, anywhere + HEDGE), familiar, similarities)

    def continuity(
        self, window: Tables, splits: Splits, reference: Reference, familiar: bool
    ) -> Floats:
        """For each split, the ratio for the recent gaze being from the same person as before."""
        return self._continuity[familiar](self.panel.continuity(window, splits, reference.template))

    def window_scores(
        self, observed: Observed, profiles: Sequence[Profile], seconds: float | None
    ) -> tuple[Floats, Floats]:
        """The starts in seconds of consecutive windows, and their ratios by window and profile.

        Without `seconds`, the whole recording is one window. No limit on quality applies. A ratio
        is NaN where there is too little gaze, or no eye in common.
        """
        length_ms = np.inf if seconds is None else seconds * 1000
        count = 1 if seconds is None else (observed.duration_ms + _WINDOW_SLACK_MS) // length_ms
        if count > MAX_WINDOWS:
            raise GazewardError(
                f"That is over {MAX_WINDOWS:,} windows in one recording: check its time stamps, "
                "or give more --seconds."
            )
        starts_s = np.arange(count, dtype=np.float64) * (seconds or 0)
        scores = np.full((len(starts_s), len(profiles)), np.nan)
        for eye, found in self.by_eye(observed, profiles).items():
            tables = self.panel.encode(observed.eyes[eye])
            setup = Setup.of(observed.rate_hz, tables[STEPS])
            for row, start_ms in zip(scores, starts_s * 1000, strict=True):
                window = during(tables, start_ms, start_ms + length_ms)
                row[list(found)] = self.weigh(window, setup, list(found.values())).ratio
        return starts_s, scores

    def by_eye(
        self, observed: Observed, profiles: Sequence[Profile]
    ) -> Mapping[Eye, Mapping[int, Reference]]:
        """The references that a recording can be compared with, under their profiles' places."""
        grouped: dict[Eye, dict[int, Reference]] = {}
        for index, profile in enumerate(profiles):
            if reference := self.reference(profile, list(observed.eyes)):
                grouped.setdefault(reference.eye, {})[index] = reference
        return grouped


def usable_s(tables: Tables) -> float:
    return float(tables[STEPS][:, USABLE_MS].sum()) / 1000


def best_tables(observed: Observed) -> Tables:
    """The tables of the eye that was tracked better."""
    return max(observed.eyes.values(), key=usable_s)


def _fingerprint(model: Model, panel: str, site: Sequence[SampleBlock]) -> str:
    digest = hashlib.sha256(f"{model.fingerprint} {panel}".encode())
    for recording in site:
        digest.update(recording.gaze_deg.tobytes())
    return digest.hexdigest()
