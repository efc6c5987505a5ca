"""One stream's tables to verdicts. The daemon and the evaluation share it."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from statistics import median
from typing import TypeAlias

import numpy as np

from gazeward_agent.decision.decider import Decider
from gazeward_agent.decision.gallery import Gallery
from gazeward_agent.decision.screening import GAP_MS, QualityGate
from gazeward_agent.decision.sitting import Sittings
from gazeward_agent.decision.states import Signal, Standing, state_of
from gazeward_agent.decision.tries import Tries
from gazeward_agent.decision.window import LAPSE_MS, Window
from gazeward_agent.matchers.extraction import eyes_of
from gazeward_agent.scoring.profiles import Profile
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.signal.columns import KIND, SACCADE
from gazeward_agent.signal.meter import Step
from gazeward_agent.signal.quality import noise_limit_deg, supports_rate
from gazeward_agent.signal.tables import EVENTS, STEP_MS, STEPS, Tables
from gazeward_agent.verdict import Verdict
from gazeward_protocol.events import Quality, Reason, State
from gazeward_protocol.samples import Eye, StreamInfo

# What each eye showed in one step
Seen: TypeAlias = Mapping[Eye, tuple[Step, Tables]]

LONG_GAP_MS = 30_000.0
_QUALITY_STEPS = 8
_MIN_VALID_SHARE = 0.5


class Judge:
    """With `encoded`, the tables that it is given have been through the matcher's `encoded`."""

    def __init__(self, scorer: Scorer, stream: StreamInfo, *, encoded: bool = False) -> None:
        self._stream, self._lead = stream, scorer.matcher.table()
        self._encode: Callable[[Tables], Tables] = dict if encoded else scorer.matcher.encoded
        self._gates = {eye: QualityGate(stream.rate_hz) for eye in eyes_of(stream)}
        self._window = Window(scorer.settings.window_s, self._lead)
        self._sittings = Sittings(self._window, scorer.sameness, scorer.levels.sitting)
        self._recent: deque[tuple[float, float, int]] = deque(maxlen=_QUALITY_STEPS)
        self._waiting: dict[Eye, Tables] = {}
        self._idle_ms = self._sat_ms = 0.0
        self.expect(scorer, {}, Tries())

    def expect(
        self,
        scorer: Scorer,
        profiles: Mapping[str, Profile],
        tries: Tries,
        barred: Reason | None = None,
    ) -> None:
        """Verify any of these people, on the gaze from now on, unless that is `barred`."""
        found = {name: each.for_eyes(self._gates) for name, each in profiles.items()}
        people = {name: own for name, own in found.items() if own and own.is_enough and not barred}
        self.eyes = [eye for eye in self._gates if any(eye in own.eyes for own in people.values())]
        unmet = Reason.OTHER_EYE if profiles else Reason.NO_USER
        self._people, self._unmet = people, Standing(barred=barred, unmet=unmet)
        self._user: str | None = None
        self._decider = (
            Decider(self._window, Gallery(scorer, people), tries, scorer.levels) if people else None
        )

    def judge(self, seen: Seen, alarm: Reason | None = None) -> Verdict:
        sifted = {eye: self._gates[eye].sift(*each) for eye, each in seen.items()}
        # An eye that nobody has enrolled can keep nobody verified.
        eyes, decider = self.eyes or list(seen), self._decider
        best = max(eyes, key=lambda eye: (sifted[eye][0].usable_ms, -sifted[eye][0].blind_ms))
        step = sifted[best][0]._replace(gap_ms=min(sifted[eye][0].gap_ms for eye in eyes))
        if decider and self._user is not None and step.gap_ms < GAP_MS:
            own = self._people[self._user].eyes
            if all(sifted[eye][0].gap_ms >= GAP_MS for eye in own):  # only others' eyes are left
                decider.forget(step.start_ms)
        moved = any(len(sifted[eye][1][self._lead]) for eye in eyes)
        self._idle_ms = 0.0 if moved or step.gap_ms >= GAP_MS else self._idle_ms + STEP_MS
        quality = self._quality(*seen[best])
        signal = self._signal(step, quality, self._gates[best])
        if signal.is_supported:
            self._weigh(step, {eye: sifted[eye][1] for eye in eyes}, alarm)
        standing = decider.standing if decider else self._unmet
        state, reason, shown = state_of(signal, standing)
        evidence = decider.evidence if decider and shown else None
        self._user = evidence.user if evidence and state is State.VERIFIED else None
        if evidence and self._user is not None:
            self._sittings.note_verified(self._user, self._window.ago_ms(evidence.gaze_s), step)
        began_ms = self._sittings.began_ms
        return Verdict(
            (step.start_ms + STEP_MS) / 1000,
            step.tracker_ms,
            state,
            reason,
            quality,
            evidence.llr if evidence else None,
            0.5 + 0.5 * math.tanh(decider.log_odds / 2) if decider and shown and not alarm else 0.0,
            evidence.gaze_s if evidence else 0.0,
            evidence.similarities if evidence else {},
            self._user,
            evidence.margin if evidence else None,
            None if began_ms is None else f"{self._stream.stream_id}@{began_ms:.0f}",
        )

    def _weigh(self, step: Step, tables: dict[Eye, Tables], alarm: Reason | None) -> None:
        window, decider = self._window, self._decider
        due = self._due(
            tables, hurry=step.gap_ms >= GAP_MS or bool(decider and decider.is_pressing())
        )
        window.add(step, {eye: self._encode(own) for eye, own in due.items()})
        self._note_gaps(step)
        if any(len(own[self._lead]) for own in due.values()):
            changed_ms = None
            if window.end_ms - self._sat_ms >= 2 * STEP_MS:
                changed_ms, self._sat_ms = self._sittings.weigh(step), window.end_ms
            if decider and changed_ms is not None:
                decider.note_change(changed_ms)
            if decider and not alarm:
                decider.weigh()
        if decider and alarm:
            decider.alarm(alarm)

    def _note_gaps(self, step: Step) -> None:
        """Every way in which someone else could sit down unseen."""
        decider = self._decider
        if step.gap_ms >= LONG_GAP_MS:
            self._sittings.end(step.start_ms)
            if decider:
                decider.forget(step.start_ms)
        elif step.gap_ms >= GAP_MS:
            self._sittings.note_gap(step)
            if decider:
                decider.note_gap(step.start_ms, step.gap_ms, Reason.AFTER_GAP)
        elif decider and self._idle_ms >= LAPSE_MS:
            decider.note_gap(self._window.end_ms, self._idle_ms, Reason.NO_MOVEMENT)
        elif decider and all(self._gates[eye].is_patchy for eye in self.eyes):
            decider.note_gap(self._window.end_ms, LAPSE_MS, Reason.POOR_SIGNAL)

    def _due(self, tables: dict[Eye, Tables], hurry: bool) -> dict[Eye, Tables]:
        """Two steps cost no more to weigh than one, so a settled stream is weighed in pairs."""
        waiting, self._waiting = self._waiting, {}
        if waiting.keys() == tables.keys():
            return {
                eye: {
                    name: np.concatenate([waiting[eye][name], rows]) for name, rows in own.items()
                }
                for eye, own in tables.items()
            }
        if hurry:
            return tables
        self._waiting = tables
        return {}

    def _signal(self, step: Step, quality: Quality, gate: QualityGate) -> Signal:
        rate_hz = self._stream.rate_hz
        noisy = (quality.noise_deg or 0.0) > noise_limit_deg(rate_hz) / 2
        return Signal(
            has_samples=step.samples > 0,
            is_supported=supports_rate(rate_hz),
            is_padded=gate.is_padded,
            is_blind=step.blind_ms >= GAP_MS,
            is_idle=self._idle_ms >= LAPSE_MS,
            is_poor=noisy or gate.is_poor or quality.valid_share < _MIN_VALID_SHARE,
        )

    def _quality(self, step: Step, tables: Tables) -> Quality:
        if step.samples:
            saccades = tables[EVENTS][:, KIND].tolist().count(SACCADE)
            self._recent.append((step.valid_share, step.noise_deg, saccades))
        if not self._recent:
            return Quality()
        shares, noises_deg, counts = zip(*self._recent, strict=True)
        measured = [each for each in noises_deg if not math.isnan(each)]
        return Quality(
            sum(shares) / len(shares),
            median(measured) if measured else None,
            sum(counts) / (len(counts) * STEP_MS / 1000),
        )


def by_step(encoded: Tables, rate_hz: float) -> Iterator[tuple[Step, Tables]]:
    """A whole recording's tables, in the portions in which a stream would have brought them."""
    ends_ms = encoded[STEPS][:, 0] + STEP_MS - 500.0 / rate_hz
    portions = {
        name: np.split(rows, rows[:, 0].searchsorted(ends_ms))
        for name, rows in encoded.items()
        if name != STEPS
    }
    for index, row in enumerate(encoded[STEPS].tolist()):
        yield Step(*row), {name: parts[index] for name, parts in portions.items()}
