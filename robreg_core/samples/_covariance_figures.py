"""The figures of a robust covariance."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from robreg_core._input import Floats, Mask, Rows
from robreg_core.results._draw_points import Cloud, cross_out, draw_points
from robreg_core.results._plotting import Legend, add_legend, group_style, label_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The radius that holds 97.5% of a standard normal law in two dimensions.
_RADIUS = math.sqrt(-2 * math.log(0.025))
# From this distance on the axis is logarithmic, so that a gross outlier leaves the rest visible.
_FAR = 50


def _draw_rows(x: Floats | Rows, y: Floats, outliers: Mask, ax: Axes) -> Legend:
    drawn = draw_points(ax, Cloud(x[~outliers], y[~outliers]))
    crosses = cross_out(ax, x[outliers], y[outliers], drawn.width)
    return [
        (drawn.artists[0], "regular"),
        (crosses, "outliers" * bool(outliers.any())),
        *drawn.keys,
    ]


def draw_distances(rows: Rows, squared: Floats, outliers: Mask, ax: Axes) -> None:
    add_legend(ax, _draw_rows(rows, np.sqrt(squared), outliers, ax))
    if squared.max() > _FAR**2:
        ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(bottom=0)
    label_axes(ax, "Row", "Robust distance", "Distance of each row from the bulk")


def draw_ellipse(
    names: Sequence[str],
    values: Floats,
    outliers: Mask,
    location: Floats,
    scatter: Floats,
    ax: Axes,
) -> None:
    keys = _draw_rows(values[:, 0], values[:, 1], outliers, ax)
    angles = np.linspace(0, 2 * np.pi, 200)
    shapes = {"robust": (location, scatter), "classical": (values.mean(axis=0), np.cov(values.T))}
    for index, (label, (centre, matrix)) in enumerate(shapes.items()):
        sd = np.sqrt(matrix.diagonal())
        lag = np.arccos(np.clip(matrix[0, 1] / (sd.prod() or 1), -1, 1))
        curve = centre + _RADIUS * sd * np.cos(angles[:, None] + [0, lag])
        keys.append((ax.plot(*curve.T, **group_style(index).line)[0], label))
    add_legend(ax, keys)
    label_axes(ax, names[0], names[1], "Ellipses that hold 97.5% of a normal law")
