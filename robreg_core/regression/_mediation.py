"""`mediation`: how much of an effect passes through a third variable."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._inference import Spreads, split_t_rule
from robreg_core._input import (
    Floats,
    ModelOptions,
    Null,
    RegressionData,
    Rng,
    alpha_of,
    check_alternative,
    check_null,
    check_resampling,
    read_regression,
    require_rows,
    seed_of,
    spelling,
)
from robreg_core.errors import InputError
from robreg_core.estimators import EstimatorOrDefault
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._group_fits import GroupFits
from robreg_core.regression._groups import require_room
from robreg_core.regression._leverage import leverage_notes
from robreg_core.regression._methods.base import TITLES, Bootstrap, methods_of
from robreg_core.regression._methods.quantile import require_rows_beyond
from robreg_core.regression._model import solve
from robreg_core.results import Inference

_LABELS = ("a", "b", "direct", "indirect", "total")


def mediation(
    data: Any,
    *,
    x: str,
    mediator: str,
    y: str,
    covariates: Sequence[str] | str = (),
    cluster: str | None = None,
    estimator: EstimatorOrDefault = None,
    null: Null = 0.0,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
    nan_policy: str = "omit",
) -> Inference:
    """The effect of `x` on `y`, split into a direct part and one that passes through `mediator`.

    `mediator ~ x + covariates` gives `a`, and `y ~ x + mediator + covariates` gives `direct` and
    `b`. `indirect` is a times b, and `total` is `direct` plus `indirect`. Both fits use the same
    rows and the same resamples. They are effects only if nothing else confounds the three.

    Parameters
    ----------
    data : table
    x, mediator, y : str
        Column names. `x` is a number, or a factor with two levels; the others are numbers.
    covariates : sequence of str
        Columns of numbers or factors.
    cluster : str, optional
        As in `fit`.
    estimator : str, Estimator or function, optional
        As in `fit`, where the default suits each of the two outcomes.
    null, confidence_level, alternative, n_resamples, rng, workers, progress
        As in `Fit.infer`.
    nan_policy : {"omit", "raise"}

    Examples
    --------
    >>> import robreg_core as rr
    >>> stack = rr.datasets.load("stackloss")
    >>> paths = rr.mediation(stack, x="Air_Flow", mediator="Water_Temp", y="stack_loss", rng=1)
    >>> paths.labels.tolist()
    ['a', 'b', 'direct', 'indirect', 'total']
    """
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    nulls = check_null(null, _LABELS)
    options = check_resampling(n_resamples, rng, workers, progress)
    options = replace(options, rng=seed_of(options.rng))
    both = []
    for model in _two_models(data, x, mediator, y, covariates, cluster, nan_policy):
        choice = choose_estimator(estimator, model)
        require_rows_beyond(choice.estimator, model)
        offered = methods_of(choice.estimator)
        method = next(m for m in offered if isinstance(m, Bootstrap) and m.calibrated)
        require_room(model, [method], options)
        solution = solve(choice.estimator, model, model.groups[0])
        both.append(GroupFits(model, choice, [solution], method, options))
    first, second = both

    paths = [(first, 1), (second, 2), (second, 1)]
    drawn = np.array([fits.resampled[0][0][:, j] for fits, j in paths])
    complete = ~np.isnan(drawn).any(axis=0)
    calibrated, df = np.full(drawn.shape, np.nan), np.empty(len(_LABELS))
    for row, (fits, j) in enumerate(paths):
        unit = np.eye(fits.coef.size)[j]
        calibrated[row, ~np.isnan(drawn[row])] = fits.coef[j] + fits.uncertainty.deviations(unit)
        df[row] = fits.uncertainty.spreads(unit[None])[3, 0]
    if not df[:3].all():
        raise InputError(f"too few rows: the effect of {x} or {mediator} rests on a single one")
    df[3:] = df[:2].min(), df[:3].min()
    estimate = _effects(np.array([fits.coef[j] for fits, j in paths]))
    deviations = _effects(calibrated[:, complete]) - estimate[:, None]
    se, below, above, _ = np.hstack([_core.split_spread(row) for row in deviations])
    if not below.all():
        raise InputError("a standard error is zero: too many rows lie exactly on one of the fits")

    estimators = " and ".join(dict.fromkeys(fits.choice.estimator._title for fits in both))
    run = second.resampled[1]._replace(n_failed=int(np.count_nonzero(~complete)))
    notes = [*dict.fromkeys(first.choice.notes + second.choice.notes)]
    if held := [term.name for term in second.data.predictors.terms[2:]]:
        notes.insert(0, f"Both regressions adjust for {', '.join(held)}.")
    return Inference(
        f"Mediation of {x} on {y} by {mediator}: {estimators}, {TITLES[second.method.name]}",
        _LABELS,
        estimand=f"effect per unit of {second.data.predictors.names[0]}, or for b, of {mediator}",
        confidence_level=confidence_level,
        alternative=alternative,
        n=second.data.n,
        n_clusters=second.data.n_clusters,
        estimators=[*dict.fromkeys(fits.choice.estimator._in_words for fits in both)],
        dropped=second.data.dropped,
        replicates=_effects(np.where(complete, drawn, np.nan)).T,
        resampling=run,
        notes=[*notes, *leverage_notes(second.choice.estimator, second.data)],
        **split_t_rule(estimate, Spreads(se, below, above, df), alpha, alternative, nulls),
    )


def _effects(paths: Floats) -> Floats:
    a, b, direct = paths
    return np.array([a, b, direct, a * b, direct + a * b])


def _two_models(
    table: Any, x: str, mediator: str, y: str, covariates: Any, cluster: Any, nan_policy: str
) -> tuple[RegressionData, RegressionData]:
    """The mediator's model is the outcome's, with one column moved to the left side."""
    others = (
        [covariates] if isinstance(covariates, str) or not np.iterable(covariates) else covariates
    )
    names = [y, x, mediator, *others]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise InputError(f"x, mediator, y and covariates must name different columns, not {names}")
    formula = "{} ~ {}".format(spelling(y), " + ".join(map(spelling, names[1:])))
    whole = read_regression(formula, table, nan_policy=nan_policy, model=ModelOptions(cluster))
    (group,), predictors = whole.groups, whole.predictors
    exposure, through, *_ = predictors.terms
    if len(exposure.columns) > 1:
        raise InputError(f"x must be a number or a factor with two levels, but {x!r} has more")
    if len(through.columns) > 1 or through.name in predictors.factors:
        raise InputError(f"the mediator must be a number, but {mediator!r} is a factor")
    require_rows(group.n, group.k + 1, "mediation", whole.dropped)
    rest = np.delete(group.x, 1, axis=1)
    kept = predictors.names[:1] + predictors.names[2:]
    reduced = whole._replace(
        response=mediator,
        predictors=type(predictors)(kept, kept),
        groups=(group._replace(x=rest, y=group.x[:, 1].copy(), variables=rest),),
    )
    return reduced, whole
