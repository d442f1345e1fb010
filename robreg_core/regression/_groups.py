"""The same model fitted in each group, with the sampling variation of its coefficients."""

import math
from typing import Any, NamedTuple

import numpy as np

from robreg_core._inference import Resampling, require_replicate_room, resample, row_sampler
from robreg_core._input import Floats, RegressionData, ResamplingOptions, require_rows
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.estimators import Estimator
from robreg_core.regression import _figures
from robreg_core.regression._bootstrap import bootstrap_df, prepare_rows
from robreg_core.regression._covariance import gram_root, hc_influence
from robreg_core.regression._default import Choice
from robreg_core.regression._infer import (
    METHOD_TITLES,
    RESAMPLING_METHODS,
    choose_method,
    untestable,
)
from robreg_core.regression._leverage import leverage_notes
from robreg_core.regression._model import Solution, solve
from robreg_core.regression._rare_levels import refuse_rare_levels
from robreg_core.regression._ties import TIE_NOTE, moves_in_steps
from robreg_core.results import Figure

_SMALL_GROUP = 20
_METHODS = ("bootstrap", "fixed_scale", "hc3", "hc4")


class GroupFits(NamedTuple):
    """`variation` has, for each group, the bootstrap's coefficients or each row's influence."""

    data: RegressionData
    choice: Choice
    method: str
    fits: list[Solution]
    variation: list[Floats]
    run: Resampling | None

    @property
    def estimator(self) -> Estimator:
        return self.choice.estimator

    @property
    def df(self) -> int | None:
        """Of a t statistic for a difference of two groups; None for the normal law."""
        if self.run:
            return None
        free = [len(group.y) - group.x.shape[1] - 1 for group in self.data.groups]
        return free[0] if self.data.paired else sum(free)

    def expansion_df(self, contrasts: Floats) -> Floats | None:
        """For each contrast of a difference, if the method expands its percentiles."""
        if self.method != "fixed_scale":
            return None
        pairs = zip(self.data.groups, self.fits, strict=True)
        df = np.array([bootstrap_df(group, fit, contrasts) for group, fit in pairs])
        se = np.array([np.hypot.reduce(contrasts @ self.root(v), axis=1) for v in self.variation])
        total = np.hypot.reduce(se, axis=0)
        if self.data.paired or not total.all():
            return np.asarray(df.min(axis=0))
        welch: Floats = 1 / ((se / total) ** 4 / df).sum(axis=0)
        return welch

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
        """Whether tied outcomes can make the replicates lumpy."""
        if self.method != "bootstrap" or not self.estimator.moves_in_steps:
            return False
        return any(map(moves_in_steps, self.data.groups, (fit.residuals for fit in self.fits)))

    def title(self, what: str, bootstrap: str = "bootstrap standard errors") -> str:
        kind = "dependent groups, " * self.data.paired
        method = bootstrap if self.method == "bootstrap" else METHOD_TITLES[self.method]
        return f"{what}: {self.estimator}, {kind}{method}"

    def report(self, *, tie_corrected: bool = False) -> dict[str, Any]:
        """The keywords of `Inference` that every comparison fills in alike."""
        return {
            **describe_groups(self.data),
            "resampling": self.run,
            "notes": [
                *self.choice.notes,
                *[TIE_NOTE] * tie_corrected,
                *leverage_notes(self.estimator, self.data),
            ],
        }

    def figures(self) -> dict[str, Figure]:
        if not self.data.predictors.is_one_number:
            return {}
        return {"lines": _figures.lines_figure(self.data, self.fits)}


def describe_groups(data: RegressionData) -> dict[str, Any]:
    return {
        "groups": [group.label for group in data.groups],
        "n": sum(len(group.y) for group in data.groups),
        "dropped": data.dropped,
    }


def require_group_sizes(data: RegressionData) -> None:
    for group in data.groups:
        require_rows(len(group.y), group.x.shape[1] + 2, f"group {group.label!r}", data.dropped)


def fit_groups(
    data: RegressionData,
    choice: Choice,
    method: str | None,
    options: ResamplingOptions,
    contrasts: Floats | None = None,
) -> GroupFits:
    """`contrasts` are rows that one joint test needs, all of them."""
    estimator = choice.estimator
    method = choose_method(method, estimator, _METHODS, for_least_squares="hc3")
    require_group_sizes(data)
    resamples = method in RESAMPLING_METHODS
    if resamples:
        coefficients = len(data.groups) * (len(data.predictors.names) + 1)
        rows = 0 if contrasts is None else len(contrasts)
        require_replicate_room(options.n_resamples, max(coefficients, rows))
    fits = [solve(estimator, data, group) for group in data.groups]
    if contrasts is not None:
        refuse_rare_levels(untestable(estimator, method, data.groups, contrasts))
    smallest = min(data.groups, key=lambda group: len(group.y))
    if len(smallest.y) < _SMALL_GROUP:
        warn(
            f"Group {smallest.label!r} has only {len(smallest.y)} rows; the test's level is known "
            f"for {_SMALL_GROUP} or more.",
            SmallSampleWarning,
        )
    pairs = list(zip(data.groups, fits, strict=True))
    if not resamples:
        influence = [hc_influence(group, fit, method) for group, fit in pairs]
        return GroupFits(data, choice, method, fits, influence, None)
    coefs, run = resample(
        [prepare_rows(estimator, method, data, group, fit) for group, fit in pairs],
        options,
        row_sampler([group.rows for group in data.groups], data.paired),
    )
    return GroupFits(data, choice, method, fits, coefs, run)


def require_variation(se: Floats, noise: Floats | float) -> None:
    if (se <= noise).any():
        raise InputError(
            "a standard error is zero: so many rows lie exactly on the fitted lines that the "
            "estimate does not vary. With tied outcomes, leave estimator= out"
        )
