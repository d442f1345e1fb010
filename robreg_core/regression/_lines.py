"""`compare_lines`: two groups' fitted values at design points."""

from typing import Any

from robreg_core._input import (
    ModelOptions,
    Null,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_resampling,
    read_grouped_regression,
)
from robreg_core.estimators import EstimatorOrDefault
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._design_points import (
    asks_for_rule,
    line_points,
    read_points,
    warn_of_extrapolation,
)
from robreg_core.regression._figures import difference_figure
from robreg_core.regression._groups import (
    fit_groups,
    line_figures,
    report,
    require_group_sizes,
    title,
)
from robreg_core.regression._leverage import apply_leverage_rule
from robreg_core.results import Inference


def compare_lines(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    group: Any = None,
    at: Any = None,
    subject: Any = None,
    levels: Any = None,
    cluster: Any = None,
    weights: Any = None,
    weight_type: str | None = None,
    intercept: bool = True,
    estimator: EstimatorOrDefault = None,
    adjust: str = "max_t",
    method: str | None = None,
    tie_correction: bool = True,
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
    """Where two regression lines differ: the first's fitted values less the second's.

    Parameters
    ----------
    x, y, data, group, subject, levels, cluster, weights, weight_type, intercept, method
        As in `compare_slopes`.
    estimator, drop_leverage
        As in `fit`.
    at : array, table or "wilcox", optional
        The design points, as values of the original variables. For one variable, the default is
        up to five even steps over the range that the groups share, and `"wilcox"` gives the
        published rule's points.
    adjust : {"max_t", "holm", "hochberg", "smm", "none"}
        How the p-values and intervals are made to hold for all points together. `"max_t"` uses
        the joint law of the statistics; the next three ignore their correlation and lose power.
    tie_correction : bool
        Where ties make a named estimator move in steps, widen each bootstrap standard error until
        its 90% and 98% normal intervals hold those shares of the replicates. Without it, the test
        rejects too often.
    null, confidence_level, alternative, n_resamples, rng, workers, progress
        As in `Fit.infer`.
    nan_policy : {"omit", "raise"}

    Returns
    -------
    Inference
        A row per point. For one variable, `plot()` draws the lines and
        `plot(kind="difference")` their difference.
    """
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    check_choice("adjust", adjust, ("max_t", "holm", "hochberg", "smm", "none"))
    tie_correction = check_flag("tie_correction", tie_correction)
    model = ModelOptions(cluster, weights, weight_type, intercept)
    sample = read_grouped_regression(
        x, y, group, data=data, subject=subject, levels=levels, nan_policy=nan_policy, model=model
    )
    sample = apply_leverage_rule(sample, drop_leverage)
    require_group_sizes(sample)
    if asks_for_rule(at):
        points = line_points(sample, published=at is not None)
    else:
        points = read_points(sample, at)
        warn_of_extrapolation(sample, points)
    labels = sample.predictors.labels(points)
    nulls = check_null(null, labels)
    options = check_resampling(n_resamples, rng, workers, progress)
    fits = fit_groups(sample, choose_estimator(estimator, sample), method, options, points)
    differences = fits.estimates([1, -1], sample.groups[0].design(points.x))
    if figures := line_figures(fits):
        figures["difference"] = difference_figure(sample)
    return report(
        title(fits, f"Fitted {sample.response} at design points"),
        labels,
        differences,
        differences.test_together(
            alpha, alternative, adjust, tie_correction=tie_correction, null=nulls
        ),
        figures,
        points=points,
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=adjust,
    )
