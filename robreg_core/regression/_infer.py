"""Tests of linear contrasts of one fit's coefficients, by each method."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    Columns,
    Resampling,
    percentile_rule,
    resample,
    t_rule,
    without_noise,
)
from robreg_core._input import Floats, RegressionData, check_choice, require_rows
from robreg_core.errors import InputError, RobregWarning, warn
from robreg_core.estimators import LTS, MM, OLS, Estimator, Huber, Quantile, Rank, S, TheilSen
from robreg_core.regression import _covariance
from robreg_core.regression._model import Solution, coefficient_noise
from robreg_core.regression._rank import rank_covariance
from robreg_core.regression._rare_levels import blank_tests
from robreg_core.regression._sen import sen_rule
from robreg_core.regression._wild import wild_rule

METHOD_TITLES = {
    "bootstrap": "percentile bootstrap",
    "asymptotic": "asymptotic inference",
    "hc3": "HC3 standard errors",
    "hc4": "HC4 standard errors",
    "wild": "wild bootstrap-t",
    "residual_bootstrap": "residual bootstrap",
}


class Outcome(NamedTuple):
    columns: Columns
    replicates: Floats | None = None
    run: Resampling | None = None
    notes: Sequence[str] = ()


def choose_method(method: str | None, estimator: Estimator) -> str:
    least_squares = isinstance(estimator, OLS)
    if method is None:
        return "hc4" if least_squares else "bootstrap"
    check_choice("method", method, METHOD_TITLES)
    if method not in ("bootstrap", "asymptotic") and not least_squares:
        raise _does_not_apply(method, estimator)
    return method


def _does_not_apply(method: str, what: object) -> InputError:
    return InputError(f"method={method!r} does not apply to {what}; use method='bootstrap'")


def _asymptotic(
    estimator: Estimator, data: RegressionData, fit: Solution
) -> _covariance.Covariance:
    (group,) = data.groups
    match estimator:
        case OLS():
            return _covariance.least_squares_covariance(group, fit.residuals)
        case Huber(c=c):
            return _covariance.huber_covariance(group, fit, c)
        case MM() | S():
            return _covariance.bisquare_covariance(group, fit)
        case Quantile(q=q):
            return _covariance.quantile_covariance(group, q)
        case Rank(scores=scores):
            return rank_covariance(group, fit, scores)
        case LTS(reweight=True):
            warn(
                "Asymptotic inference for lts ignores how its rows were selected, and rejects too "
                "often; prefer method='bootstrap'.",
                RobregWarning,
            )
            kept = np.asarray(fit.weights) > 0
            return _covariance.least_squares_covariance(group.take(kept), fit.residuals[kept])
        case TheilSen():
            raise _does_not_apply("asymptotic", "theil_sen, except for the slope of one predictor")
    raise _does_not_apply("asymptotic", estimator)


def infer_contrasts(
    estimator: Estimator,
    data: RegressionData,
    fit: Solution,
    points: Floats | None,
    method: str,
    alpha: float,
    alternative: str,
    options: dict[str, Any],
) -> Outcome:
    """Test the coefficients, or the fitted values at the design rows `points`, against 0."""
    (group,) = data.groups
    k = fit.coef.size
    require_rows(len(group.y), k + 1, f"inference on {k} coefficients", data.dropped)
    contrasts = np.eye(k) if points is None else points
    estimate = contrasts @ fit.coef

    if method == "wild":
        return Outcome(*wild_rule(group, fit, contrasts, alpha, alternative, options))
    if method in ("bootstrap", "residual_bootstrap"):
        core = estimator.to_core()
        if method == "bootstrap":
            prepared = _core.prepare_fit(core, group.x, group.y, data.predictors.names)
        else:
            prepared = _core.prepare_residual_bootstrap(core, group.x, fit.fitted, fit.residuals)
        rows = [group.rows] if method == "bootstrap" else None
        (coefs,), run = resample([prepared], rows=rows, **options)
        noise = coefficient_noise(group)
        if points is None:
            replicates = without_noise(coefs, noise)
        else:
            replicates = without_noise(coefs @ points.T, noise[:1])
        return Outcome(percentile_rule(estimate, replicates, alpha, alternative), replicates, run)

    if method != "asymptotic":
        covariance = _covariance.hc_covariance(group, fit, method)
    elif isinstance(estimator, TheilSen) and k == 2 and points is None:
        return Outcome(sen_rule(group, fit.coef, alpha, alternative))
    else:
        covariance = _asymptotic(estimator, data, fit)
    return _t_outcome(estimate, covariance.se(contrasts), covariance.df, alpha, alternative)


def _t_outcome(estimate: Floats, se: Floats, df: int, alpha: float, alternative: str) -> Outcome:
    undefined = np.isnan(se)
    if not undefined.any():
        return Outcome(t_rule(estimate, se, df, alpha, alternative))
    message = "An asymptotic variance is negative, so its row is NaN; use method='bootstrap'."
    warn(message, RobregWarning)
    columns = t_rule(estimate, np.where(undefined, 1.0, se), df, alpha, alternative)
    blank_tests(columns, undefined)
    return Outcome(columns, notes=[message])
