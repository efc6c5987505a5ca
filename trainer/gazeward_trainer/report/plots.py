"""The report's plots, each an SVG."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

from gazeward_agent.signal.equations import main_sequence
from gazeward_agent.signal.tables import Floats
from gazeward_trainer.evaluation.model.windows import WindowResult
from gazeward_trainer.evaluation.papers.holland import SCORE_GRID, HollandResult
from gazeward_trainer.evaluation.papers.rigas import FUSIONS, RigasResult
from gazeward_trainer.evaluation.papers.saccades import Saccades
from gazeward_trainer.evaluation.statistics import Curves
from gazeward_trainer.evaluation.tiers import TierResult
from gazeward_trainer.metrics import supports_far
from gazeward_trainer.report.tables import length_name

# Okabe and Ito's, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9")
_DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
_DET_CAPTION = "Lower is better, and a curve crosses the diagonal at its EER."
_EDGE = 1e-6  # on a DET curve's axes, a rate of 0 or 1 lies at infinity


class Plot(NamedTuple):
    caption: str
    svg: bytes


def rigas_bars(result: RigasResult) -> Plot:
    figure, row = _panels(2)
    for axes, name, label in zip(row, ("eer", "rank1"), ("EER %", "Rank-1 %"), strict=True):
        for i, fusion in enumerate(FUSIONS):
            spreads = [getattr(row[fusion], name) for row in result.accuracy.values()]
            heights = [100 * spread.mean for spread in spreads]
            margins = 100 * np.abs([np.subtract(each.ci95, each.mean) for each in spreads]).T
            places = np.arange(len(spreads)) + 0.2 * i - 0.3
            axes.bar(places, heights, 0.19, yerr=margins, label=fusion.upper())
        axes.set_xticks(range(len(result.accuracy)), list(result.accuracy))
        axes.set_ylabel(label)
        axes.grid(False, axis="x")
    _legend_beside(row[-1])
    return finished("Each case under each fusion, with the 95% interval of the mean.", figure)


def roc_and_cmc(curves: Mapping[str, Curves], caption: str) -> Plot:
    figure, (roc, cmc) = _panels(2)
    _draw_curves(roc, cmc, curves)
    return finished(caption, figure)


def main_sequences(people: Sequence[Saccades]) -> Plot:
    figure, row = _panels(len(people), shared=True)
    for letter, axes, person in zip("ABCD", row, people, strict=False):
        axes.plot(person.amplitude_deg, person.peak_deg_s, ".", markersize=3, alpha=0.6)
        grid_deg = np.linspace(0, person.amplitude_deg.max(), 50)
        axes.plot(grid_deg, main_sequence(grid_deg, *person.fit))
        axes.set_title(f"{letter}: a = {person.fit[0]:.0f}°/s, b = {person.fit[1]:.1f}°", size=10)
        axes.set_xlabel("Amplitude (°)")
    row[0].set_ylabel("Peak velocity (°/s)")
    return finished("The horizontal main sequence of a few people, with its fitted curve.", figure)


def acceleration_profiles(people: Sequence[Saccades]) -> Plot:
    figure, row = _panels(len(people), shared=True)
    for letter, axes, person in zip("ABCD", row, people, strict=False):
        for colour, (size_deg, profiles) in zip(_COLOURS, person.profiles.items(), strict=False):
            for i, (time_ms, deg_s2) in enumerate(profiles):
                label = None if i else f"near {size_deg:.0f}°"
                axes.plot(time_ms, deg_s2 / 1000, color=colour, linewidth=1, label=label)
        axes.set_title(letter, size=10)
        axes.set(xlabel="Time from onset (ms)", xlim=(-16, 100))
    row[0].set_ylabel("Acceleration (1000°/s²)")
    row[-1].legend(frameon=False)
    return finished(
        "The same people's horizontal acceleration in large and small saccades.", figure
    )


def holland_scores(result: HollandResult) -> Plot:
    figure, (density, roc, cmc) = _panels(3)
    density.plot(SCORE_GRID, result.genuine_density, label="genuine")
    density.plot(SCORE_GRID, result.impostor_density, label="impostor", linestyle=":")
    density.set(xlabel="Fused score", ylabel="Density")
    density.margins(y=0.25)
    density.set_ylim(0)
    density.legend(frameon=False, fontsize=8, ncols=2, loc="upper center")
    _draw_curves(roc, cmc, {"CEM-P": result.curves})
    return finished(
        "The fused score's distributions, ROC and CMC, averaged over the splits.", figure
    )


def window_curves(result: WindowResult) -> Plot:
    reliabilities = [length.reliability for length in result.lengths if length.reliability]
    figure, (errors, roc, *calibration) = _panels(3 if reliabilities else 2)
    lengths_s = [length.seconds or 0.0 for length in result.lengths]
    low, high = 100 * np.array([length.eer_ci95 for length in result.lengths]).T
    errors.plot(lengths_s, [100 * length.eer for length in result.lengths], "o-", color="0.2")
    errors.fill_between(lengths_s, low, high, color="0.2", alpha=0.15, linewidth=0)
    errors.set(xlabel="Window (s)", ylabel="EER %", ylim=(0, None))
    for length in result.lengths:
        pairs = result.people * (result.gallery - 1)
        _draw_rates(roc, length.far, 100 * np.array(length.tpr), pairs, length_name(length.seconds))
    _label_roc(roc)
    if not calibration:
        return finished(
            f"{result.matcher}: EER with its 95% interval over people, and the ROC.", figure
        )
    (reliability,) = calibration
    reliability.plot([0, 1], [0, 1], color="0.6", linestyle=":")
    for each in reliabilities:
        reliability.plot(each.claimed, each.observed, "o", alpha=0.8)
    reliability.set(xlabel="Confidence at even odds", ylabel="Share that was the owner")
    caption = (
        f"{result.matcher}: EER with its 95% interval over people; the ROC; and the reliability of"
        " confidence, which would lie on the diagonal if it were perfectly calibrated."
    )
    return finished(caption, figure)


def tier_curves(results: Sequence[TierResult]) -> Plot:
    """The ROC and CMC of each tier, for one matcher in one setting."""
    figure, row = _panels(4)
    for kind, (roc, cmc) in {"accuracy_deg": row[:2], "rate_hz": row[2:]}.items():
        _draw_curves(roc, cmc, {str(r.tier): r.curves for r in results if r.tier.kind == kind})
    return finished(f"{results[0].matcher}: ROC and CMC by spatial accuracy, then by rate.", figure)


def det_of_splits(curves: Mapping[str, Curves]) -> Plot:
    figure, (axes,) = _panels(1, height_in=3.8)
    for label, curve in curves.items():
        people = len(curve.cmc)
        _draw_rates(axes, curve.far, 1 - np.array(curve.tpr), people * (people - 1), label)
    _label_det(axes)
    _legend_beside(axes)
    return finished(f"DET curves, averaged over the splits. {_DET_CAPTION}", figure)


def det_of_windows(results: Sequence[WindowResult]) -> Plot:
    """One setting's DET curves: a panel for each length of window, with a curve a matcher."""
    lengths_s = [length.seconds for length in results[0].lengths]
    figure, row = _panels(len(lengths_s), shared=True)
    for result in results:
        pairs = result.people * (result.gallery - 1)
        for axes, length in zip(row, result.lengths, strict=True):
            label = result.matcher.replace("$", r"\$")
            _draw_rates(axes, length.far, 1 - np.array(length.tpr), pairs, label)
    for axes, seconds in zip(row, lengths_s, strict=True):
        _label_det(axes)
        axes.set_title(length_name(seconds), size=10)
        axes.label_outer()
    _legend_beside(row[-1])
    return finished(f"DET curves for each length of window. {_DET_CAPTION}", figure)


def _label_det(axes: Axes) -> None:
    """A detection error trade-off (DET) has both error rates on the normal deviate scale."""
    scale = (lambda rate: ndtri(np.clip(rate, _EDGE, 1 - _EDGE)), ndtr)
    limits, labels = (_DET_TICKS[0], 0.9), [f"{100 * tick:g}" for tick in _DET_TICKS]
    axes.set_xscale("function", functions=scale)
    axes.set_yscale("function", functions=scale)
    axes.plot(limits, limits, color="0.8", linewidth=0.8, zorder=1)
    axes.set_xticks(_DET_TICKS, labels)
    axes.set_yticks(_DET_TICKS, labels)
    axes.set(xlim=limits, ylim=limits, xlabel="False accepts %", ylabel="False rejects %")
    axes.set_box_aspect(1)


def _draw_curves(roc: Axes, cmc: Axes, curves: Mapping[str, Curves]) -> None:
    for label, curve in curves.items():
        people = len(curve.cmc)
        _draw_rates(roc, curve.far, 100 * np.array(curve.tpr), people * (people - 1), label)
        cmc.plot(1 + np.arange(people), 100 * np.array(curve.cmc))
    _label_roc(roc)
    cmc.set(xlabel="Rank", ylabel="Identified %", ylim=(0, 101))
    cmc.locator_params(axis="x", integer=True)


def _draw_rates(axes: Axes, far: Sequence[float], rates: Floats, pairs: int, label: str) -> None:
    """Draw it solid where the pairs would give 30 false accepts, and dotted down to one."""
    points = np.column_stack([far, rates])
    (solid,) = axes.plot(*points[[supports_far(pairs, each) for each in far]].T, label=label)
    axes.plot(*points[points[:, 0] * pairs >= 1].T, ":", color=solid.get_color())


def _label_roc(axes: Axes) -> None:
    axes.set(xscale="log", xlabel="False accepts %", ylabel="True accepts %", ylim=(0, 101))
    axes.set_xticks([0.001, 0.01, 0.1, 1], ["0.1", "1", "10", "100"])
    if labels := axes.get_legend_handles_labels()[1]:
        # Above the axes, since no corner is free of every curve.
        axes.legend(
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=3 if len(labels) > 4 else 4,
            frameon=False,
            fontsize=8,
            handlelength=1,
            columnspacing=0.8,
        )


def _legend_beside(axes: Axes) -> None:
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def _panels(count: int, shared: bool = False, height_in: float = 3.1) -> tuple[Figure, list[Axes]]:
    figure = Figure((11, height_in), layout="constrained")
    row = list(figure.subplots(1, count, sharex=shared, sharey=shared, squeeze=False)[0])
    for axes in row:
        axes.set_prop_cycle(color=_COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.92")
        axes.set_axisbelow(True)
    return figure, row


def finished(caption: str, figure: Figure) -> Plot:
    svg = io.BytesIO()
    # Without the date and random ids, the same figures give the same page.
    with matplotlib.rc_context({"svg.hashsalt": "gazeward"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Plot(caption, svg.getvalue())
