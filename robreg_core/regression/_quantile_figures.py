"""The figures of regressions at several quantiles."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from robreg_core._input import Floats, RegressionData
from robreg_core.errors import InputError
from robreg_core.results._draw_points import Cloud, draw_points
from robreg_core.results._plotting import (
    REFERENCE,
    add_legend,
    group_style,
    label_axes,
    new_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANEL_INCHES = (3.2, 2.6)
_MOST_MARKERS = 20
_MOST_KEYS = 9
_LINE_POINTS = 200


def _panels(ax: Axes | None, count: int) -> list[Axes]:
    """`ax` becomes the first, and the others share its place."""
    is_new, ax = ax is None, new_axes(ax)
    if count == 1:
        return [ax]
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    place, figure = ax.get_subplotspec(), ax.get_figure()
    if place is None or figure is None:
        raise InputError("ax is not a subplot and cannot be divided; choose one panel with names=")
    if is_new:
        figure.figure.set_size_inches(_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows)
    grid = place.subgridspec(rows, columns)
    ax.set_subplotspec(grid[0])
    return [ax, *(figure.add_subplot(grid[j]) for j in range(1, count))]


def draw_coefficients(
    data: RegressionData,
    q: Floats,
    columns: Mapping[str, int],
    table: Floats,
    confidence_level: float,
    ax: Axes | None,
) -> Axes:
    """`columns` has the place of each coefficient to draw, and `table` the estimates and limits."""
    order, style = q.argsort(), group_style(0)
    panels = _panels(ax, len(columns))
    for panel, (name, column) in zip(panels, columns.items(), strict=True):
        estimate, low, high = table[:, order, column]
        marker = "o" if len(q) <= _MOST_MARKERS else None
        panel.plot(q[order], estimate, **style.line, marker=marker, ms=4)
        # The edge shows the interval of a single quantile.
        panel.fill_between(q[order], low, high, color=style.color, alpha=0.2, lw=2 * (len(q) == 1))
        if column > 0 or not data.predictors.intercept:
            panel.axhline(0, **REFERENCE)
        panel.set_xlim(0, 1)
        level = f"{100 * confidence_level:.10g}% limits"
        label_axes(panel, f"Quantile of {data.response}", f"Estimate, {level}", name)
    return panels[0]


def draw_lines(
    data: RegressionData, q: Floats, predict: Callable[[Floats], Floats], ax: Axes
) -> Axes:
    from matplotlib import colormaps

    (group,) = data.groups
    x = group.variables[:, 0]
    drawn = draw_points(ax, Cloud(x, group.y, group.weights), color="0.7", mfc="0.7")
    order = x.argsort()
    grid = np.linspace(x.min(), x.max(), _LINE_POINTS)
    rows = order[np.searchsorted(x[order], grid).clip(max=len(x) - 1)]
    values = predict(group.x[rows])
    keys = [
        (ax.plot(x[rows], values[:, j], color=colormaps["viridis"](0.9 * q[j]))[0], f"{q[j]:g}")
        for j in q.argsort()[::-1]
    ]
    some = keys[:: math.ceil(len(keys) / _MOST_KEYS)]
    add_legend(ax, some + drawn.keys, "quantile", beside=True)
    label_axes(ax, data.predictors.variables[0], data.response, "Regression by quantile")
    return ax
