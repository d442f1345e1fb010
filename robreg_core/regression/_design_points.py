"""The values of the predictors at which regressions are compared, and their neighbourhoods."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from robreg_core._inference import COMPARABLE
from robreg_core._input import Floats, Group, Mask, Points, RegressionData
from robreg_core.errors import ExtrapolationWarning, InputError, warn
from robreg_core.regression._model import summary

MAX_POINTS = 10_000
_AUTOMATIC = 5
_TAIL = 0.05


def neighbourhood_scale(x: Floats, name: str) -> float:
    """MADN or, if that is 0, the same measure from the ideal fourths."""
    if scale := summary("madn", x) or summary("fourth_spread", x) / 1.349:
        return scale
    raise InputError(
        f"{name} is constant or has too many tied values to define neighbourhoods: "
        "its MAD and its interquartile range are both zero"
    )


def read_points(data: RegressionData, at: Any, argument: str = "at") -> Points:
    points = data.predictors.read(at, argument, MAX_POINTS)
    if len(points.x) == 0:
        raise InputError(f"{argument} must hold 1 to {MAX_POINTS:,} points, not 0")
    if np.isnan(points.variables).any():
        row, column = np.argwhere(np.isnan(points.variables))[0]
        raise InputError(
            f"{argument} has a missing value in row {row} of {data.predictors.variables[column]}"
        )
    return points


def asks_for_rule(at: Any) -> bool:
    """Whether `at` leaves the points to a rule: ours, or the published one."""
    if isinstance(at, str) and at != "wilcox":
        raise InputError(f"at must hold design points, or be 'wilcox', not {at!r}")
    return at is None or isinstance(at, str)


def describe_covariate(data: RegressionData, group: Group) -> str:
    return f"{data.predictors.variables[0]} in group {group.label!r}"


def _axes(data: RegressionData) -> list[Floats]:
    """A model such as y ~ x + I(x**2) has several columns, but one variable to measure along."""
    return [(g.x if g.x.shape[1] == 1 else g.variables)[:, 0] for g in data.groups]


def neighbourhood_scales(data: RegressionData) -> list[float]:
    pairs = zip(_axes(data), data.groups, strict=True)
    return [neighbourhood_scale(x, describe_covariate(data, group)) for x, group in pairs]


def _comparable(candidates: Floats, axes: list[Floats], radii: Sequence[float]) -> Mask:
    enough = np.ones(candidates.size, dtype=bool)
    for x, radius in zip(map(np.sort, axes), radii, strict=True):
        ends = x.searchsorted(candidates + radius, side="right")
        enough &= ends - x.searchsorted(candidates - radius) >= COMPARABLE
    return enough


def wilcox_points(data: RegressionData, radii: Sequence[float]) -> Points | None:
    """Up to five of the first group's values, spread in rank over the comparable ones."""
    axes = _axes(data)
    order = axes[0].argsort(kind="stable")
    candidates = axes[0][order]
    (usable,) = _comparable(candidates, axes, radii).nonzero()
    if usable.size == 0:
        return None
    first, last = int(usable[0]), int(usable[-1])
    middle = (first + last) // 2
    positions = (first, (first + middle) // 2, middle, (middle + last) // 2, last)
    rows = order[list({candidates[i]: i for i in positions}.values())]
    return Points(data.groups[0].x[rows], data.groups[0].variables[rows])


def spread_points(data: RegressionData, radii: Sequence[float] | None = None) -> Points | None:
    """Up to five observed values, near even steps over the range that the groups share.

    With `radii`, only comparable values are taken.
    """
    axes = _axes(data)
    values, rows = np.unique(np.concatenate(axes), return_index=True)
    usable = np.ones(values.size, dtype=bool) if radii is None else _comparable(values, axes, radii)
    ordered = [np.sort(x) for x in axes]
    # Without each group's tails if that leaves a range, so that an outlier does not stretch it.
    for tail, fewest in ((_TAIL, 2), (0, 1)):
        low = max(x[math.ceil(tail * (x.size - 1))] for x in ordered)
        high = min(x[-1 - math.ceil(tail * (x.size - 1))] for x in ordered)
        (inside,) = (usable & (low <= values) & (values <= high)).nonzero()
        if inside.size >= fewest:
            break
    else:
        return None
    steps = np.linspace(values[inside[0]], values[inside[-1]], _AUTOMATIC)
    nearest = [inside[np.abs(values[inside] - step).argmin()] for step in steps[1:-1]]
    kept = [inside[0], inside[-1]]
    for index in nearest:
        if np.abs(values[kept] - values[index]).min() > (steps[1] - steps[0]) / 2:
            kept.append(index)
    rows = rows[np.unique(kept)]
    x, variables = zip(*((group.x, group.variables) for group in data.groups), strict=True)
    return Points(np.concatenate(x)[rows], np.concatenate(variables)[rows])


def line_points(data: RegressionData, *, published: bool) -> Points:
    """The automatic points of `compare_lines`."""
    predictors = data.predictors
    data = data._replace(groups=tuple(group.repeated() for group in data.groups))
    if not predictors.is_one_number:
        raise InputError(
            "with several predictors or a factor, at= is required: a row per point, with "
            f"values of {', '.join(predictors.variables)}"
        )
    try:
        points = (
            wilcox_points(data, neighbourhood_scales(data)) if published else spread_points(data)
        )
    except InputError as error:
        raise InputError(f"{error}; give the design points in at=") from None
    if points:
        return points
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
