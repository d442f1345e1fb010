"""`compare_slopes`: the groups' coefficients."""

from typing import Any

import numpy as np

from robreg_core._input import (
    Compare,
    ModelOptions,
    Null,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_null,
    check_resampling,
    read_grouped_regression,
)
from robreg_core.estimators import EstimatorOrDefault
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._estimates import ADJUSTMENTS, Estimates, across_groups
from robreg_core.regression._groups import (
    fit_groups,
    line_figures,
    read_comparisons,
    report,
    stacked,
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
    compare: Compare | None = None,
    adjust: str = "max_t",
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

    The errors may be skewed, heavy-tailed and of unequal variance. The coefficients are not
    adjusted for one another.

    Parameters
    ----------
    x, y, data
        Arrays, or a formula and a table, as in `fit`.
    group : str or array
        Each row's group: a column name with a formula, an array otherwise.
    subject : str or array, optional
        Ids that make the groups dependent. Rows are matched by id, never by position.
    levels : sequence, optional
        The groups, in order. By default they stand in category order, else sorted.
    compare : {"pairwise", "control"} or dict, optional
        For any number of groups: a - b, a - c, b - c; each other group minus the first; or by
        label, weights over the groups. The rows go by coefficient, then by comparison.
    adjust : {"max_t", "holm", "hochberg", "smm", "none"}
        With `compare`, how each coefficient's rows are adjusted for one another.
    cluster, weights, weight_type, intercept
        As in `fit`. A cluster may lie inside one group or span both.
    estimator : str, Estimator or function, optional
        By default `"theil_sen"` for one numeric predictor and an untied outcome, and otherwise
        as in `fit`.
    method : str, optional
        As in `Fit.infer`, but the default for OLS is `"hc3"`. The bootstraps draw rows, subjects
        or clusters; `"asymptotic"` needs independent rows.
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
        x,
        y,
        group,
        data=data,
        subject=subject,
        levels=levels,
        nan_policy=nan_policy,
        exactly_two=compare is None,
        takes_compare=True,
        model=model,
    )
    sample = apply_leverage_rule(sample, drop_leverage)
    options = check_resampling(n_resamples, rng, workers, progress)
    check_choice("adjust", adjust, ADJUSTMENTS)
    pairs, over_groups = read_comparisons(sample, compare)
    names = coefficient_names(sample)
    labels = [f"{name}: {pair}" if pair else name for name in names for pair in pairs]
    nulls = check_null(null, labels)
    choice = choose_estimator(estimator, sample, for_slope=True)
    fits = fit_groups(sample, choice, method, options, len(labels))
    unit = np.eye(len(names))
    families = [across_groups(over_groups, row[None]) for row in unit]
    adjusted = len(pairs) > 1 and adjust != "none"
    if adjusted:
        own_labels = np.reshape(labels, (len(names), -1)).tolist()
        own_nulls = np.broadcast_to(nulls, len(labels)).reshape(len(names), -1)
        tests = [
            Estimates(fits, rows).test_together(own, alpha, alternative, adjust, at)
            for rows, own, at in zip(families, own_labels, own_nulls, strict=True)
        ]
        tested = stacked(tests, len(pairs))
        tested.columns["null"] = nulls
        tested = tested._replace(notes=["Rows are adjusted within a coefficient.", *tested.notes])
    else:
        tested = Estimates(fits, np.concatenate(families)).test(labels, alpha, alternative, nulls)
    if compare is not None and len(pairs) == 1 and adjust != "none":
        tested.columns["pvalue_adjusted"] = tested.columns["pvalue"]
    return report(
        title(fits, f"Coefficients for {sample.response}", percentiles=not adjusted),
        labels,
        fits,
        tested,
        figures=line_figures(fits),
        estimand="difference between groups",
        sides_of=unit if compare is None else None,
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=None if compare is None else adjust,
    )
