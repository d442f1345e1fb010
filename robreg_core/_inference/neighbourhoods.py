"""The rows of each group near a design point."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference.trimmed import kept_count
from robreg_core._input import Floats, Group, Mask, Rows
from robreg_core.errors import InputError
from robreg_core.estimators import Estimator

COMPARABLE = 12
"""The fewest neighbours in each group for which a comparison's level is known."""


class Neighbours(NamedTuple):
    """`widening` is the factor by which an estimated slope adds to their mean's standard error."""

    y: Floats
    rows: Rows
    widening: float = 1.0


class Neighbourhoods(NamedTuple):
    """Each group's are within its `radii` of the point, and no further than `least` if that is
    enough. With an `estimator`, their outcomes are moved to the point along its local line, which
    is fitted after Winsorizing the share `winsorized` in each tail."""

    groups: Sequence[Group]
    radii: Sequence[float]
    least: float = math.inf
    estimator: Estimator | None = None
    winsorized: float = 0.0

    def at(self, point: float) -> list[Neighbours]:
        distances = [np.abs(group.x[:, 0] - point) for group in self.groups]
        radius = max(self.least, *map(_enough, distances))
        return [
            self._neighbours(group, distance <= min(radius, most), point)
            for group, distance, most in zip(self.groups, distances, self.radii, strict=True)
        ]

    def _neighbours(self, group: Group, near: Mask, point: float) -> Neighbours:
        offsets, y, rows = group.x[near] - point, group.y[near], group.rows[near]
        if self.estimator is None or y.size < 3 or not offsets.any():
            return Neighbours(y, rows)
        if np.ptp(offsets) == 0:
            raise InputError(
                f"the neighbours of {point:g} in group {group.label!r} all have one other value of "
                "the covariate, so that no line leads to the point; change at or raise span"
            )
        slope = _core.fit(self.estimator.to_core(), offsets, _clipped(y, self.winsorized)).coef[1]
        scaled = offsets / np.abs(offsets).max()
        # The variance of a line at the point, over that of a mean, with the slope's lost row.
        variance = (1 + scaled.mean() ** 2 / scaled.var()) * (y.size - 1) / (y.size - 2)
        return Neighbours(y - slope * offsets[:, 0], rows, math.sqrt(variance))


def _clipped(y: Floats, trim: float) -> Floats:
    if trim == 0:
        return y
    ordered, cut = np.sort(y), (y.size - kept_count(y.size, trim)) // 2
    return y.clip(ordered[cut], ordered[-1 - cut])


def _enough(distances: Floats) -> float:
    """The radius that holds `COMPARABLE` rows, or all."""
    place = min(COMPARABLE, distances.size) - 1
    return float(np.partition(distances, place)[place])
