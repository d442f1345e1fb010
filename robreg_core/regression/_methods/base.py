"""The kinds of method, and what closed forms have in common.

A covariance is computed for an orthonormal basis of the design and in units of a residual scale,
so that the data's units and offsets cannot overflow or cancel.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Flag, auto
from functools import singledispatch
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference import Numbers, Resampling, ResultColumns
from robreg_core._input import Floats, Group, ResamplingOptions
from robreg_core.errors import InputError
from robreg_core.estimators import Estimator
from robreg_core.regression._model import Solution, fitted_group, zero_level

NORMAL = NormalDist()
Z_975 = NORMAL.inv_cdf(0.975)
TITLES = {
    "bootstrap": "percentile bootstrap",
    "calibrated": "calibrated bootstrap",
    "fixed_scale": "calibrated bootstrap at a fixed scale",
    "sandwich": "sandwich standard errors",
    "asymptotic": "asymptotic inference",
    "hc3": "HC3 standard errors",
    "hc4": "HC4 standard errors",
    "wild": "wild bootstrap-t",
    "residual_bootstrap": "residual bootstrap",
}
CURE = "leave method= out, for a bootstrap that keeps its level."
# Beyond this condition number an inverse has under four digits.
_SINGULAR = 1e12
_MOST_LISTED = 2_000_000


class Covariance(NamedTuple):
    """The sum of the outer products of the rows of `deviations`, with its degrees of freedom.

    Rows that are each observation's influence let dependent groups be compared. A sandwich that is
    not positive definite has `signs`. `doubt` warns of contrasts for which the test fails.
    """

    deviations: Floats
    df: int
    signs: Floats | None = None
    doubt: Callable[[Floats], None] | None = None


class Tested(NamedTuple):
    """The rows of a result, and what stands behind them."""

    columns: ResultColumns
    replicates: Floats | None = None
    run: Resampling | None = None
    notes: Sequence[str] = ()


class Structure(Flag):
    """What data have beyond one group of independent rows."""

    GROUPS = auto()
    LINKED = auto()
    """By subjects, or by clusters that span them."""
    CLUSTERS = auto()


ANY_STRUCTURE = Structure.GROUPS | Structure.LINKED | Structure.CLUSTERS


@dataclass(frozen=True)
class Method:
    """A default is the first that `allows` the data's structure, and `suits` each group's fit.

    A `calibrated` method gives each estimate the degrees of freedom of the rows or clusters on
    which it rests. One that is `calibrated_together` does so only for several estimates at once.
    """

    name: str
    _: KW_ONLY
    allows: Structure = Structure.GROUPS
    suits: Callable[[Estimator, Group, Solution], object] | None = None
    findings: Sequence[Any] = field(default=(), compare=False)
    """What `suits` gave for each group, once it has chosen this method."""
    default_for_groups: bool = False
    needs_one_predictor: bool = False
    calibrated: bool = False
    calibrated_together: bool = False
    tests_rare_levels: bool = False


@dataclass(frozen=True)
class ClosedForm(Method):
    covariance: Callable[[Group, Solution], Covariance]


@dataclass(frozen=True)
class Bootstrap(Method):
    """Rows or clusters are drawn, unless `new_response` gives the sampler of one group's fit."""

    prepare: Callable[[Group, Solution], _core.Prepared]
    new_response: Callable[[Group, Solution], _core.Sampler] | None = None


@dataclass(frozen=True)
class Inversion(Method):
    """A test of one fit's contrasts, whose interval holds the values that it does not reject."""

    test: Callable[[Group, Solution, Floats, float, str, ResamplingOptions, Numbers], Tested]


ONE_GROUP = Structure(0)
LARGE_SAMPLE = Method(
    "sandwich",
    allows=Structure.GROUPS | Structure.CLUSTERS,
    suits=lambda *fitted: fitted_group(*fitted).sufficient_sandwich(),
    calibrated=True,
)


def row_bootstraps(estimator: Estimator) -> list[Bootstrap]:
    """Each resample is fitted afresh: calibrated, and as published."""

    def refit(group: Group, fit: Solution) -> _core.Prepared:
        return _core.prepare_fit(estimator.to_core(), group.to_core())

    def roughly(group: Group, fit: Solution) -> _core.Prepared:
        if fit.scale == 0:  # An exact fit has no standard error to measure roughness by.
            return refit(group, fit)
        return _core.prepare_roughly(estimator.to_core(), group.to_core(), fit.coef)

    return [
        Bootstrap("calibrated", roughly, allows=ANY_STRUCTURE, suits=_is_smooth, calibrated=True),
        Bootstrap("bootstrap", refit, allows=ANY_STRUCTURE),
    ]


def _is_smooth(estimator: Estimator, group: Group, fit: Solution) -> bool:
    """Replicates that mostly stay put, and now and then jump a step, must not be shrunk."""
    if fit.scale == 0 or not estimator.moves_in_steps:
        return fit.scale > 0
    return not _core.has_lumpy_replicates(group.to_core(), fit.residuals)


@singledispatch
def methods_of(estimator: Estimator) -> list[Method]:
    """The methods that an estimator has, in order of preference."""
    return [*row_bootstraps(estimator)]


def sandwich(to_coef: Floats, matrix: Floats, df: int) -> Covariance:
    """The covariance `to_coef @ matrix @ to_coef.T`."""
    sizes, directions = np.linalg.eigh(matrix)
    signs = np.sign(sizes) if sizes[0] < 0 else None
    return Covariance((to_coef @ directions * np.sqrt(np.abs(sizes))).T, df, signs)


def refuse_sampling_weights(group: Group, method: str) -> None:
    """For a method that takes the weighted residuals to have one variance."""
    if group.weight_type == "sampling":
        raise InputError(
            f"method={method!r} assumes equal variances here, which sampling weights rule out; "
            "leave method= out"
        )


def plain_rows(group: Group, fit: Solution, what: str) -> tuple[Group, Solution]:
    """The same fit as one of rows without weights, for a method that needs each observation.

    Frequencies repeat the rows, and other weights scale them, as least squares does.
    """
    if group.weights is None:
        return group, fit
    if group.frequencies is None:
        scaled = group._replace(
            weights=group.weights if group.loss_weights is None else group.loss_weights,
            weight_type="precision",
        ).scaled
        plain = group._replace(x=scaled(group.design()), y=scaled(group.y), intercept=False)
        fit = fit._replace(fitted=scaled(fit.fitted), residuals=scaled(fit.residuals))
    elif group.n <= _MOST_LISTED:
        rows = np.arange(len(group.y)).repeat(group.frequencies)
        plain = group.take(rows)
        fit = fit._replace(fitted=fit.fitted[rows], residuals=fit.residuals[rows])
    else:
        raise InputError(
            f"{what} lists every observation, and the frequencies add up to {group.n:,}, past its "
            f"limit of {_MOST_LISTED:,}; the default method of infer has none"
        )
    return plain._replace(weights=None, weight_type=None), fit


def require_scale(scale: float, group: Group) -> float:
    """For a scale of the residuals as `Group.scaled` gives them."""
    if scale <= zero_level(group._replace(y=group.scaled(group.y))):
        raise InputError(
            "the standard error is zero, because so many rows lie exactly on the fit"
            + (f" in group {group.label!r}" if group.label else "")
            + "; leave method= out"
        )
    return scale


def inverse(matrix: Floats) -> Floats:
    if np.linalg.cond(matrix) > _SINGULAR:
        raise InputError(
            "the asymptotic covariance is singular for these data, as happens with few rows or "
            "many ties; leave method= out"
        )
    return np.asarray(np.linalg.inv(matrix), dtype=np.float64)
