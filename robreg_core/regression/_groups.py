"""The same model fitted in each group, with the sampling variation of its coefficients."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference import Resampling, resample
from robreg_core._input import Floats, RegressionData, check_choice, require_rows
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.estimators import OLS, Estimator
from robreg_core.regression import _figures
from robreg_core.regression._covariance import gram_root, hc_influence
from robreg_core.regression._infer import METHOD_TITLES
from robreg_core.regression._leverage import leverage_notes
from robreg_core.regression._model import Solution, solve
from robreg_core.regression._ties import TIE_NOTE, is_heavily_tied
from robreg_core.results import Figure

_SMALL_GROUP = 20


class GroupFits(NamedTuple):
    """`variation` has, for each group, the bootstrap's coefficients or each row's influence."""

    data: RegressionData
    estimator: Estimator
    method: str
    fits: list[Solution]
    variation: list[Floats]
    run: Resampling | None

    @property
    def df(self) -> int | None:
        """Of a t statistic for a difference of two groups; None for the normal law."""
        if self.run:
            return None
        free = [len(group.y) - group.x.shape[1] - 1 for group in self.data.groups]
        return free[0] if self.data.paired else sum(free)

    def root(self, variation: Floats) -> Floats:
        """A k x k matrix L such that L L' is the covariance that `variation` stands for."""
        if self.run:
            if self.run.n_failed:
                variation = variation[~np.isnan(variation[:, 0])]
            variation = (variation - variation.mean(axis=0)) / math.sqrt(len(variation) - 1)
        return gram_root(variation)

    def difference_root(self) -> Floats:
        """`root` for the first group's coefficients less the second's."""
        first, second = self.variation
        matched = self.run or self.data.paired
        return self.root(first - second if matched else np.concatenate([first, second]))

    def moves_in_steps(self) -> bool:
        """Whether tied outcomes can make the replicates lumpy. Least squares moves smoothly."""
        tied = map(is_heavily_tied, self.data.groups, self.fits)
        return not isinstance(self.estimator, OLS) and any(tied)

    def title(self, what: str, bootstrap: str = "bootstrap standard errors") -> str:
        kind = "dependent groups, " * self.data.paired
        method = bootstrap if self.run else METHOD_TITLES[self.method]
        return f"{what}: {self.estimator}, {kind}{method}"

    def report(self, *, tie_corrected: bool = False) -> dict[str, Any]:
        """The keywords of `Inference` that every comparison fills in alike."""
        return {
            **describe_groups(self.data),
            "resampling": self.run,
            "notes": [*[TIE_NOTE] * tie_corrected, *leverage_notes(self.estimator, self.data)],
        }

    def figures(self) -> dict[str, Figure]:
        if not self.data.predictors.is_one_number:
            return {}
        return {"lines": partial(_figures.draw_lines, self.data, self.fits)}


def describe_groups(data: RegressionData) -> dict[str, Any]:
    return {
        "groups": [group.label for group in data.groups],
        "n": sum(len(group.y) for group in data.groups),
        "dropped": data.dropped,
    }


def _choose_method(method: str | None, estimator: Estimator) -> str:
    if method is None:
        return "hc3" if isinstance(estimator, OLS) else "bootstrap"
    check_choice("method", method, ("bootstrap", "hc3", "hc4"))
    if method != "bootstrap" and not isinstance(estimator, OLS):
        raise InputError(f"method={method!r} is for estimator='ols'; use method='bootstrap'")
    return method


def require_group_sizes(data: RegressionData) -> None:
    for group in data.groups:
        require_rows(len(group.y), group.x.shape[1] + 2, f"group {group.label!r}", data.dropped)


def fit_groups(
    data: RegressionData, estimator: Estimator, method: str | None, options: dict[str, Any]
) -> GroupFits:
    method = _choose_method(method, estimator)
    require_group_sizes(data)
    fits = [solve(estimator, data, group) for group in data.groups]
    smallest = min(data.groups, key=lambda group: len(group.y))
    if len(smallest.y) < _SMALL_GROUP:
        warn(
            f"Group {smallest.label!r} has only {len(smallest.y)} rows; the test's level is known "
            f"for {_SMALL_GROUP} or more.",
            SmallSampleWarning,
        )
    if method != "bootstrap":
        influence = [hc_influence(g, fit, method) for g, fit in zip(data.groups, fits, strict=True)]
        return GroupFits(data, estimator, method, fits, influence, None)
    core = estimator.to_core()
    coefs, run = resample(
        [_core.prepare_fit(core, group.x, group.y, data.predictors.names) for group in data.groups],
        rows=[group.rows for group in data.groups],
        paired=data.paired,
        **options,
    )
    return GroupFits(data, estimator, method, fits, coefs, run)


def require_variation(se: Floats, noise: Floats | float) -> None:
    if (se <= noise).any():
        raise InputError(
            "a standard error is zero: so many rows lie exactly on the fitted lines that the "
            "estimate does not vary. With tied outcomes, try estimator='theil_sen_hd' or 'ols'"
        )
