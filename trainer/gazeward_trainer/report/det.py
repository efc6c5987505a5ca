"""Detection error trade-off (DET) curves: both error rates, on the normal deviate scale."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr, ndtri

from gazeward_trainer.evaluation.model.windows import WindowResult
from gazeward_trainer.evaluation.statistics import Curves
from gazeward_trainer.report import plots
from gazeward_trainer.report.plots import Plot

_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
_EDGE = 1e-6  # a rate of 0 or 1 lies at infinity
_CAPTION = "Lower is better, and a curve crosses the diagonal at its EER."


def of_splits(curves: Mapping[str, Curves]) -> Plot:
    figure, (axes,) = plots.panels(1, height_in=3.8)
    for label, curve in curves.items():
        people = len(curve.cmc)
        plots.draw_rates(axes, curve.far, 1 - np.array(curve.tpr), people * (people - 1), label)
    _label(axes)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return plots.finished(f"DET curves, averaged over the splits. {_CAPTION}", figure)


def of_windows(results: Sequence[WindowResult]) -> Plot:
    """Of one setting: a panel for each length of window, with a curve for each matcher."""
    lengths_s = [length.seconds for length in results[0].lengths]
    figure, row = plots.panels(len(lengths_s), shared=True)
    for result in results:
        pairs = result.people * (result.gallery - 1)
        for axes, length in zip(row, result.lengths, strict=True):
            label = result.matcher.replace("$", r"\$")
            plots.draw_rates(axes, length.far, 1 - np.array(length.tpr), pairs, label)
    for axes, seconds in zip(row, lengths_s, strict=True):
        _label(axes)
        axes.set_title(f"{seconds:g} s", size=10)
        axes.label_outer()
    row[-1].legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return plots.finished(f"DET curves for each length of window. {_CAPTION}", figure)


def _label(axes: Axes) -> None:
    scale = (lambda rate: ndtri(np.clip(rate, _EDGE, 1 - _EDGE)), ndtr)
    limits, labels = (_TICKS[0], 0.9), [f"{100 * tick:g}" for tick in _TICKS]
    axes.set_xscale("function", functions=scale)
    axes.set_yscale("function", functions=scale)
    axes.plot(limits, limits, color="0.8", linewidth=0.8, zorder=1)
    axes.set_xticks(_TICKS, labels)
    axes.set_yticks(_TICKS, labels)
    axes.set(xlim=limits, ylim=limits, xlabel="False accepts %", ylabel="False rejects %")
    axes.set_box_aspect(1)
