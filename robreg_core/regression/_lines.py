"""`compare_lines`: the groups' fitted values at design points."""

from typing import Any

import numpy as np

from robreg_core._inference import Band
from robreg_core._input import (
    Compare,
    Floats,
    ModelOptions,
    Null,
    Points,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_resampling,
    read_grouped_regression,
)
from robreg_core.errors import InputError
from robreg_core.estimators import EstimatorOrDefault
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._design_points import (
    MAX_POINTS,
    asks_for_rule,
    line_points,
    read_points,
    spread_points,
    warn_of_extrapolation,
)
from robreg_core.regression._estimates import ADJUSTMENTS, Estimates, across_groups
from robreg_core.regression._figures import difference_figure
from robreg_core.regression._groups import (
    fit_groups,
    line_figures,
    read_comparisons,
    report,
    require_group_sizes,
    title,
)
from robreg_core.regression._leverage import apply_leverage_rule
from robreg_core.results import Inference
from robreg_core.results._figures import Curves


def compare_lines(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    group: Any = None,
    at: Any = None,
    subject: Any = None,
    levels: Any = None,
    compare: Compare | None = None,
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
    compare : {"pairwise", "control"} or dict, optional
        As in `compare_slopes`. The rows go by comparison, then by point, all adjusted together.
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
        A row per point. For one variable, `plot()` draws the lines. With two groups too,
        `regions` says where they differ, and `plot(kind="difference")` draws its band.
    """
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    check_choice("adjust", adjust, ADJUSTMENTS)
    tie_correction = check_flag("tie_correction", tie_correction)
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
    require_group_sizes(sample)
    if asks_for_rule(at):
        points = line_points(sample, published=at is not None)
    else:
        points = read_points(sample, at)
        warn_of_extrapolation(sample, points)
    pairs, over_groups = read_comparisons(sample, compare)
    if len(pairs) * len(points.x) > MAX_POINTS:
        raise InputError(f"compare= gives more than the limit of {MAX_POINTS:,} rows")
    places = sample.predictors.labels(points)
    labels = [f"{pair} | {place}" if pair else place for pair in pairs for place in places]
    nulls = check_null(null, labels)
    options = check_resampling(n_resamples, rng, workers, progress)
    fits = fit_groups(sample, choose_estimator(estimator, sample), method, options, len(labels))
    design = sample.groups[0].design(points.x)
    differences = Estimates(fits, across_groups(over_groups, design), tie_correction)
    if differences.untestable.all():
        raise InputError(
            f"too few rows: in one of the groups, the tests would rest on {differences.lack}"
        )
    tested = differences.test_together(labels, alpha, alternative, adjust, nulls)
    band, figures = None, line_figures(fits)
    if isinstance(lines := figures.get("lines"), Curves) and len(pairs) == 1:
        figures["difference"] = difference_figure(sample)
        knots = points if at is None else spread_points(sample)
        level = nulls if isinstance(nulls, float) else 0.0
        if knots is not None and fits.signs is None:
            matrix = across_groups(over_groups, sample.groups[0].design(knots.x))
            at_knots = differences if at is None else Estimates(fits, matrix, tie_correction)
            band = _band(lines, over_groups, knots, at_knots, (alpha, alternative, level))
    return report(
        title(fits, f"Fitted {sample.response} at design points"),
        labels,
        fits,
        tested,
        figures=figures,
        estimand=pairs[0] if len(pairs) == 1 else "difference between groups",
        sides_of=design if compare is None else None,
        points=Points(*(np.concatenate([part] * len(pairs)) for part in points)),
        band=band,
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=adjust,
    )


def _band(
    lines: Curves,
    over_groups: Floats,
    knots: Points,
    at_knots: Estimates,
    test: tuple[float, str, float],
) -> Band | None:
    """Over the range that the groups share. `test` has alpha, the alternative and the null."""
    fits, groups = at_knots.fits, lines.groups
    low = max(float(group.variables.min()) for group in groups)
    high = min(float(group.variables.max()) for group in groups)
    if low >= high:
        return None
    difference = across_groups(over_groups, np.eye(groups[0].k))
    return Band(
        lines.variable,
        lines.grids[0] if lines.grids else None,
        (low, high),
        difference @ fits.coef,
        difference @ fits.root,
        knots.variables[:, 0],
        at_knots.spreads,
        at_knots.shared_df,
        *test,
    )
