"""Holm's and Hochberg's adjustments, and the Studentized maximum modulus (SMM)."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from robreg_core._inference.rules import (
    Numbers,
    ResultColumns,
    critical_value,
    evidence,
    sides,
    standardize,
    t_rule,
    tail_area,
)
from robreg_core._input import Floats

# Beyond this the t and normal laws agree to 1e-10, so it stands in for infinity.
_LARGEST_DF = 1e12
_CRITICAL_PRECISION = 1e-10
_CHEBYSHEV_DEGREES = np.arange(40.0)


def hochberg(pvalues: Numbers) -> Floats:
    """Adjusted p-values by Hochberg's (1988) step-up method."""
    values = np.atleast_1d(pvalues)
    descending = values.argsort()[::-1]
    adjusted = np.empty(values.size)
    adjusted[descending] = np.minimum.accumulate(values[descending] * np.arange(1, values.size + 1))
    return adjusted


def _hypotheses_left(pvalues: Floats) -> Floats:
    """For each p-value, how many are at least as large. NaN does not count."""
    ordered = np.sort(pvalues[~np.isnan(pvalues)])
    return np.maximum(ordered.size - ordered.searchsorted(pvalues), 1.0)


def benjamini_hochberg(pvalues: Numbers) -> Floats:
    """Adjusted p-values of any shape that bound the false discovery rate. NaN does not count."""
    values = np.ravel(pvalues)
    tested = np.flatnonzero(~np.isnan(values))
    descending = tested[values[tested].argsort()[::-1]]
    adjusted = np.full(values.size, np.nan)
    factors = tested.size / np.arange(tested.size, 0, -1)
    adjusted[descending] = np.minimum.accumulate(values[descending] * factors)
    return adjusted.reshape(np.shape(pvalues))


def holm(pvalues: Numbers) -> Floats:
    """Adjusted p-values by Holm's (1979) step-down method, which holds under any dependence."""
    values = np.atleast_1d(pvalues)
    ascending = values.argsort()
    adjusted = np.empty(values.size)
    adjusted[ascending] = np.maximum.accumulate((values * _hypotheses_left(values))[ascending])
    return np.minimum(adjusted, 1.0)


def holm_rule(
    estimate: Floats,
    se: Floats,
    df: Numbers | None,
    alpha: float,
    alternative: str,
    null: Numbers = 0.0,
) -> ResultColumns:
    """`t_rule` with Holm's p-values, and intervals that exclude `null` just where those reject.

    The intervals are Bonferroni's, but a row that only a later step rejects has that step's level.
    """
    pvalues = np.atleast_1d(tail_area(standardize(estimate, se, null), df, alternative))
    adjusted, left = holm(pvalues), _hypotheses_left(pvalues)
    by_later_step = (adjusted <= alpha) & (pvalues * left.max() > alpha)
    critical = critical_value(df, alpha / np.where(by_later_step, left, left.max()), alternative)
    columns = t_rule(estimate, se, df, alpha, alternative, null=null, critical=critical)
    return {**columns, "pvalue_adjusted": adjusted}


def solve_maximum(
    tail: Callable[[float], float], count: int, df: float | None, alpha: float, alternative: str
) -> float:
    """Where the tail of a maximum of `count` t statistics equals `alpha`.

    That is between the critical value of one test and Bonferroni's.
    """
    from scipy.optimize import brentq

    low = float(critical_value(df, alpha, alternative))
    high = float(critical_value(df, alpha / count, alternative))

    @lru_cache
    def excess(value: float) -> float:
        return math.log(tail(value) / alpha)

    # Either bound can be attained, and then rounding may put the root just outside.
    if excess(low) <= 0:
        return low
    if excess(high) >= 0:
        return high
    return float(brentq(excess, low, high, xtol=_CRITICAL_PRECISION))


@lru_cache(maxsize=64)
def _grid(count: int) -> tuple[Floats, Floats]:
    """Nodes and weights of a trapezoid rule whose steps widen fast to the left.

    It integrates over the logarithm of the scale, whose density has a long left tail at small df.
    """
    even = np.arange(-13.5, 15.0, 0.7 / max(1.0, math.log(count) / 2.5))
    stretch = np.exp(-(even + 6) / 1.5)
    return even - stretch, 1 + stretch / 1.5


def _scale_density(log_scale: Floats, df: Floats) -> Floats:
    """Up to a factor, the density of log S, where df S^2 is chi-square."""
    return np.exp(df * (log_scale - 0.5 * np.expm1(2 * log_scale)))


def smm_tail(
    statistic: Numbers, count: int, df: Numbers | None, alternative: str = "two-sided"
) -> Floats:
    """The chance that one of `count` independent normals, over a common scale, is as extreme.

    `df` is at least 1. A one-sided alternative gives the Studentized maximum.
    """
    from scipy import special

    def normal_tail(value: Floats) -> Floats:
        single = np.minimum(sides(alternative) * special.ndtr(-value), 1 - 2.0**-53)
        joint: Floats = -np.expm1(count * np.log1p(-single))
        return joint

    observed = np.minimum(np.atleast_1d(evidence(statistic, alternative)), 1e150)
    if df is None:
        return normal_tail(observed)
    observed = observed[:, None]
    nu = np.minimum(df, _LARGEST_DF).reshape(-1, 1)
    nodes, weights = _grid(count)
    log_scale = nodes / np.sqrt(2 * nu + 20)
    total = _scale_density(log_scale, nu) @ weights
    # Centring the rule on the peak of the integrand keeps the relative accuracy of tiny p-values.
    log_scale = log_scale - 0.5 * np.log1p(np.maximum(observed, 0) ** 2 / nu)
    integrand = normal_tail(observed * np.exp(log_scale)) * _scale_density(log_scale, nu)
    tail: Floats = np.minimum(integrand @ weights / total, 1.0)
    return tail


@lru_cache(maxsize=256)
def _smm_critical_series(count: int, alpha: float, alternative: str) -> Floats:
    """Chebyshev coefficients of asinh(critical value) as a function of 2 / sqrt(df) - 1."""

    def solve(df: float) -> float:
        sign = -1 if alternative == "less" else 1
        return solve_maximum(
            lambda value: smm_tail(sign * value, count, df, alternative)[0],
            *(count, df, alpha, alternative),
        )

    nodes = np.polynomial.chebyshev.chebpts1(_CHEBYSHEV_DEGREES.size)
    values = np.arcsinh([solve(4 / (1 + node) ** 2) for node in nodes])
    return np.asarray(np.polynomial.chebyshev.chebfit(nodes, values, nodes.size - 1), np.float64)


def smm_critical(
    count: int, df: Numbers | None, alpha: float, alternative: str = "two-sided"
) -> Numbers:
    """The value at which `smm_tail` is `alpha`."""
    if df is None or count == 1:
        return critical_value(df, -math.expm1(math.log1p(-alpha) / count), alternative)
    # Welch's df changes with every sample, so solve once and interpolate in df.
    angle = np.arccos(np.minimum(2 / np.sqrt(df) - 1, 1.0))
    basis = np.cos(np.multiply.outer(angle, _CHEBYSHEV_DEGREES))
    critical: Numbers = np.sinh(basis @ _smm_critical_series(count, alpha, alternative))
    return critical


def adjusted_rule(
    estimate: Floats,
    se: Floats,
    df: Numbers | None,
    alpha: float,
    alternative: str,
    adjust: str,
    null: Numbers = 0.0,
) -> ResultColumns:
    """`t_rule` under `"none"` or `"holm"`, or with SMM intervals, `"hochberg"` or `"smm"`."""
    if adjust == "none":
        return t_rule(estimate, se, df, alpha, alternative, null=null)
    if adjust == "holm":
        return holm_rule(estimate, se, df, alpha, alternative, null)
    critical = smm_critical(estimate.size, df, alpha, alternative)
    columns = t_rule(estimate, se, df, alpha, alternative, null=null, critical=critical)
    columns["pvalue_adjusted"] = (
        hochberg(columns["pvalue"])
        if adjust == "hochberg"
        else smm_tail(columns["statistic"], estimate.size, df, alternative)
    )
    return columns
