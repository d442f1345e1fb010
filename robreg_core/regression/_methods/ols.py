"""The methods of least squares, on all rows or on those that reweighted LTS keeps."""

import math
from functools import cache, partial

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group
from robreg_core.errors import InputError, RobregWarning, warn
from robreg_core.estimators import LTS, OLS, Estimator
from robreg_core.regression._basis import (
    LEAST_FREEDOM,
    hat_values,
    orthonormal_basis,
    row_scores,
)
from robreg_core.regression._methods.base import (
    ANY_STRUCTURE,
    ONE_GROUP,
    Bootstrap,
    ClosedForm,
    Covariance,
    Inversion,
    Method,
    Structure,
    methods_of,
    plain_rows,
    refuse_sampling_weights,
    require_scale,
    row_bootstraps,
)
from robreg_core.regression._methods.wild import wild_test
from robreg_core.regression._model import Solution, fitted_group, residual_df
from robreg_core.regression._r_squared import explained_rows


@methods_of.register(OLS)
@cache
def _(estimator: OLS) -> list[Method]:
    def refit(group: Group, fit: Solution) -> _core.Prepared:
        refuse_sampling_weights(group, "residual_bootstrap")
        plain, _ = plain_rows(group, fit, "the residual bootstrap")
        return _core.prepare_refit(estimator.to_core(), plain.to_core())

    closed_form = partial(ClosedForm, tests_rare_levels=True)
    by_rows = Structure.GROUPS | Structure.LINKED
    return [
        closed_form("hc4", partial(_hc, "hc4"), allows=by_rows, calibrated_together=True),
        # With clusters it overstates the variance, and is the more timid the fewer they are.
        closed_form(
            "hc3",
            partial(_hc3, estimator),
            allows=ANY_STRUCTURE,
            suits=_has_no_large_cluster,
            default_for_groups=True,
        ),
        closed_form("asymptotic", lambda group, fit: _classical(group, fit.residuals)),
        *row_bootstraps(estimator),
        Inversion("wild", wild_test, allows=ONE_GROUP),
        Bootstrap("residual_bootstrap", refit, _residual_sampler, allows=ONE_GROUP),
    ]


@methods_of.register
def _(estimator: LTS) -> list[Method]:
    return [
        *row_bootstraps(estimator),
        *[ClosedForm("asymptotic", _kept_rows)] * estimator.reweight,
    ]


@explained_rows.register
def _(estimator: OLS, group: Group, fit: Solution) -> tuple[Floats, Floats, float]:
    return np.ones(len(group.y)), fit.residuals, 1.0


def _has_no_large_cluster(estimator: Estimator, group: Group, fit: Solution) -> bool:
    """By the rule for the sandwich of an M-estimate, which least squares is."""
    if group.clusters is None:
        return True
    ones = np.ones(len(group.y))
    as_m_estimate = fit._replace(weights=ones, details={"curvatures": ones})
    return fitted_group(estimator, group, as_m_estimate).sufficient_sandwich() is not None


def _residual_sampler(group: Group, fit: Solution) -> _core.Sampler:
    plain, fit = plain_rows(group, fit, "the residual bootstrap")
    centre = 0.0 if plain.intercept else fit.residuals.mean()
    return _core.residual_sampler(fit.fitted, fit.residuals - centre)


def _kept_rows(group: Group, fit: Solution) -> Covariance:
    warn(
        "Asymptotic inference for lts ignores how its rows were selected, and rejects too "
        "often; leave method= out.",
        RobregWarning,
    )
    kept = np.asarray(fit.weights) > 0
    return _classical(group.take(kept), fit.residuals[kept])


def _classical(group: Group, residuals: Floats) -> Covariance:
    refuse_sampling_weights(group, "asymptotic")
    n, k = group.n, group.k
    if n <= k:
        raise InputError(f"too few rows: {n} are refitted, and {k + 1} are needed")
    length = np.hypot.reduce(group.scaled(residuals) * np.sqrt(group.copies))
    scale = require_scale(length / math.sqrt(n - k), group)
    return Covariance(orthonormal_basis(group).to_coef.T * scale, n - k)


def _hc3(estimator: OLS, group: Group, fit: Solution) -> Covariance:
    """With clusters, from the change in the coefficients when each is left out."""
    if group.clusters is None:
        return _hc("hc3", group, fit)
    codes, firsts = np.unique(group.clusters, return_index=True)
    changes = np.zeros((codes[-1] + 1, group.k))
    changes[codes[firsts.argsort()]] = fitted_group(estimator, group, fit).cluster_jackknife()
    return Covariance(changes, residual_df(group))


def _hc(method: str, group: Group, fit: Solution) -> Covariance:
    """HC3 or HC4, from each row's influence on the coefficients."""
    q, to_coef = orthonormal_basis(group)
    n, k, hat = group.n, group.k, hat_values(group, q)
    if hat.max() > 1 - LEAST_FREEDOM:
        raise InputError(
            f"method={method!r} is undefined: row {group.rows[hat.argmax()]} has a hat value of 1, "
            "so that it alone fixes a coefficient (a factor level with one row, or a remote x). "
            "Merge the level, leave the row out, or use method='bootstrap'"
        )
    power = 1.0 if method == "hc3" else np.minimum(4, n * hat / k) / 2
    influence = row_scores(group, q, group.scaled(fit.residuals) / (1 - hat) ** power) @ to_coef.T
    return Covariance(influence, n - k)
