"""The one way from a figure's data to Matplotlib."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core.results import _draw_regression, _draw_samples, _draw_trends, _figures
from robreg_core.results._findings import Findings
from robreg_core.results._plotting import (
    REFERENCE,
    draw_limits,
    group_style,
    interval_caption,
    label_axes,
    plain,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A logarithmic axis has no place for 0.
_SMALLEST_PVALUE = 1e-300


def _draw_intervals(figure: _figures.Intervals, result: Findings, ax: Axes) -> None:
    positions = np.arange(len(result), dtype=np.float64)
    if result.estimate is not None:
        draw_limits(ax, positions, result, horizontal=True, marks_null=figure.marks_null)
        axis = ", with ".join(
            filter(None, [result.estimand or "Estimate", interval_caption(result)])
        )
    else:
        assert result.pvalue is not None
        pvalues = np.maximum(result.pvalue, _SMALLEST_PVALUE)
        ax.plot(pvalues, positions, **group_style(0).estimates)
        ax.axvline(0.05, **REFERENCE)
        ax.set_xscale("log")
        ax.set_xlim(min(pvalues.min() / 3, 0.01), 1.2)
        axis = "p-value (the line is at 0.05)"
    ax.set_yticks(positions, [plain(label) for label in result.labels])
    ax.set_ylim(len(result) - 0.5, -0.5)
    label_axes(ax, x=axis, title=result.method)


_DRAWERS: dict[type, Callable[[Any, Findings, Axes], None]] = {
    _figures.Intervals: _draw_intervals,
    _figures.Distributions: _draw_samples.draw_distributions,
    _figures.QuantileDifferences: _draw_samples.draw_quantile_differences,
    _figures.CellMeans: _draw_samples.draw_cells,
    _figures.Scatter: _draw_samples.draw_scatter,
    _figures.Scatters: _draw_samples.draw_scatters,
    _figures.HeatMap: _draw_samples.draw_heat_map,
    _figures.Curves: _draw_regression.draw_curves,
    _figures.Differences: _draw_regression.draw_differences,
    _figures.Residuals: _draw_regression.draw_residuals,
    _figures.TrendLines: _draw_trends.draw_trend_lines,
    _figures.Histogram: _draw_trends.draw_histogram,
}


def draw(figure: _figures.Figure, result: Findings, ax: Axes) -> None:
    _DRAWERS[type(figure)](figure, result, ax)
