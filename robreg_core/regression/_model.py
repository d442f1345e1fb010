"""One group's linear model: the call into the core, and what every procedure needs from it."""

import itertools
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group, Mask, Predictors, RegressionData, default_workers
from robreg_core.errors import ConvergenceWarning, ExactFitWarning, InputError, TiesWarning, warn
from robreg_core.estimators import Estimator, Quantile

ZERO = 1e-8
"""A residual or a standard error counts as zero up to this share of the outcome's spread."""
# A sound robust fit's mean absolute residual is within a few percent of the least possible.
_POOR = 1.1


class Solution(NamedTuple):
    """The core's result, in a form that pickles."""

    coef: Floats
    fitted: Floats
    residuals: Floats
    weights: Floats | None
    outliers: Mask
    scale: float
    objective: float | None
    converged: bool
    details: dict[str, Floats]

    @property
    def outlier_scale(self) -> float:
        """The scale by which residuals are judged. That of the tied fit is wider than `scale`."""
        return self.scale and float(self.details.get("last_scale", [self.scale])[0])

    @classmethod
    def of(cls, result: _core.FitResult) -> "Solution":
        return cls._make([getattr(result, field) for field in cls._fields])


def solve(
    estimator: Estimator, data: RegressionData, group: Group, workers: int | None = None
) -> Solution:
    """Fit one group, and warn of a fit that is exact, pinned by ties, or did not converge."""
    where = f" in group {group.label!r}" if group.label else ""
    threads = default_workers() if workers is None else workers
    try:
        result = _core.fit(estimator.to_core(), group.to_core(data.predictors.names), threads)
    except InputError as error:
        cause = _empty_cell(data.predictors, group) or error
        raise InputError(f"in group {group.label!r}: {cause}" if where else str(cause)) from None
    if not result.converged:
        warn(f"The {estimator.name} fit{where} did not converge.", ConvergenceWarning)
    elif estimator.is_back_fitted and group.x.shape[1] > 1 and _is_poor(group, result.residuals):
        warn(
            f"Back-fitting left the {estimator.name} fit{where} far from the data: median "
            "regression has much smaller residuals. Leave estimator= out, or use 'rank'.",
            ConvergenceWarning,
        )
    if result.scale == 0:
        warn(
            f"The {estimator.name} fit{where} is exact: so many rows lie on it that its scale "
            "is 0, and all other rows count as outliers.",
            ExactFitWarning,
        )
    # An exact sloped line is a finding. A flat one only repeats the commonest value.
    on_a_slope = result.scale == 0 and np.ptp(result.fitted) > zero_level(group)
    if (
        estimator.moves_in_steps
        and not on_a_slope
        and _core.is_pinned(group.to_core(), result.residuals)
    ):
        warn(
            f"Ties in the outcome pin the {estimator.name} fit{where}: it moves only in whole "
            "steps, and its tests have little power. Leave estimator= out, for one that suits "
            "ties.",
            TiesWarning,
        )
    return Solution.of(result)


def _empty_cell(predictors: Predictors, group: Group) -> str | None:
    """The first combination of levels that a term needs and the rows lack, in words."""
    for term in predictors.terms:
        factors = {name: own for name, own in predictors.factors.items() if name in term.variables}
        columns = [predictors.variables.index(name) for name in factors]
        present = set(map(tuple, group.variables[:, columns].tolist()))
        for cell in itertools.product(*(range(len(own)) for own in factors.values())):
            if present and cell not in present:
                levels = zip(factors.items(), cell, strict=True)
                named = ", ".join(f"{name} = {own[j]}" for (name, own), j in levels)
                return (
                    f"the cell {named} is empty, so {term.name} is constant or collinear there and "
                    "cannot be estimated; merge levels, or leave the term out"
                )
    return None


def _is_poor(group: Group, residuals: Floats) -> bool:
    """Whether median regression beats these residuals, in their bulk and in their tails."""
    rival = group.repeat(np.abs(_core.fit(Quantile().to_core(), group.to_core()).residuals))
    sizes = group.repeat(np.abs(residuals))
    # It passes through a row for each coefficient, and gains that share by chance alone.
    margin = _POOR + group.k / group.n
    in_tails = sizes.mean() > margin * rival.mean() + zero_level(group)
    return bool(in_tails and np.median(sizes) > np.median(rival))


def fitted_group(estimator: Estimator, group: Group, fit: Solution) -> _core.FittedGroup:
    return _core.FittedGroup(group.to_core(), fit, estimator.resists_leverage)


def residual_df(group: Group) -> int:
    return group.n - group.k if (clusters := group.n_clusters) is None else clusters - 1


def coefficient_names(data: RegressionData) -> tuple[str, ...]:
    return ("Intercept",) * data.predictors.intercept + data.predictors.names


def summary(name: str, values: Floats, *parameters: float) -> float:
    return float(_core.summarize(name, values, parameters)[0])


def zero_level(*groups: Group) -> float:
    """The size up to which something in the outcome's units counts as zero."""
    return ZERO * max(summary("spread", group.y) for group in groups)


def independent_columns(x: Floats, intercept: bool = True) -> list[int]:
    """The columns left once each that follows from any intercept and those before it is out."""
    kept = list(range(x.shape[1]))
    while kept and (dependent := _core.dependent_column(x[:, kept], intercept)) is not None:
        del kept[dependent]
    return kept


def strength(fitted: Floats, y: Floats) -> float:
    """Wilcox's explanatory strength of association, or NaN where it is undefined."""
    try:
        total = summary("percentage_bend_scale", y, 0.2)
        if total == 0:
            return np.nan
        ratio = summary("percentage_bend_scale", fitted, 0.2) / total
        return ratio if ratio < 1 else abs(_core.correlation("percentage_bend", fitted, y))
    except InputError:
        return np.nan
