"""The rows of each group near a design point, as `ancova` compares them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group, Mask, RegressionData, Rows
from robreg_core.errors import InputError
from robreg_core.estimators import Estimator
from robreg_core.regression._design_points import COMPARABLE, neighbourhood_scales

# A local line's bias from curvature goes as the squared radius, and its standard error as
# 1 / sqrt(n radius). Under any power beyond 1/5, the first vanishes beside the second.
_SHRINKAGE = 1 / 4
_ROWS_AT_FULL_SPAN = 40


class Neighbours(NamedTuple):
    """`widening` is the factor by which an estimated slope adds to their mean's standard error."""

    y: Floats
    rows: Rows
    widening: float = 1.0


class Neighbourhoods(NamedTuple):
    """Each group's are within its `radii` of the point, and no further than `least` if that is
    enough. With a `slope` estimator, their outcomes are moved to the point along a local line."""

    groups: Sequence[Group]
    radii: Sequence[float]
    least: float = math.inf
    slope: Estimator | None = None

    def at(self, point: float) -> list[Neighbours]:
        distances = [np.abs(group.x[:, 0] - point) for group in self.groups]
        radius = max(self.least, *map(_enough, distances))
        return [
            self._neighbours(group, distance <= min(radius, most), point)
            for group, distance, most in zip(self.groups, distances, self.radii, strict=True)
        ]

    def _neighbours(self, group: Group, near: Mask, point: float) -> Neighbours:
        offsets, y, rows = group.x[near] - point, group.y[near], group.rows[near]
        if self.slope is None or y.size < 3 or not offsets.any():
            return Neighbours(y, rows)
        if np.ptp(offsets) == 0:
            raise InputError(
                f"the neighbours of {point:g} in group {group.label!r} all have one other value of "
                "the covariate, so that no line leads to the point; change at or raise span"
            )
        slope = _core.fit(self.slope.to_core(), offsets, y).coef[1]
        scaled = offsets / np.abs(offsets).max()
        # The variance of a line at the point, over that of a mean, with the slope's lost row.
        variance = (1 + scaled.mean() ** 2 / scaled.var()) * (y.size - 1) / (y.size - 2)
        return Neighbours(y - slope * offsets[:, 0], rows, math.sqrt(variance))


def _enough(distances: Floats) -> float:
    """The radius that holds `COMPARABLE` rows, or all."""
    place = min(COMPARABLE, distances.size) - 1
    return float(np.partition(distances, place)[place])


def plain_neighbourhoods(data: RegressionData, span: float) -> Neighbourhoods:
    return Neighbourhoods(data.groups, [span * scale for scale in neighbourhood_scales(data)])


def local_lines(data: RegressionData, span: float | None, slope: Estimator) -> Neighbourhoods:
    """The groups share one radius, so that a curve bends both their lines alike."""
    scales = neighbourhood_scales(data)
    widest = (span or 1.0) * max(scales)
    if span is None:
        rows = min(len(group.y) for group in data.groups)
        span = min(1.0, (_ROWS_AT_FULL_SPAN / rows) ** _SHRINKAGE)
    return Neighbourhoods(data.groups, [widest] * len(scales), span * min(scales), slope)
