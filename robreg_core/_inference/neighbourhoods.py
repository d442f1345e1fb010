"""The rows of each group near a design point."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference.trimmed import winsorized
from robreg_core._input import Floats, Group, Rows
from robreg_core.errors import InputError
from robreg_core.estimators import OLS, Estimator, Huber

COMPARABLE = 12
"""The fewest neighbours in each group for which a comparison's level is known."""
# The condition number beyond which the covariate's values cannot tell a cube from a line.
_TOO_FEW_VALUES = 1e8


class Neighbours(NamedTuple):
    """`widening` is the factor by which an estimated slope adds to their mean's standard error.

    `alone` is a further one for a group's own height: the shared bend's error cancels only in the
    difference.
    """

    y: Floats
    rows: Rows
    widening: float = 1.0
    alone: float = 1.0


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
        limits = (min(radius, most) for most in self.radii)
        near = [distance <= limit for distance, limit in zip(distances, limits, strict=True)]
        groups = [group.take(mask) for group, mask in zip(self.groups, near, strict=True)]
        if self.estimator is None:
            return [Neighbours(group.y, group.rows) for group in groups]
        groups, (widening, *own) = self._without_shared_bend(groups, point)
        return [
            self._along_line(group, point, widening)._replace(alone=factor / widening)
            for group, factor in zip(groups, own, strict=True)
        ]

    def _without_shared_bend(
        self, groups: list[Group], point: float
    ) -> tuple[list[Group], list[float]]:
        """Take out a square and a cube that are common to both groups, and give what that costs.

        A curve would bias their lines unequally, because their rows fill the window unequally.
        The cost is a factor on the standard error of the difference, and of each group's height.
        """
        sizes = [len(group.y) for group in groups]
        offsets = np.concatenate([group.x[:, 0] for group in groups]) - point
        if min(sizes) < COMPARABLE or not offsets.any():
            return groups, [1.0] * 3
        u, second = offsets / np.abs(offsets).max(), np.repeat([0.0, 1.0], sizes)
        design = np.column_stack([np.ones(u.size), second, u, second * u, u**2, u**3])
        gram = design.T @ design
        if np.linalg.cond(gram) > _TOO_FEW_VALUES:
            return groups, [1.0] * 3
        y = np.concatenate([winsorized(group.y, self.winsorized) for group in groups])
        # Huber's fit would collapse on the tied outcomes for which least squares is used.
        estimator = Huber() if self.estimator and self.estimator.moves_in_steps else OLS()
        bend = design[:, 4:] @ _core.fit(estimator.to_core(), _core.Data(design[:, 1:], y)).coef[4:]
        heights = np.array([[0, 1], [1, 0], [1, 1]])
        bent, straight = (
            np.diag(heights @ np.linalg.inv(block)[:2, :2] @ heights.T)
            for block in (gram, gram[:4, :4])
        )
        parts = zip(groups, np.split(bend, sizes[:1]), strict=True)
        straightened = [group._replace(y=group.y - own) for group, own in parts]
        return straightened, np.sqrt(bent / straight * (u.size - 4) / (u.size - 6)).tolist()

    def _along_line(self, group: Group, point: float, widening: float) -> Neighbours:
        offsets, y, rows = group.x - point, group.y, group.rows
        if self.estimator is None or y.size < 3 or not offsets.any():
            return Neighbours(y, rows, widening)
        if np.ptp(offsets) == 0:
            raise InputError(
                f"the neighbours of {point:g} in group {group.label!r} all have one other value of "
                "the covariate, so that no line leads to the point; change at or raise span"
            )
        slope = _core.fit(
            self.estimator.to_core(), _core.Data(offsets, winsorized(y, self.winsorized))
        ).coef[1]
        scaled = offsets / np.abs(offsets).max()
        # The variance of a line at the point, over that of a mean, with the slope's lost row.
        variance = (1 + scaled.mean() ** 2 / scaled.var()) * (y.size - 1) / (y.size - 2)
        return Neighbours(y - slope * offsets[:, 0], rows, widening * math.sqrt(variance))


def _enough(distances: Floats) -> float:
    """The radius that holds `COMPARABLE` rows, or all."""
    place = min(COMPARABLE, distances.size) - 1
    return float(np.partition(distances, place)[place])
