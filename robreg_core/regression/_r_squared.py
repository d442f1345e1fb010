"""The share of the outcome's variation that a fit explains (Renaud and Victoria-Feser 2010)."""

import math
from functools import singledispatch

import numpy as np

from robreg_core._input import Floats, Group
from robreg_core.estimators import Estimator
from robreg_core.regression._model import Solution, summary, zero_level

# The bisquare's cutoff for 95% efficiency.
_CUTOFF = 4.685065


def r_squared(estimator: Estimator, group: Group, fit: Solution) -> float:
    """NaN if the rows that count all have one outcome."""
    weights, residuals, correction = explained_rows(estimator, group, fit)
    if group.weights is not None:
        weights = weights * (group.weights / group.weights.max())
    centre = weights @ group.y / weights.sum() if group.intercept else 0.0
    total, error = (np.hypot.reduce(np.sqrt(weights) * v) for v in (group.y - centre, residuals))
    if np.abs(group.y - centre)[weights > 0].max() <= zero_level(group):
        return math.nan
    unexplained = min(float(error / total), 1.0) ** 2
    return (1 - unexplained) / (1 - unexplained + correction * unexplained)


@singledispatch
def explained_rows(
    estimator: Estimator, group: Group, fit: Solution
) -> tuple[Floats, Floats, float]:
    """The rows' weights and residuals, and the factor that makes up for the weights.

    An estimator without its own gets the bisquare's, for its residuals about their centre.
    """
    residuals = fit.residuals
    if group.intercept:
        residuals = residuals - summary("median", group.repeat(residuals))
    scaled = group.scaled(residuals)
    spread_out = group.repeat(scaled)
    if not group.intercept:  # Their centre is then 0, wherever their median lies.
        spread_out = np.concatenate([spread_out, -spread_out])
    limit = _CUTOFF * summary("spread", spread_out)
    sizes = np.minimum(np.abs(scaled) / limit, 1) if limit else np.zeros(len(scaled))
    weights = np.square(1 - np.square(sizes))
    if group.intercept:
        residuals = residuals - group.mean(weights * residuals) / group.mean(weights)
    return weights, residuals, bisquare_correction(_CUTOFF)


def bisquare_correction(cutoff: float) -> float:
    """The normal mean of the bisquare's weight over that of its slope psi'."""
    from scipy import special

    # The means of 1, t and t squared within the cutoff, where t = (u / cutoff)^2.
    one, t, t2 = special.chdtr([1, 3, 5], cutoff**2) * [1, cutoff**-2, 3 * cutoff**-4]
    return float((one - 2 * t + t2) / (one - 6 * t + 5 * t2))
