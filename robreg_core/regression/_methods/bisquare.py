"""The methods of S and MM fits."""

from dataclasses import replace
from functools import partial

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group
from robreg_core.errors import SmallSampleWarning, warn
from robreg_core.estimators import MM, Estimator, S
from robreg_core.regression._basis import (
    effective_rows,
    orthonormal_basis,
    residual_freedom,
    row_scores,
    variance_shares,
)
from robreg_core.regression._methods.base import (
    CURE,
    LARGE_SAMPLE,
    ClosedForm,
    Covariance,
    Method,
    inverse,
    methods_of,
    require_scale,
    row_bootstraps,
    sandwich,
)
from robreg_core.regression._model import Solution, fitted_group
from robreg_core.regression._r_squared import bisquare_correction, explained_rows

# The effective rows from which the sandwich's simulated level was at most .075.
_MM_ROWS = 15
_S_ROWS = 100
# The rows needed grow as this power of the weight that the deciding rows have lost.
_WEIGHT_POWER = 10


@methods_of.register
def _(estimator: S) -> list[Method]:
    return [*row_bootstraps(estimator), ClosedForm("asymptotic", partial(_sandwich, _S_ROWS))]


@methods_of.register
def _(estimator: MM) -> list[Method]:
    (refit, published), tied = row_bootstraps(estimator), estimator.tied

    def last_stage(group: Group, fit: Solution) -> _core.Prepared:
        if fit.scale == 0:  # An exact fit has no scale to hold.
            return refit.prepare(group, fit)
        return fitted_group(estimator, group, fit).prepare_fixed_scale()

    held = replace(
        refit, name="fixed_scale", prepare=last_stage, suits=None if tied else _has_scale
    )
    asymptotic = ClosedForm("asymptotic", _tied_sandwich if tied else partial(_sandwich, _MM_ROWS))
    return [LARGE_SAMPLE, held, refit, published, asymptotic]


def _has_scale(estimator: Estimator, group: Group, fit: Solution) -> bool:
    return fit.scale > 0


@explained_rows.register
def _(estimator: S | MM, group: Group, fit: Solution) -> tuple[Floats, Floats, float]:
    weights = np.asarray(fit.weights)
    if "tuning" in fit.details:
        return weights, fit.residuals, bisquare_correction(fit.details["tuning"][1])
    # The tied fit's scale is wider than its errors, so normal means would correct too much.
    slopes = weights * fit.details["curvatures"]
    return weights, fit.residuals, group.mean(weights) / group.mean(slopes) if fit.scale else 1.0


def _sandwich(rows_needed: int, group: Group, fit: Solution) -> Covariance:
    """The sandwich of Croux, Dhaene and Hoorelbeke (2003), for S and MM."""
    scale = require_scale(fit.scale, group)
    c0, c1, delta = fit.details["tuning"]
    n, k, residuals = group.n, group.k, group.scaled(fit.residuals)
    start = fit.details["start_residuals"].clip(-c0 * scale, c0 * scale) / (c0 * scale)
    # What each observation adds to the scale's equation, whose mean is delta.
    rho = delta + group.shares * (1 - (1 - start**2) ** 3 - delta)
    scale_slope = group.mean(6 * start**2 * (1 - start**2) ** 2)

    # Rows of weight 0 drop out of the sums below, however remote their predictors are.
    active = np.abs(residuals) < c1 * scale
    kept = group.take(active)
    z, to_coef = orthonormal_basis(kept)
    u = residuals[active] / scale
    t = (u / c1) ** 2
    psi, psi_slope = u * (1 - t) ** 2, (1 - t) * (1 - 5 * t)
    bread = inverse((z.T * psi_slope) @ z)
    scores, roots = row_scores(kept, z, psi) @ bread, np.sqrt(kept.copies * kept.shares)
    a = bread @ ((roots * psi_slope * u) @ z) / scale_slope
    m = (np.sqrt(kept.copies) * rho[active]) @ scores
    matrix = scores.T @ scores - (np.outer(a, m) + np.outer(m, a)) / n
    matrix += (np.sum(group.copies * rho**2) / n - delta**2) * np.outer(a, a) / n
    doubt = partial(_doubt, group, np.asarray(fit.weights), rows_needed)
    return sandwich(to_coef * scale, matrix, n - k)._replace(doubt=doubt)


def _doubt(group: Group, weights: Floats, rows_needed: int, contrasts: Floats) -> None:
    """The sandwich sees only the curvature at the fit, and so needs many rows of full weight."""
    kept = np.concatenate([shares @ weights for shares in variance_shares(group, contrasts)])
    relative = np.minimum(kept / group.mean(weights), 1)
    if (effective_rows(group, weights, contrasts) * relative**_WEIGHT_POWER < rows_needed).any():
        warn(
            "Some estimates rest on few rows, or on rows noisier than the rest. The asymptotic "
            f"test then rejects too often; {CURE}",
            SmallSampleWarning,
        )


def _tied_sandwich(group: Group, fit: Solution) -> Covariance:
    """The sandwich with each residual divided by 1 - h, as in HC3."""
    scale = require_scale(fit.scale, group)
    weights = np.asarray(fit.weights)
    active = weights > 0
    kept = group.take(active)
    z, to_coef = orthonormal_basis(kept, weights[active])
    residuals = kept.scaled(fit.residuals[active])
    t = (residuals / (fit.details["last_cutoff"] * fit.details["last_scale"])) ** 2
    bread = inverse((z.T * ((1 - 5 * t) / (1 - t))) @ z)
    freedom = residual_freedom(kept, z)
    scores = row_scores(kept, z, np.sqrt(weights[active]) * residuals / scale / freedom)
    return Covariance(scores @ bread @ to_coef.T * scale, group.n - group.k)
