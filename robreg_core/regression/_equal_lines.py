"""`equal_lines_test`: one test that several groups share a regression."""

from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._input import (
    ModelOptions,
    Rng,
    check_flag,
    check_resampling,
    read_grouped_regression,
)
from robreg_core.errors import InputError
from robreg_core.estimators import EstimatorOrDefault
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._estimates import Estimates, across_groups
from robreg_core.regression._groups import fit_groups, line_figures, report, title
from robreg_core.regression._leverage import apply_leverage_rule
from robreg_core.regression._wald import wald_test
from robreg_core.results import Inference


def equal_lines_test(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    group: Any = None,
    levels: Any = None,
    slopes_only: bool = False,
    cluster: Any = None,
    weights: Any = None,
    weight_type: str | None = None,
    intercept: bool = True,
    estimator: EstimatorOrDefault = None,
    method: str | None = None,
    tie_correction: bool = True,
    drop_leverage: bool = False,
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
    nan_policy: str = "omit",
) -> Inference:
    """Test that two or more independent groups have the same coefficients.

    Wald's F test. With `method="bootstrap"`, `"asymptotic"` or one of OLS's, it is the published
    chi-square test with Johansen's small-sample correction (Wilcox and Clark 2015).

    Parameters
    ----------
    x, y, data, group, cluster, weights, weight_type, intercept, method, drop_leverage
        As in `compare_slopes`.
    estimator : str, Estimator or function, optional
        As in `fit`.
    levels : sequence, optional
        The groups to compare; by default all.
    slopes_only : bool
        Let the intercepts differ, and so test that the lines are parallel.
    tie_correction : bool
        As in `compare_lines`, with one factor for all the covariances.
    n_resamples, rng, workers, progress
        As in `Fit.infer`.
    nan_policy : {"omit", "raise"}

    Returns
    -------
    Inference
        One row. Its `replicates` are the statistics of the resamples about the estimates.
    """
    slopes_only = check_flag("slopes_only", slopes_only)
    tie_correction = check_flag("tie_correction", tie_correction)
    model = ModelOptions(cluster, weights, weight_type, intercept)
    sample = read_grouped_regression(
        x, y, group, data=data, levels=levels, nan_policy=nan_policy, exactly_two=False, model=model
    )
    sample = apply_leverage_rule(sample, drop_leverage)
    options = check_resampling(n_resamples, rng, workers, progress)
    fits = fit_groups(sample, choose_estimator(estimator, sample), method, options)

    # The test is the same in any basis. With the height at the centre, offsets cannot hurt it.
    basis = np.eye(sample.groups[0].k)
    if sample.predictors.intercept:
        basis[0, 1:] = np.median(np.concatenate([part.x for part in sample.groups]), axis=0)
        basis = basis[1:] if slopes_only else basis
    elif slopes_only and _core.dependent_column(sample.groups[0].x, True) is not None:
        raise InputError(
            "slopes_only=True lets the intercepts differ, but this model holds its intercept among "
            "its other columns; write it with one, without '0 +' or intercept=False"
        )
    groups = np.eye(len(sample.groups))
    differences = Estimates(fits, across_groups(groups[1:] - groups[0], basis), tie_correction)
    what = "parallel regressions" if slopes_only else "one regression"
    return report(
        title(fits, f"Test of {what} of {sample.response} in {len(groups)} groups"),
        ["equal slopes" if slopes_only else "equal lines"],
        fits,
        wald_test(differences),
        figures=line_figures(fits),
    )
