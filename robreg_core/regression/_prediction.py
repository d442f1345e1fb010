"""Intervals for a new observation, from the residuals' own quantiles."""

import numpy as np

from robreg_core._inference import ResultColumns, critical_value
from robreg_core._inference.rules import sides
from robreg_core._input import Floats, Group
from robreg_core.regression._basis import orthonormal_basis, residual_freedom
from robreg_core.regression._model import Solution


def prediction_limits(
    group: Group, fit: Solution, fitted: ResultColumns, alpha: float, alternative: str
) -> ResultColumns:
    """On each side, the errors' quantile and the fitted value's own margin add as variances do."""
    freedom = residual_freedom(group, orthonormal_basis(group, fit.weights).q)
    errors = group.scaled(fit.residuals) / np.sqrt(freedom)
    tail = alpha / sides(alternative)
    low, middle, high = _quantiles(group, errors, np.array([tail, 0.5, 1 - tail])).tolist()
    margin = critical_value(None, alpha, alternative) * fitted["se"]
    centre = fitted["estimate"] + middle
    return {
        "estimate": fitted["estimate"],
        "ci_low": centre - (np.inf if alternative == "less" else np.hypot(middle - low, margin)),
        "ci_high": centre
        + (np.inf if alternative == "greater" else np.hypot(high - middle, margin)),
    }


def _quantiles(group: Group, values: Floats, shares: Floats) -> Floats:
    """A new value falls below the one of rank r with chance r / (n + 1), whatever their law.

    Beyond the first and the last, the tails go on as those of Student's t.
    """
    from scipy import special

    n, order = group.n, values.argsort()
    weights = np.ones(n) if group.loss_weights is None else group.loss_weights[order]
    ends = weights.cumsum()

    def at(ranks: Floats) -> Floats:
        return np.asarray(values[order[ends.searchsorted(ranks - 0.5).clip(max=len(ends) - 1)]])

    ranks = np.append(shares * (n + 1), (n + 1) / 2).clip(1, n)
    whole = np.floor(ranks)
    *inside, middle = at(whole) + (ranks - whole) * (at(whole + 1) - at(whole))
    reach = np.abs(special.stdtrit(n - group.k, shares) / special.stdtrit(n - group.k, 1 / (n + 1)))
    return np.asarray(middle + (np.array(inside) - middle) * np.maximum(reach, 1))
