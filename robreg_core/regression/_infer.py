"""Tests of linear contrasts of one fit's coefficients, by each method."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    Resampling,
    ResultColumns,
    RowSampler,
    expanded_rule,
    percentile_rule,
    require_replicate_room,
    resample,
    t_rule,
    without_noise,
)
from robreg_core._input import (
    Floats,
    Group,
    Mask,
    RegressionData,
    ResamplingOptions,
    check_choice,
    require_rows,
)
from robreg_core.errors import InputError, RobregWarning, warn
from robreg_core.estimators import LTS, MM, OLS, Estimator, Huber, Quantile, Rank, S, TheilSen
from robreg_core.regression import _covariance, _doubts
from robreg_core.regression._bootstrap import bootstrap_df, prepare_rows
from robreg_core.regression._model import Solution, coefficient_noise
from robreg_core.regression._rank import rank_covariance
from robreg_core.regression._rare_levels import blank_tests, rest_on_rare_levels
from robreg_core.regression._sen import sen_rule
from robreg_core.regression._wild import wild_rule

METHOD_TITLES = {
    "bootstrap": "percentile bootstrap",
    "fixed_scale": "bootstrap at a fixed scale",
    "asymptotic": "asymptotic inference",
    "hc3": "HC3 standard errors",
    "hc4": "HC4 standard errors",
    "wild": "wild bootstrap-t",
    "residual_bootstrap": "residual bootstrap",
}
RESAMPLING_METHODS = ("bootstrap", "fixed_scale", "wild", "residual_bootstrap")


class Outcome(NamedTuple):
    columns: ResultColumns
    replicates: Floats | None = None
    run: Resampling | None = None
    notes: Sequence[str] = ()


def choose_method(
    method: str | None,
    estimator: Estimator,
    offered: Collection[str] = METHOD_TITLES,
    for_least_squares: str = "hc4",
) -> str:
    least_squares, mm = isinstance(estimator, OLS), isinstance(estimator, MM)
    if method is None:
        return for_least_squares if least_squares else "fixed_scale" if mm else "bootstrap"
    check_choice("method", method, offered)
    applies = {"bootstrap": True, "asymptotic": True, "fixed_scale": mm}.get(method, least_squares)
    if not applies:
        owner = "mm" if method == "fixed_scale" else "ols"
        raise InputError(
            f"method={method!r} is for estimator={owner!r}, and does not apply to {estimator}; "
            "use method='bootstrap', or leave method= out"
        )
    return method


def _does_not_apply(method: str, what: object) -> InputError:
    return InputError(f"method={method!r} does not apply to {what}; use method='bootstrap'")


def _asymptotic(
    estimator: Estimator, data: RegressionData, fit: Solution, contrasts: Floats
) -> _covariance.Covariance:
    (group,) = data.groups
    match estimator:
        case OLS():
            return _covariance.least_squares_covariance(group, fit.residuals)
        case Huber(c=c):
            return _covariance.huber_covariance(group, fit, c)
        case MM(tied=True):
            return _covariance.tied_mm_covariance(group, fit)
        case MM() | S():
            covariance = _covariance.bisquare_covariance(group, fit)
            rows_needed = _doubts.MM_ROWS if isinstance(estimator, MM) else _doubts.S_ROWS
            _doubts.doubt_bisquare(group, np.asarray(fit.weights), contrasts, rows_needed)
            return covariance
        case Quantile(q=q):
            covariance, gaps = _covariance.quantile_covariance(group, q)
            _doubts.doubt_quantile(group, q, np.abs(fit.residuals) / gaps, contrasts)
            return covariance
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
    options: ResamplingOptions,
) -> Outcome:
    """Test the coefficients, or the fitted values at the design rows `points`, against 0."""
    (group,) = data.groups
    k = fit.coef.size
    require_rows(len(group.y), k + 1, f"inference on {k} coefficients", data.dropped)
    contrasts = np.eye(k) if points is None else points
    estimate = contrasts @ fit.coef

    if method in RESAMPLING_METHODS:
        require_replicate_room(options.n_resamples, max(len(contrasts), k))
    if method == "wild":
        return Outcome(*wild_rule(group, fit, contrasts, alpha, alternative, options))
    if method in RESAMPLING_METHODS:
        sampler: RowSampler | _core.Sampler
        if method == "residual_bootstrap":
            prepared = _core.prepare_refit(estimator.to_core(), group.x, group.y)
            sampler = _core.residual_sampler(fit.fitted, fit.residuals)
        else:
            prepared = prepare_rows(estimator, method, data, group, fit)
            sampler = RowSampler([group.rows])
        (coefs,), run = resample([prepared], options, sampler)
        noise = coefficient_noise(group)
        if points is None:
            replicates = without_noise(coefs, noise)
        else:
            replicates = without_noise(coefs @ points.T, noise[:1])
        df = bootstrap_df(group, fit, contrasts) if method == "fixed_scale" else None
        return Outcome(
            bootstrap_rule(estimate, replicates, df, alpha, alternative), replicates, run
        )

    if method != "asymptotic":
        covariance = _covariance.hc_covariance(group, fit, method)
    elif isinstance(estimator, TheilSen) and k == 2 and points is None:
        columns, notes = sen_rule(group, fit.coef, alpha, alternative)
        return Outcome(columns, notes=notes)
    else:
        covariance = _asymptotic(estimator, data, fit, contrasts)
    return _t_outcome(estimate, covariance.se(contrasts), covariance.df, alpha, alternative)


def bootstrap_rule(
    estimate: Floats, replicates: Floats, df: Floats | None, alpha: float, alternative: str
) -> ResultColumns:
    """Each row on its own: by percentiles, expanded if there are degrees of freedom."""
    if df is None:
        return percentile_rule(estimate, replicates, alpha, alternative)
    return expanded_rule(
        estimate, replicates, df, alternative, lambda z: t_rule(z, 1.0, None, alpha, alternative)
    )


def untestable(
    estimator: Estimator, method: str, groups: Sequence[Group], contrasts: Floats
) -> Mask:
    """The contrasts that rest on rare levels. The closed forms of least squares are exempt."""
    if isinstance(estimator, OLS) and method not in RESAMPLING_METHODS:
        return np.zeros(len(contrasts), dtype=bool)
    return rest_on_rare_levels(groups, contrasts, allowed_for=method == "fixed_scale")


def _t_outcome(estimate: Floats, se: Floats, df: int, alpha: float, alternative: str) -> Outcome:
    undefined = np.isnan(se)
    if not undefined.any():
        return Outcome(t_rule(estimate, se, df, alpha, alternative))
    message = "An asymptotic variance is negative, so its row is NaN; use method='bootstrap'."
    warn(message, RobregWarning)
    columns = t_rule(estimate, np.where(undefined, 1.0, se), df, alpha, alternative)
    blank_tests(columns, undefined)
    return Outcome(columns, notes=[message])
