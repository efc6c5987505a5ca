"""What the Rigas paper's Figures 1 to 3 show: a few people's horizontal saccades."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gazeward_agent.signal import columns as c
from gazeward_agent.signal.equations import acceleration, step_samples, velocity
from gazeward_agent.signal.ivt import RIGAS
from gazeward_agent.signal.tables import Floats, Rows
from gazeward_agent.signal.trace import Trace, trace_of
from gazeward_bridge.settings import BridgeSettings
from gazeward_trainer.datasets import Entry
from gazeward_trainer.datasets.workers import Arrays
from gazeward_trainer.fitting.cemb import fit_main_sequence

_PEOPLE, _PROFILES, _LEAST_SACCADES = 4, 4, 20
_MARGIN_MS = 16.0
# The two sizes of saccade whose profiles are shown, as percentiles of the amplitudes.
_SIZES = (95, 40)


@dataclass(frozen=True, eq=False)
class Saccades:
    """One person's saccades, ready to plot."""

    amplitude_deg: Floats
    peak_deg_s: Floats
    fit: tuple[float, float]  # a and b of Eq. 3
    profiles: dict[float, list[tuple[Floats, Floats]]]  # by amplitude: ms since onset, and deg/s²


def example_saccades(
    entries: Sequence[Entry], events: Mapping[Entry, Arrays], settings: BridgeSettings
) -> list[Saccades]:
    """The saccades of the first few people who made enough."""
    tables = {e: events[e]["cemb"][events[e]["cemb"][:, c.KIND] == c.SACCADE] for e in entries}
    chosen = [
        e for e in entries if np.count_nonzero(tables[e][:, c.AMPLITUDE_X]) >= _LEAST_SACCADES
    ][:_PEOPLE]
    examples = []
    for entry in chosen:
        everyone = np.abs(np.concatenate([tables[e][:, c.AMPLITUDE_X] for e in chosen]))
        rows, trace = tables[entry], trace_of(entry.load(settings))
        amplitudes, peaks = np.abs(rows[:, c.AMPLITUDE_X]), rows[:, c.PEAK_VELOCITY_X]
        profiles = {
            size: [_profile(trace, rows[i]) for i in np.argsort(abs(amplitudes - size))[:_PROFILES]]
            for size in np.percentile(everyone, _SIZES).tolist()
        }
        examples.append(Saccades(amplitudes, peaks, fit_main_sequence(amplitudes, peaks), profiles))
    return examples


def _profile(trace: Trace, saccade: Rows) -> tuple[Floats, Floats]:
    """Acceleration in the saccade's own direction."""
    first = step_samples(RIGAS.velocity_step_ms, trace.rate_hz)
    second = step_samples(RIGAS.acceleration_step_ms, trace.rate_hz)
    start_ms, period_s, reach = saccade[c.START_MS], 1 / trace.rate_hz, first + second
    span_ms = start_ms - _MARGIN_MS, start_ms + saccade[c.DURATION_MS] + _MARGIN_MS
    start, stop = np.searchsorted(trace.time_ms, span_ms)
    around = trace[max(start - reach, 0) : stop + reach]
    deg_s2 = acceleration(velocity(around.x_deg, first, period_s), second, period_s)
    return around.time_ms[reach:-reach] - start_ms, deg_s2 * np.sign(saccade[c.AMPLITUDE_X])
