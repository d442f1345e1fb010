"""`linearity_test`: whether a model has the right form."""

from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._inference import resample, tail_share
from robreg_core._input import ModelOptions, Rng, check_resampling, read_regression, require_rows
from robreg_core.errors import InputError
from robreg_core.estimators import OLS, EstimatorOrDefault
from robreg_core.regression._basis import orthonormal_basis, residual_freedom
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._figures import residual_trend_figure
from robreg_core.regression._leverage import apply_leverage_rule, leverage_notes
from robreg_core.regression._methods.bisquare import pulled_in
from robreg_core.regression._model import solve, zero_level
from robreg_core.results import Inference

_MIN_ROWS = 10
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
        As in `fit`.
    estimator : str, Estimator or function, optional
        By default least squares, once the outcomes that `fit` rejects have been pulled in. With a
        named one, gross outliers in the outcome cost power.
    n_resamples, rng, workers, progress
        As in `Fit.infer`.
    """
    sample = apply_leverage_rule(
        read_regression(x, y, data=data, nan_policy=nan_policy, model=ModelOptions(cluster)),
        drop_leverage,
    )
    (group,) = sample.groups
    minimum = max(_MIN_ROWS, group.x.shape[1] + 2)
    require_rows(len(group.y), minimum, "linearity_test", sample.dropped)
    if group.x.shape[1] > 1 and len(group.y) > _core.MAX_QUADRATIC_ROWS:
        raise InputError(
            f"{len(group.y):,} rows are past the limit of {_core.MAX_QUADRATIC_ROWS:,} for a "
            "linearity test with several predictors"
        )
    options = check_resampling(n_resamples, rng, workers, progress)
    chosen, notes = choose_estimator(estimator, sample)
    fit = solve(chosen, sample, group)
    if estimator is None:
        # A robust refit would add its own noise to the sums, and cost a third of the power.
        # A residual is smaller than its error, by the factor that HC2 takes out.
        widening = 1 / np.sqrt(residual_freedom(group, orthonormal_basis(group).q))
        prepared, sampler = _core.prepare_linearity(
            OLS().to_core(), group._replace(y=pulled_in(group, fit)).to_core(), widening
        )
        how = f"ols on outcomes pulled in by {chosen}"
    else:
        prepared, sampler = _core.prepare_linearity(
            chosen.to_core(), group.to_core(), np.ones(len(group.y))
        )
        how, notes = str(chosen), (_CAUTION,)
    (roots,), run = resample([prepared], options, sampler)
    if np.abs(fit.residuals).max() <= zero_level(group):
        observed, pvalue = np.zeros(1), np.ones(1)
    else:
        observed = prepared.evaluate()
        pvalue = tail_share(roots[~np.isnan(roots[:, 0])], observed)
    with np.errstate(over="ignore", under="ignore"):
        statistic, replicates = observed**2, roots**2
    return Inference(
        f"Test that the model for {sample.response} has the right form: {how}, wild bootstrap",
        ["linearity"],
        statistic=statistic,
        pvalue=pvalue,
        n=group.n,
        n_clusters=sample.n_clusters,
        dropped=sample.dropped,
        replicates=replicates,
        resampling=run,
        notes=[*notes, *leverage_notes(chosen, sample)],
        figures={"residuals": residual_trend_figure(sample, fit)},
    )
