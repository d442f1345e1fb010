"""`equal_lines_test`: one test that several groups share a regression."""

from typing import Any

import numpy as np

from robreg_core._inference import johansen_chi2
from robreg_core._input import Floats, Rng, check_flag, check_resampling, read_grouped_regression
from robreg_core.errors import InputError
from robreg_core.estimators import EstimatorOrDefault
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._groups import fit_groups
from robreg_core.regression._leverage import apply_leverage_rule
from robreg_core.regression._model import coefficient_noise
from robreg_core.regression._ties import variance_inflation
from robreg_core.results import Inference


def equal_lines_test(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    group: Any = None,
    levels: Any = None,
    slopes_only: bool = False,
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

    A Wald statistic with Johansen's small-sample correction (Wilcox and Clark 2015).

    Parameters
    ----------
    x, y, data, group, method, drop_leverage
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
        One row. Its `replicates` are the Wald statistics of the resamples about the estimates.
    """
    slopes_only = check_flag("slopes_only", slopes_only)
    tie_correction = check_flag("tie_correction", tie_correction)
    sample = read_grouped_regression(
        x, y, group, data=data, levels=levels, nan_policy=nan_policy, exactly_two=False
    )
    sample = apply_leverage_rule(sample, drop_leverage)
    options = check_resampling(n_resamples, rng, workers, progress)
    tested = np.eye(len(sample.predictors.names) + 1)
    fits = fit_groups(sample, choose_estimator(estimator, sample), method, options, tested[1:])

    # The test is the same in any basis. In this one, offsets and units cannot hurt the inverses.
    tested[0, 1:] = np.median(np.concatenate([part.x for part in sample.groups]), axis=0)
    noise = coefficient_noise(*sample.groups)
    tested = (tested / np.where(noise > 0, noise, 1.0)[:, None])[int(slopes_only) :]
    weights = np.array(
        [
            _precision(tested @ fits.root(variation), part.label)
            for part, variation in zip(sample.groups, fits.variation, strict=True)
        ]
    )
    if not fits.estimator.moves_in_steps and fits.method == "fixed_scale":
        # So nearly least squares that the resamples miss the rows spent on the fit, as HC0 does.
        k = len(sample.predictors.names) + 1
        weights *= np.array([1 - k / len(part.y) for part in sample.groups])[:, None, None]
    if np.linalg.cond(weights.sum(axis=0)) > 1e14:
        raise InputError(
            "the groups' covariances are singular or differ too much in size to be combined; "
            "look for a gross outlier, such as a code for missing values"
        )
    coefs = np.array([fit.coef for fit in fits.fits])
    statistic = float(_wald(weights, ((coefs - coefs[0]) @ tested.T)[:, None])[0])
    rest = np.eye(len(tested)) - np.linalg.solve(weights.sum(axis=0), weights)
    traces = np.einsum("gij,gji->g", rest, rest) + np.einsum("gii->g", rest) ** 2
    correction = float(traces @ [0.5 / (len(part.y) - 1) for part in sample.groups])
    df = len(tested) * (len(coefs) - 1)
    replicates, inflation = None, 1.0
    if fits.run:
        replicates = _wald(weights, (np.array(fits.variation) - coefs[:, None]) @ tested.T)[:, None]
        if tie_correction and fits.moves_in_steps():
            inflation = float(variance_inflation(replicates, df)[0])
            statistic, replicates = statistic / inflation, replicates / inflation
    return Inference(
        fits.title(f"Test of one regression of {sample.response} in {len(coefs)} groups"),
        ["equal slopes" if slopes_only else "equal lines"],
        statistic=statistic,
        df=df,
        pvalue=johansen_chi2(statistic, df, correction),
        replicates=replicates,
        figures=fits.figures(),
        **fits.report(tie_corrected=inflation > 1),
    )


def _precision(root: Floats, label: str) -> Floats:
    """The inverse of `root @ root.T`, where 1 is the size of a rounding error."""
    directions, lengths, _ = np.linalg.svd(root, full_matrices=False)
    if lengths.size < len(root) or lengths[-1] <= max(1.0, 1e-12 * lengths[0]):
        raise InputError(
            f"the covariance of the coefficients is singular in group {label!r}: a standard error "
            "is zero, as when most rows lie exactly on the fit, or its outcome is constant. "
            "Leave estimator= out, or compare the groups two at a time with compare_lines"
        )
    precision: Floats = (directions / lengths) @ (directions / lengths).T
    return precision


def _wald(weights: Floats, coefs: Floats) -> Floats:
    """For groups x sets x k coefficients, each set's weighted spread about its weighted mean."""
    mean = (coefs @ weights).sum(axis=0) @ np.linalg.inv(weights.sum(axis=0))
    spread: Floats = ((coefs - mean) @ weights * (coefs - mean)).sum(axis=(0, 2))
    return spread
