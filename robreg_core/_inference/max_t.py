"""The joint law of t statistics that are linear functions of one normal vector.

Write that vector as a radius times a direction. The largest statistic is then the radius times
the direction's *reach*, its largest cosine with any of the contrasts. The radius has a known
law, so a tail area is an average over directions, held here as reaches with weights.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from robreg_core._inference.multiplicity import solve_maximum
from robreg_core._inference.rules import Numbers, ResultColumns, evidence, standardize, t_rule
from robreg_core._input import Floats

_DIRECTIONS = 2**13
_REACH_BINS = 256
_ANGLE_ROUNDING = 1e-12
# A direction this much shorter than the longest moves no p-value in its first ten digits.
_NEGLIGIBLE_DIMENSION = 1e-6


class _Law(NamedTuple):
    dimension: int
    reach: Floats
    weights: Floats


@cache
def _gauss_legendre() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(24)
    return (nodes + 1) / 2, weights / 2


def _plane_law(contrasts: Floats, two_sided: bool) -> _Law:
    """By quadrature from each contrast to half-way to its neighbour on the circle."""
    period = math.pi if two_sided else 2 * math.pi
    angles = sorted(math.atan2(y, x) % period for x, y in contrasts.tolist())
    halves = [(b - a) / 2 for a, b in zip(angles, [*angles[1:], angles[0] + period], strict=True)]
    # The reach changes sign at a right angle, where the integrand is not smooth.
    right = math.pi / 2
    pieces = [(0.0, min(half, right)) for half in halves]
    pieces += [(right, half - right) for half in halves if half > right + _ANGLE_ROUNDING]
    start, length = np.array(pieces).T[:, :, None]
    nodes, weights = _gauss_legendre()
    return _Law(2, np.cos(start + length * nodes).ravel(), (length * weights).ravel() * 2 / period)


@lru_cache(maxsize=8)
def _directions(dimension: int) -> Floats:
    from scipy import special
    from scipy.stats import qmc

    cube = qmc.Sobol(dimension, scramble=False).random(_DIRECTIONS) + 0.5 / _DIRECTIONS
    normal = np.ascontiguousarray(special.ndtri(cube).T, dtype=np.float64)
    unit: Floats = normal / np.linalg.norm(normal, axis=0)
    return unit


def _space_law(contrasts: Floats, two_sided: bool) -> _Law:
    """From fixed quasi-random directions and their opposites, with similar reaches merged."""
    directions = _directions(contrasts.shape[1])
    highest, lowest = np.full(_DIRECTIONS, -1.0), np.full(_DIRECTIONS, 1.0)
    for start in range(0, len(contrasts), 64):
        cosines = contrasts[start : start + 64] @ directions
        np.maximum(highest, cosines.max(axis=0), out=highest)
        np.minimum(lowest, cosines.min(axis=0), out=lowest)
    reach = np.maximum(highest, -lowest) if two_sided else np.concatenate([highest, -lowest])
    bins = ((reach + 1) * (_REACH_BINS / 2)).astype(np.intp)
    counts = np.bincount(bins)
    used = counts > 0
    means = np.bincount(bins, reach)[used] / counts[used]
    return _Law(contrasts.shape[1], means, counts[used] / reach.size)


def _law(contrasts: Floats, two_sided: bool) -> _Law:
    """The law for unit rows, in as few dimensions as they span."""
    if contrasts.shape[1] != 2:
        left, singular, _ = np.linalg.svd(contrasts, full_matrices=False)
        rank = int((singular > _NEGLIGIBLE_DIMENSION * singular[0]).sum())
        contrasts = left[:, :rank] * np.copysign(singular[:rank], left[0, :rank])
        if rank > 2:
            return _space_law(contrasts, two_sided)
        contrasts = np.column_stack([contrasts, np.zeros(len(contrasts))])
    return _plane_law(contrasts[:, :2], two_sided)


def _radius_tail(squared: Floats, dimension: int, df: float | None) -> Floats:
    """The chance that the squared, Studentized radius exceeds `squared`."""
    if dimension == 2:
        return np.exp(-0.5 * squared if df is None else np.log1p(squared / df) * (-0.5 * df))
    from scipy import special

    if df is None:
        return special.chdtrc(dimension, squared)
    return special.fdtrc(dimension, df, squared / dimension)


def _tail_of_maximum(
    factor: Floats, df: float | None, alternative: str
) -> Callable[[float], float]:
    se = np.hypot.reduce(factor, axis=1, initial=0.0)
    dimension, reach, weights = _law(factor / se[:, None], alternative == "two-sided")
    ahead, behind = reach > 0, reach < 0
    stretch_ahead, weights_ahead = reach[ahead] ** -2.0, weights[ahead]

    def tail(value: float) -> float:
        squared = min(value * value, 1e250)
        if value > 0:
            return float(_radius_tail(squared * stretch_ahead, dimension, df) @ weights_ahead)
        below = _radius_tail(squared / reach[behind] ** 2, dimension, df) @ weights[behind]
        return 1 - float(below)

    return tail


def max_t_critical(factor: Floats, df: float | None, alpha: float, alternative: str) -> float:
    """The critical value of `max_t_rule`."""
    tail = _tail_of_maximum(factor, df, alternative)
    return solve_maximum(tail, len(factor), df, alpha, alternative)


def max_t_rule(
    estimate: Floats,
    factor: Floats,
    df: float | None,
    alpha: float,
    alternative: str,
    null: Numbers = 0.0,
) -> ResultColumns:
    """`t_rule` with p-values and intervals that hold for all the estimates together.

    `factor` has a row per estimate, and `factor @ factor.T` is their covariance, which may be
    singular. For design points it is the design times a root of the coefficients' covariance.
    """
    count = estimate.size
    se = np.hypot.reduce(factor, axis=1, initial=0.0)
    statistic = standardize(estimate, se, null)
    tail = _tail_of_maximum(factor, df, alternative)
    critical = solve_maximum(tail, count, df, alpha, alternative)
    columns = t_rule(estimate, se, df, alpha, alternative, null=null, critical=critical)
    single = columns["pvalue"]
    joint = [tail(value) for value in np.asarray(evidence(statistic, alternative)).tolist()]
    columns["pvalue_adjusted"] = np.minimum(
        np.maximum(joint, single), np.minimum(count * single, 1.0)
    )
    return columns
