"""Draws series with their trends, and the slopes of many."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core._input import DAYS, Floats
from robreg_core.errors import InputError
from robreg_core.results._figures import Histogram, TrendLines
from robreg_core.results._findings import Findings
from robreg_core.results._plotting import (
    REFERENCE,
    Legend,
    add_legend,
    group_style,
    label_axes,
    shade,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SERIES = 20
_MOST_MARKERS = 150
_BAND_STEPS = 100
_BINS = 60


def _band(times: Floats, values: Floats, seasons: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """Times, and at each the heights of the line and of its two limits.

    `slopes` are the estimate and its limits. A mean's error is the slope's times the spread of the
    times, and a median's is sqrt(pi / 2) of that.
    """
    centre = times.mean()
    residuals = values - slopes[0] * (times - centre)
    height = np.mean([np.median(residuals[seasons == season]) for season in np.unique(seasons)])
    grid = np.linspace(times.min(), times.max(), _BAND_STEPS)
    offsets = grid - centre
    margins = np.abs(slopes[1:] - slopes[0])
    margins[np.isinf(margins)] = margins.min()  # A one-sided limit is mirrored.
    # Before the centre, the steepest line is the lowest.
    reach = np.where(offsets < 0, margins[::-1, None], margins[:, None])
    widths = np.hypot(reach * offsets, margins.mean() * times.std() * math.sqrt(math.pi / 2))
    line = height + slopes[0] * offsets
    return grid, np.stack([line, line - widths[0], line + widths[1]])


def draw_trend_lines(figure: TrendLines, result: Findings, ax: Axes) -> None:
    if len(result) > _MOST_SERIES:
        raise InputError(f"{len(result)} series are too many to draw; pick some, as in result[:5]")
    assert result._law
    assert result._law.details is not None

    def along(times: Floats) -> Any:
        if not figure.origin:
            return times
        milliseconds = times * DAYS[figure.per] * 86_400_000
        return np.datetime64(figure.origin, "ms") + milliseconds.astype("timedelta64[ms]")

    slopes = np.array([result.estimate, result.ci_low, result.ci_high])
    legend: Legend = []
    bands = []
    for row, label in enumerate(result.labels):
        details, style = result._law.details[..., row], group_style(row)
        details = details[:, ~np.isnan(details[0])]
        values, times, *labels = details[:, details[1].argsort(kind="stable")]
        keys = ax.plot(along(times), values, **style.points, alpha=0.7)
        keys[0].set_markersize(4 if len(times) <= _MOST_MARKERS else 2)
        if not np.isnan(slopes[0, row]):
            seasons = labels[0] if labels else np.zeros(len(times))
            grid, heights = _band(times, values, seasons, slopes[:, row])
            keys += ax.plot(along(grid), heights[0], **style.line, zorder=3)
            bands.append((along(grid), heights[1:], style.color))
        legend.append((tuple(keys), label))
    for band_of_row in bands:
        shade(ax, *band_of_row)
    if len(result) > 1:
        add_legend(ax, legend)
    unit = f" ({figure.per}s)" if figure.per and not figure.origin else ""
    assert result.confidence_level is not None
    level = result.confidence_level
    band = f"{100 * (level if result.alternative == 'two-sided' else abs(2 * level - 1)):.10g}%"
    series = f"{result.labels[0]}: " * (len(result) == 1 and result.labels[0] != figure.response)
    title = f"{series}Sen's line, with an approximate {band} band"
    label_axes(ax, figure.time + unit, figure.response, title)


def draw_histogram(_: Histogram, result: Findings, ax: Axes) -> None:
    assert result.estimate is not None
    assert result.pvalue_adjusted is not None
    assert result.confidence_level is not None
    alpha = 1 - result.confidence_level
    found = result.pvalue_adjusted <= alpha
    parts = [result.estimate[found], result.estimate[~found & ~np.isnan(result.estimate)]]
    labels = [f"adjusted p \u2264 {alpha:.3g}", "others"]
    ax.hist(parts, _BINS, stacked=True, color=[group_style(0).color, "0.75"], label=labels)
    if np.ndim(result.null) == 0:
        ax.axvline(float(result.null), **REFERENCE)
    ax.legend()
    label_axes(ax, result.estimand, "series", result.method)
