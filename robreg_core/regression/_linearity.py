"""`linearity_test`: whether a model has the right form."""

from typing import Any, TypeAlias

import numpy as np

from robreg_core import _core
from robreg_core._inference import Resampling, resample, tail_share
from robreg_core._input import (
    Floats,
    Group,
    ModelOptions,
    RegressionData,
    ResamplingOptions,
    Rng,
    check_resampling,
    read_regression,
    require_rows,
)
from robreg_core._progress import elapsed_time_as
from robreg_core.errors import InputError
from robreg_core.estimators import Estimator, EstimatorOrDefault
from robreg_core.regression._cumulated_residuals import cumulated_residuals
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._figures import residual_trend_figure
from robreg_core.regression._leverage import apply_leverage_rule, leverage_notes
from robreg_core.regression._model import Solution, solve, zero_level
from robreg_core.results import Inference

_Outcome: TypeAlias = tuple[Floats, Floats, Floats | None, Resampling | None]

# Rows or clusters.
_MIN_UNITS = 10
_CAUTION = "The cumulated residuals are not resistant: gross outliers in the outcome cost power."


def linearity_test(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    cluster: Any = None,
    estimator: EstimatorOrDefault = None,
    drop_leverage: bool = False,
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
    nan_policy: str = "omit",
) -> Inference:
    """Test that the outcome is linear in the model's columns. A small p speaks for a curve.

    A wild bootstrap of cumulated residuals (Stute, Gonzalez Manteiga and Presedo Quindimil 1998).
    The residuals are centred first, so that skewed errors do not pass for curvature.

    Parameters
    ----------
    x, y, data, cluster, drop_leverage, nan_policy
        As in `fit`. It takes at least 10 clusters.
    estimator : str, Estimator or function, optional
        By default a studentized test by weighted least squares, once the outcomes that `fit`
        rejects have been pulled in. A named one gives the published test, in which gross outliers
        cost power. That has no form for clusters, where the name only chooses the fit to pull to.
    n_resamples, rng, workers, progress
        As in `Fit.infer`.
    """
    sample = apply_leverage_rule(
        read_regression(x, y, data=data, nan_policy=nan_policy, model=ModelOptions(cluster)),
        drop_leverage,
    )
    (group,) = sample.groups
    minimum = max(_MIN_UNITS, group.x.shape[1] + 2)
    require_rows(len(group.y), minimum, "linearity_test", sample.dropped)
    clustered = group.n_clusters not in (None, len(group.y))
    if clustered and (count := group.n_clusters or 0) < _MIN_UNITS:
        raise InputError(f"linearity_test needs at least {_MIN_UNITS} clusters, not {count}")
    published = estimator is not None and not clustered
    if published and group.x.shape[1] > 1 and len(group.y) > _core.MAX_QUADRATIC_ROWS:
        raise InputError(
            f"{len(group.y):,} rows are past the limit of {_core.MAX_QUADRATIC_ROWS:,} for a "
            "linearity test with several predictors and a named estimator; leave estimator= out"
        )
    options = check_resampling(n_resamples, rng, workers, progress)
    chosen, notes = choose_estimator(estimator, sample)
    with elapsed_time_as(options.progress):
        fit = solve(chosen, sample, group, options.workers)
    if published:
        how, notes = f"{chosen._title}, wild bootstrap", (_CAUTION,)
        statistic, pvalue, replicates, run = _published_test(chosen, group, fit, options)
    else:
        how = f"least squares on outcomes pulled in by {chosen._phrase}, wild bootstrap-t"
        statistic, pvalue, replicates, run = _studentized_test(sample, fit, options)
    return Inference(
        f"Test that the model for {sample.response} has the right form: {how}",
        ["linearity"],
        statistic=statistic,
        pvalue=pvalue,
        n=group.n,
        n_clusters=sample.n_clusters,
        model=sample.in_words,
        estimators=[chosen._in_words],
        dropped=sample.dropped,
        replicates=replicates,
        resampling=run,
        notes=[*notes, *leverage_notes(chosen, sample)],
        figures={"residuals": residual_trend_figure(sample, fit)},
    )


def _is_exact(group: Group, fit: Solution) -> bool:
    return bool(np.abs(fit.residuals).max() <= zero_level(group))


def _published_test(
    estimator: Estimator, group: Group, fit: Solution, options: ResamplingOptions
) -> _Outcome:
    prepared, sampler = _core.prepare_linearity(estimator.to_core(), group.to_core())
    (roots,), run = resample([prepared], options, sampler)
    observed, pvalue = np.zeros(1), np.ones(1)
    if not _is_exact(group, fit):
        observed = prepared.evaluate()
        pvalue = tail_share(roots[~np.isnan(roots[:, 0])], observed)
    with np.errstate(over="ignore", under="ignore"):
        return observed**2, pvalue, roots**2, run


def _studentized_test(data: RegressionData, fit: Solution, options: ResamplingOptions) -> _Outcome:
    """By least squares: a robust refit would add its own noise, and cost a third of the power."""
    exact = _is_exact(data.groups[0], fit)
    sums = None if exact else cumulated_residuals(data, fit, options.progress)
    if sums is None:
        return np.zeros(1), np.ones(1), None, None
    signs = _core.sign_sampler(len(sums.table))
    (column_sums,), run = resample([_core.prepare_column_sums(sums.table)], options, signs)
    replicates = sums.replicates(column_sums)
    return sums.observed, tail_share(replicates, sums.observed), replicates, run
