"""Draws fits, comparisons and residuals, along the caller's own variables."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference import COMPARABLE, Band, critical_value, trimmed_group
from robreg_core._input import Floats, Group, Mask, Points
from robreg_core.errors import InputError
from robreg_core.results._draw_points import (
    Cloud,
    cross_out,
    draw_points,
    label_points,
    name_remotest,
    ring,
)
from robreg_core.results._figures import Curves, Differences, Lines, LocalMeans, Named, Residuals
from robreg_core.results._findings import Findings
from robreg_core.results._plotting import (
    REFERENCE,
    Legend,
    add_legend,
    draw_limits,
    group_style,
    interval_caption,
    label_axes,
    percent,
    set_title,
    shade,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OUTLIER_SCALES = 2.5
# More bands than this hide one another.
_MOST_BANDS = 4
_CURVE_STEPS = 200
_TREND_ROWS = 2000
_TREND_SPAN = 2 / 3


class Trace(NamedTuple):
    """A group's curve, with the two rows of its band's `limits`, and its outliers."""

    x: Floats
    y: Floats
    limits: Floats | None = None
    outliers: Mask | None = None
    named: Named = ()


def even_steps(group: Group) -> Floats:
    """A column of values across the range of the group's one variable."""
    return np.linspace(group.variables.min(), group.variables.max(), _CURVE_STEPS)[:, None]


def own_rows(group: Group) -> Points:
    """The points for a curve whose formula cannot be evaluated between the rows."""
    _, distinct = np.unique(group.variables, return_index=True)
    return Points(group.x[distinct], group.variables[distinct])


def draw_groups(
    groups: Sequence[Group],
    traces: Sequence[Trace],
    dropped: Sequence[Group],
    band: str,
    ax: Axes,
    title: str | None = None,
) -> None:
    """Points, curves and bands, with outliers ringed and dropped rows crossed out.

    `band` says what the bands are, and `title` heads the legend.
    """
    from matplotlib.patheffects import withStroke

    drawn = draw_points(ax, *(Cloud(g.variables[:, 0], g.y, g.weights) for g in groups))
    legend: Legend = []
    marks: Legend = []
    labelled = []
    for index, (group, trace) in enumerate(zip(groups, traces, strict=True)):
        x = group.variables[:, 0] + drawn.shifts[index]
        (line,) = ax.plot(trace.x, trace.y, **group_style(index).line, zorder=3)
        line.set_path_effects([withStroke(linewidth=3, foreground="white")])
        legend.append(((line, drawn.artists[index]), group.label))
        if trace.outliers is not None:
            marks += ring(ax, x[trace.outliers], group.y[trace.outliers], drawn.width)
        labelled.append((x, group.y, trace.named))
    for index, group in enumerate(dropped):
        if group.y.size:
            ax.plot(group.variables[:, 0], group.y, **group_style(index).points)
            crosses = cross_out(ax, group.variables[:, 0], group.y, drawn.width)
            marks.append((crosses, "dropped leverage point"))
    for index, trace in enumerate(traces if len(traces) <= _MOST_BANDS else ()):
        if trace.limits is not None and np.isfinite(trace.limits).any():
            marks.append((shade(ax, trace.x, trace.limits, group_style(index).color), band))
    once = {label: (artist, label) for artist, label in marks}
    add_legend(ax, [*legend, *once.values(), *drawn.keys], title)
    label_points(ax, *labelled)


def _local_means(model: LocalMeans, index: int, grid: Points, alpha: float) -> Trace:
    """A band needs as many neighbours as a comparison does."""
    means, margins = np.full((2, len(grid.x)), np.nan)
    for i, point in enumerate(grid.x[:, 0].tolist()):
        with contextlib.suppress(InputError):  # No row is near the point, or no line leads to it.
            near = model.neighbourhoods.at(point)[index]
            means[i] = _core.summarize("trimmed_mean", near.y, (model.trim,))[0]
            if near.y.size >= COMPARABLE:
                own = trimmed_group(near.y, model.trim, "the neighbours", tie_correction=True)
                critical = critical_value(own.kept - 1, alpha, "two-sided")
                margins[i] = critical * own.se * near.widening * near.alone
    return Trace(grid.variables[:, 0], means, means + np.outer([-1, 1], margins))


def _line(model: Lines, index: int, group: Group, grid: Points, alpha: float) -> Trace:
    coef, outliers = model.coefs[index], model.outliers[index]
    design = group.design(grid.x)
    heights, limits = design @ coef, None
    if model.root is not None:
        se = np.hypot.reduce(design @ model.root[index * group.k :][: group.k], axis=1)
        df = group.n - group.k if group.n_clusters is None else group.n_clusters - 1
        limits = heights + np.outer([-1, 1], se * critical_value(df, alpha, "two-sided"))
    if model.named is None:
        named = name_remotest(group.scaled(group.y - group.design() @ coef), outliers, group.rows)
    else:
        named = model.named[index]
    return Trace(grid.variables[:, 0], heights, limits, outliers, named)


def curve_points(figure: Curves) -> Sequence[Points]:
    return figure.grids or [Points(steps, steps) for steps in map(even_steps, figure.groups)]


def traces_of(figure: Curves, level: float) -> list[Trace]:
    model, alpha = figure.model, 1 - level
    return [
        _line(model, index, group, grid, alpha)
        if isinstance(model, Lines)
        else _local_means(model, index, grid, alpha)
        for index, (group, grid) in enumerate(zip(figure.groups, curve_points(figure), strict=True))
    ]


def draw_curves(figure: Curves, result: Findings, ax: Axes) -> None:
    level = result.confidence_level or 0.95
    band = f"approx. pointwise {percent(level)} band"
    traces = traces_of(figure, level)
    draw_groups(figure.groups, traces, figure.dropped, band, ax, figure.group_column or None)
    label_axes(ax, figure.variable, figure.response)
    if figure.fitted_values:
        _mark_fitted_values(result, ax)
    elif result.at is not None:
        for point in result.at:
            ax.axvline(point, **REFERENCE, ls=":")


def _mark_fitted_values(result: Findings, ax: Axes) -> None:
    assert result.at is not None
    assert result.estimate is not None
    style = group_style(1)
    limits = np.array([result.ci_low, result.ci_high])
    view = [*ax.get_ylim(), *result.estimate, *limits[np.isfinite(limits)]]
    ends = limits.clip(min(view), max(view))
    ax.vlines(result.at, *ends, color=style.color, lw=2.5, zorder=4)
    for open_end, end, arrow in zip(np.isinf(limits), ends, "v^", strict=True):
        if open_end.any():
            ax.plot(result.at[open_end], end[open_end], arrow, color=style.color)
    ax.plot(result.at, result.estimate, **style.points, zorder=5)
    set_title(ax, f"Fitted values with {interval_caption(result)}")


def draw_differences(figure: Differences, result: Findings, ax: Axes) -> None:
    assert result.at is not None
    assert result.estimate is not None
    if result.regions is not None and result._band is not None:
        _draw_band(result._band, result.regions, ax)
    else:
        order = result.at.argsort()
        ax.plot(
            result.at[order], result.estimate[order], color=group_style(0).color, lw=0.9, ls="--"
        )
    draw_limits(ax, result.at, result)
    caption = interval_caption(result)
    label_axes(
        ax,
        figure.variable,
        f"{figure.response}: {result.estimand}",
        caption.capitalize(),
    )


def _draw_band(band: Band, regions: Sequence[tuple[float, float]], ax: Axes) -> None:
    style, (x, difference, low, high) = group_style(0), band.limits()
    (line,) = ax.plot(x, difference, color=style.color, lw=1.2)
    # The open side of a one-sided band ends at the line.
    low, high = (np.where(np.isinf(limit), difference, limit) for limit in (low, high))
    area = ax.fill_between(x, low, high, color=style.color, alpha=0.15, lw=0)
    legend: Legend = [((area, line), "band for all points at once")]
    bars = [ax.plot(ends, [band.null] * 2, color=group_style(1).color, lw=4)[0] for ends in regions]
    add_legend(ax, legend + [(bar, f"it excludes {band.null:g}") for bar in bars[:1]])


def draw_residuals(figure: Residuals, _: Findings | None, ax: Axes) -> None:
    variable, x, residuals, scale, outliers, trend, weights, named = figure
    ax.axhline(0, **REFERENCE)
    for sign in (-1, 1):
        band = ax.axhline(sign * OUTLIER_SCALES * scale, **REFERENCE, ls="--")
    drawn = draw_points(ax, Cloud(x, residuals, weights))
    rings = ring(ax, x[outliers], residuals[outliers], drawn.width)
    legend = [(band, f"{OUTLIER_SCALES} scales"), *rings]
    if trend and np.ptp(x) > 0:
        stride = 1 + x.size // _TREND_ROWS
        order = x.argsort()[::stride]
        smoothed = _core.lowess(x[order, None], residuals[order], _TREND_SPAN)
        legend.append((ax.plot(x[order], smoothed, **group_style(1).line)[0], "lowess"))
    add_legend(ax, legend + drawn.keys)
    label_points(ax, (x, residuals, named))
    label_axes(ax, variable, "residual")
