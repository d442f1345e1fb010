"""`compare_slopes`: two groups' coefficients."""

from typing import Any

import numpy as np

from robreg_core._input import (
    ModelOptions,
    Null,
    Rng,
    alpha_of,
    check_alternative,
    check_null,
    check_resampling,
    read_grouped_regression,
)
from robreg_core.estimators import EstimatorOrDefault
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._groups import (
    fit_groups,
    line_figures,
    report,
    title,
)
from robreg_core.regression._leverage import apply_leverage_rule
from robreg_core.regression._model import coefficient_names
from robreg_core.results import Inference


def compare_slopes(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    group: Any = None,
    subject: Any = None,
    levels: Any = None,
    cluster: Any = None,
    weights: Any = None,
    weight_type: str | None = None,
    intercept: bool = True,
    estimator: EstimatorOrDefault = None,
    method: str | None = None,
    drop_leverage: bool = False,
    null: Null = 0.0,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
    nan_policy: str = "omit",
) -> Inference:
    """For each coefficient, the first group's less the second's, with an interval and a test.

    The errors may be skewed, heavy-tailed and of unequal variance. The rows are not adjusted
    for one another.

    Parameters
    ----------
    x, y, data
        Arrays, or a formula and a table, as in `fit`.
    group : str or array
        Each row's group: a column name with a formula, an array otherwise.
    subject : str or array, optional
        Ids that make the groups dependent. Rows are matched by id, never by position.
    levels : pair, optional
        The first and the second group. By default they stand in category order, else sorted.
    cluster, weights, weight_type, intercept
        As in `fit`. A cluster may lie inside one group or span both.
    estimator : str, Estimator or function, optional
        By default `"theil_sen"` for one numeric predictor and an untied outcome, and otherwise
        as in `fit`.
    method : {"bootstrap", "fixed_scale", "hc3", "hc4"}, optional
        By default `"fixed_scale"` for MM, `"hc3"` for OLS, and otherwise the percentile
        bootstrap. The bootstraps draw rows, or subjects.
    drop_leverage : bool
        First remove the rows whose predictors are outliers within their group.
    null, confidence_level, alternative, n_resamples, rng, workers, progress
        As in `Fit.infer`.
    nan_policy : {"omit", "raise"}

    Examples
    --------
    >>> import robreg_core as rr
    >>> gas = rr.datasets.load("whiteside")
    >>> rr.compare_slopes("Gas ~ Temp", gas, group="Insul", rng=1)["Temp"].pvalue < 0.05
    array([ True])
    """
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    model = ModelOptions(cluster, weights, weight_type, intercept)
    sample = read_grouped_regression(
        x, y, group, data=data, subject=subject, levels=levels, nan_policy=nan_policy, model=model
    )
    sample = apply_leverage_rule(sample, drop_leverage)
    options = check_resampling(n_resamples, rng, workers, progress)
    fits = fit_groups(sample, choose_estimator(estimator, sample, for_slope=True), method, options)
    names = coefficient_names(sample)
    differences = fits.estimates([1, -1], np.eye(len(names)))
    return report(
        title(fits, f"Coefficients for {sample.response}", percentiles=True),
        names,
        differences,
        differences.test(names, alpha, alternative, check_null(null, names)),
        line_figures(fits),
        confidence_level=confidence_level,
        alternative=alternative,
    )
