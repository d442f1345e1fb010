"""The one way from a figure's data to Matplotlib."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core._input import Floats, Mask
from robreg_core.results import _draw_regression, _draw_samples, _draw_trends, _figures
from robreg_core.results._findings import Findings
from robreg_core.results._plotting import (
    BESIDE,
    REFERENCE,
    draw_limits,
    group_style,
    interval_caption,
    label_axes,
    label_rows,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Smaller p-values would squeeze those near 0.05 into a corner.
_SMALLEST_PVALUE = 1e-8
_INTERCEPT = re.compile(r"(^|[:|,] )Intercept($|[:,] | \|)")
# An intercept is written out if drawing it would stretch the axis by more than this factor.
_MOST_STRETCH = 2


def _off_scale(result: Findings, table: Floats) -> Mask:
    """The intercepts, if they would flatten the other rows. `table` has estimates and limits."""
    intercepts = np.array([bool(_INTERCEPT.search(str(label))) for label in result.labels])
    whole, rest = (np.append(part[np.isfinite(part)], 0) for part in (table, table[:, ~intercepts]))
    return np.asarray(intercepts & (np.ptp(whole) > _MOST_STRETCH * np.ptp(rest) > 0))


def _draw_estimates(figure: _figures.Intervals, result: Findings, at: Floats, ax: Axes) -> str:
    columns = (result.estimate, result.ci_low, result.ci_high)
    table = np.array([column for column in columns if column is not None])
    hidden = _off_scale(result, table)
    draw_limits(ax, at, result, horizontal=True, marks_null=figure.marks_null, hidden=hidden)
    for place, (estimate, *limits) in zip(at[hidden], table.T[hidden], strict=True):
        text = f"off the scale: {estimate:.4g}"
        if limits and not np.isnan(limits[0]):
            text += f" ({limits[0]:.4g} to {limits[1]:.4g})".replace("inf", "\u221e")
        look: dict[str, Any] = {"ha": "center", "va": "center", "backgroundcolor": "white"}
        ax.text(0.5, place, text, transform=ax.get_yaxis_transform(), size="small", **look)
    return ", with ".join(filter(None, [result.estimand or "Estimate", interval_caption(result)]))


def _draw_pvalues(result: Findings, at: Floats, ax: Axes) -> str:
    assert result.pvalue is not None
    pvalues = np.maximum(result.pvalue, _SMALLEST_PVALUE)
    ax.plot(pvalues, at, **group_style(0).estimates)
    ax.axvline(0.05, **REFERENCE)
    ax.set_xscale("log")
    least = np.nanmin([*pvalues / 3, 0.01])
    ax.set_xlim(least, 1.2)
    for place in at[result.pvalue < _SMALLEST_PVALUE]:
        ax.annotate("or less", (_SMALLEST_PVALUE, place), **BESIDE)
    for place in at[np.isnan(pvalues)]:
        ax.annotate("no test", (least, place), **BESIDE, annotation_clip=False)
    return "p-value (the line is at 0.05)"


def _draw_intervals(figure: _figures.Intervals, result: Findings, ax: Axes) -> None:
    at = np.arange(len(result), dtype=np.float64)
    if result.estimate is None:
        axis = _draw_pvalues(result, at, ax)
    else:
        axis = _draw_estimates(figure, result, at, ax)
    label_rows(ax, result.labels.tolist())
    ax.set_ylim(len(result) - 0.5, -0.5)
    label_axes(ax, x=axis, title=_short_title(result.method))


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


def _short_title(method: str) -> str:
    """Up to the estimator, without the test's details. The caller's own names come before both."""
    parts = re.fullmatch(r"(.*(?::| by) [^,]*), [^:]*", method, re.DOTALL)
    return parts[1] if parts else method
