"""The values of the predictors at which regressions are compared, and their neighbourhoods."""

from typing import Any

import numpy as np

from robreg_core._input import Floats, Group, Points, RegressionData
from robreg_core.errors import ExtrapolationWarning, InputError, warn
from robreg_core.regression._model import summary

COMPARABLE = 12
"""The neighbours that each group needs at a point."""
MAX_POINTS = 10_000
_AUTOMATIC = 5


def neighbourhood_scale(x: Floats, name: str) -> float:
    """MADN or, if that is 0, the same measure from the ideal fourths."""
    if scale := summary("madn", x) or summary("fourth_spread", x) / 1.349:
        return scale
    raise InputError(
        f"{name} is constant or has too many tied values to define neighbourhoods: "
        "its MAD and its interquartile range are both zero"
    )


def read_points(data: RegressionData, at: Any, argument: str = "at") -> Points:
    points = data.predictors.read(at, argument)
    if not 0 < len(points.x) <= MAX_POINTS:
        raise InputError(f"{argument} must hold 1 to {MAX_POINTS:,} points, not {len(points.x):,}")
    if np.isnan(points.x).any():
        raise InputError(f"{argument} has a missing value")
    return points


def comparable_points(data: RegressionData, span: float) -> Points | None:
    """Up to five of the first group's values, spread over those with enough neighbours in both."""
    # A model such as y ~ x + I(x**2) has several columns, but one variable to measure along.
    axes = [(g.x if g.x.shape[1] == 1 else g.variables)[:, 0] for g in data.groups]
    order = axes[0].argsort(kind="stable")
    candidates = axes[0][order]
    enough = np.ones(order.size, dtype=bool)
    for group, x in zip(data.groups, axes, strict=True):
        radius = span * neighbourhood_scale(x, describe_covariate(data, group))
        x = np.sort(x)
        ends = x.searchsorted(candidates + radius, side="right")
        enough &= ends - x.searchsorted(candidates - radius) >= COMPARABLE
    (usable,) = enough.nonzero()
    if usable.size == 0:
        return None
    first, last = int(usable[0]), int(usable[-1])
    middle = (first + last) // 2
    positions = (first, (first + middle) // 2, middle, (middle + last) // 2, last)
    rows = order[list({candidates[i]: i for i in positions}.values())]
    return Points(data.groups[0].x[rows], data.groups[0].variables[rows])


def describe_covariate(data: RegressionData, group: Group) -> str:
    return f"{data.predictors.variables[0]} in group {group.label!r}"


def automatic_points(data: RegressionData) -> Points:
    """Comparable points or, if there are none, even steps over the range that the groups share."""
    predictors = data.predictors
    if not predictors.is_one_number:
        raise InputError(
            "with several predictors or a factor, at= is required: a row per point, with "
            f"values of {', '.join(predictors.variables)}"
        )
    try:
        if points := comparable_points(data, 1.0):
            return points
    except InputError as error:
        raise InputError(f"{error}; give the design points in at=") from None
    low = max(group.variables.min() for group in data.groups)
    high = min(group.variables.max() for group in data.groups)
    if low > high:
        raise InputError(
            f"the groups' ranges of {predictors.variables[0]} do not overlap, so there are no "
            "design points; give at= to extrapolate"
        )
    return predictors.expand(np.unique(np.linspace(low, high, _AUTOMATIC))[:, None])


def warn_of_extrapolation(data: RegressionData, points: Points) -> None:
    for group in data.groups:
        low, high = group.variables.min(axis=0), group.variables.max(axis=0)
        outside = ((points.variables < low) | (points.variables > high)).any(axis=1)
        if outside.any():
            count = np.count_nonzero(outside)
            warn(
                data.predictors.labels(points)[outside.argmax()]
                + (f" (and {count - 1} more)" if count > 1 else "")
                + " lies outside the range of "
                + (f"group {group.label!r}." if group.label else "the data."),
                ExtrapolationWarning,
            )
