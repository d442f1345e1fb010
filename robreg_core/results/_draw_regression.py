"""Draws fits, comparisons and residuals, along the caller's own variables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core import _core
from robreg_core._inference import Band
from robreg_core._input import Floats, Group, Mask, Points
from robreg_core.errors import InputError
from robreg_core.results._figures import Curves, Differences, Lines, LocalMeans, Residuals
from robreg_core.results._findings import Findings
from robreg_core.results._plotting import (
    MARKED,
    REFERENCE,
    Legend,
    add_legend,
    draw_limits,
    group_style,
    interval_caption,
    label_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RINGED: dict[str, Any] = {"color": "black", "marker": "o", "mfc": "none", "ms": 11, "ls": "none"}
OUTLIER_SCALES = 2.5
_AREA_RANGE = (0.1, 12)
_CURVE_STEPS = 200
_TREND_ROWS = 2000
_TREND_SPAN = 2 / 3


def even_steps(group: Group) -> Floats:
    """A column of values across the range of the group's one variable."""
    return np.linspace(group.variables.min(), group.variables.max(), _CURVE_STEPS)[:, None]


def own_rows(group: Group) -> Points:
    """The points for a curve whose formula cannot be evaluated between the rows."""
    _, distinct = np.unique(group.variables, return_index=True)
    return Points(group.x[distinct], group.variables[distinct])


def draw_points(ax: Axes, x: Floats, y: Floats, index: int, weights: Floats | None) -> Any:
    """The points of the group with this index, with areas that follow any weights."""
    style = group_style(index).points
    if weights is None:
        return ax.plot(x, y, **style)[0]
    areas = (weights / np.median(weights)).clip(*_AREA_RANGE) * style["ms"] ** 2
    return ax.scatter(
        x, y, areas, style["mfc"], marker=style["marker"], edgecolors=style["color"], alpha=0.75
    )


def ring_outliers(ax: Axes, x: Floats, y: Floats, outliers: Mask) -> Legend:
    if not outliers.any():
        return []
    return [(ax.plot(x[outliers], y[outliers], **_RINGED)[0], "outlying residual")]


def add_named_keys(ax: Axes, legend: Legend) -> None:
    """A legend with one key for each label that is not empty."""
    if entries := {label: artist for artist, label in legend if label}:
        add_legend(ax, [(artist, label) for label, artist in entries.items()])


def draw_groups(
    groups: Sequence[Group],
    curves: Sequence[tuple[Floats, Floats]],
    outliers: Sequence[Mask],
    dropped: Sequence[Group],
    ax: Axes,
) -> None:
    """Each group's points and curve, with outliers ringed and dropped rows crossed out."""
    legend: Legend = []
    marks: Legend = []
    for index, (group, curve) in enumerate(zip(groups, curves, strict=True)):
        style, x = group_style(index), group.variables[:, 0]
        points = draw_points(ax, x, group.y, index, group.weights)
        (line,) = ax.plot(*curve, **style.line, zorder=3)
        legend.append(((line, points), group.label))
        if outliers:
            marks += ring_outliers(ax, x, group.y, outliers[index])
    for index, group in enumerate(dropped):
        if group.y.size:
            ax.plot(group.variables[:, 0], group.y, **group_style(index).points)
            (crosses,) = ax.plot(group.variables[:, 0], group.y, **MARKED)
            marks.append((crosses, "dropped leverage point"))
    add_named_keys(ax, legend + marks)


def _local_mean(model: LocalMeans, index: int, point: float) -> float:
    try:
        near = model.neighbourhoods.at(point)[index]
        return float(_core.summarize("trimmed_mean", near.y, (model.trim,))[0])
    except InputError:  # No row is near the point, or no line leads to it.
        return np.nan


def _heights(model: Lines | LocalMeans, index: int, x: Floats) -> Floats:
    if isinstance(model, Lines):
        coef = model.coefs[index]
        return x @ coef if coef.size == x.shape[1] else x @ coef[1:] + float(coef[0])
    return np.array([_local_mean(model, index, point) for point in x[:, 0].tolist()])


def draw_curves(figure: Curves, result: Findings | None, ax: Axes) -> None:
    model = figure.model
    grids = figure.grids or [Points(steps, steps) for steps in map(even_steps, figure.groups)]
    curves = [
        (grid.variables[:, 0], _heights(model, index, grid.x)) for index, grid in enumerate(grids)
    ]
    outliers = model.outliers if isinstance(model, Lines) else ()
    draw_groups(figure.groups, curves, outliers, figure.dropped, ax)
    label_axes(ax, figure.variable, figure.response)
    if result is not None and figure.fitted_values:
        _mark_fitted_values(result, ax)
    elif result is not None and result.at is not None:
        for point in result.at:
            ax.axvline(point, **REFERENCE, ls=":")


def _mark_fitted_values(result: Findings, ax: Axes) -> None:
    assert result.at is not None
    assert result.estimate is not None
    style = group_style(1)
    limits = np.array([result.ci_low, result.ci_high]).clip(
        min(*ax.get_ylim(), *result.estimate) - np.ptp(ax.get_ylim()),
        max(*ax.get_ylim(), *result.estimate) + np.ptp(ax.get_ylim()),
    )
    ax.vlines(result.at, *limits, color=style.color, lw=2.5, zorder=4)
    ax.plot(result.at, result.estimate, **style.points, zorder=5)
    ax.set_title(f"Fitted values with {interval_caption(result)}", fontsize="medium")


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
        caption if result.adjust == "none" else f"Simultaneous {caption}",
    )


def _draw_band(band: Band, regions: Sequence[tuple[float, float]], ax: Axes) -> None:
    style, (x, difference, low, high) = group_style(0), band.limits()
    (line,) = ax.plot(x, difference, color=style.color, lw=1.2)
    # The open side of a one-sided band ends at the line.
    low, high = (np.where(np.isinf(limit), difference, limit) for limit in (low, high))
    area = ax.fill_between(x, low, high, color=style.color, alpha=0.15, lw=0)
    legend: Legend = [((area, line), "band for all points at once")]
    for ends in regions:
        (bar,) = ax.plot(ends, [band.null] * 2, color=group_style(1).color, lw=4)
        legend.append((bar, f"it excludes {band.null:g}"))
    add_named_keys(ax, legend)


def draw_residuals(figure: Residuals, _: Findings | None, ax: Axes) -> None:
    variable, x, residuals, scale, outliers, trend, weights = figure
    ax.axhline(0, **REFERENCE)
    for sign in (-1, 1):
        band = ax.axhline(sign * OUTLIER_SCALES * scale, **REFERENCE, ls="--")
    draw_points(ax, x, residuals, 0, weights)
    legend = [(band, f"{OUTLIER_SCALES} scales"), *ring_outliers(ax, x, residuals, outliers)]
    if trend and np.ptp(x) > 0:
        stride = 1 + x.size // _TREND_ROWS
        order = x.argsort()[::stride]
        smoothed = _core.lowess(x[order, None], residuals[order], _TREND_SPAN)
        legend.append((ax.plot(x[order], smoothed, **group_style(1).line)[0], "lowess"))
    add_named_keys(ax, legend)
    label_axes(ax, variable, "residual")
