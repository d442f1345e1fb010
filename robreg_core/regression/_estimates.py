"""From fits to tests: linear functions of the groups' coefficients, with their uncertainty.

A procedure gives weights and a design, and asks for `test` or `wald`. Rounding noise, rare levels
and ties are dealt with here.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from robreg_core._inference import (
    Numbers,
    Resampling,
    ResultColumns,
    adjusted_rule,
    expanded_rule,
    johansen_chi2,
    johansen_wald,
    max_t_rule,
    percentile_rule,
    resample,
    sampler_of,
    t_rule,
    without_noise,
)
from robreg_core._input import Floats, Group, Mask, RegressionData, ResamplingOptions
from robreg_core.errors import InputError, RobregWarning, SmallSampleWarning, warn
from robreg_core.regression._default import Choice
from robreg_core.regression._methods.base import (
    Bootstrap,
    ClosedForm,
    Covariance,
    Inversion,
    Method,
    Tested,
)
from robreg_core.regression._model import Solution, coefficient_noise
from robreg_core.regression._rare_levels import RARE_LEVEL, may_have_dummies, rests_on_rare_levels
from robreg_core.regression._ties import TIE_NOTE, moves_in_steps, variance_inflation

_NEGATIVE_NOTE = "An asymptotic variance is negative, so its row is NaN; use method='bootstrap'."
# Beside the largest singular value of a covariance's root, one this small is rounding error.
_SINGULAR = 1e-12
# A variance that allows for unequal spreads is noisier than a pooled one, as if from fewer rows.
_SANDWICH_DF_SHARE = 2 / 3


@dataclass(frozen=True)
class GroupFits:
    """One model fitted in each group. Its variation is worked out once, when first needed."""

    data: RegressionData
    choice: Choice
    solutions: Sequence[Solution]
    method: Method
    options: ResamplingOptions

    def __iter__(self) -> Iterator[tuple[Group, Solution]]:
        return zip(self.data.groups, self.solutions, strict=True)

    def estimates(self, weights: ArrayLike, design: Floats) -> Estimates:
        """`weights` are over the groups: one row, or several."""
        return Estimates(self, np.array(weights, dtype=np.float64, ndmin=2), design)

    @property
    def coefs(self) -> list[Floats]:
        return [fit.coef for fit in self.solutions]

    @cached_property
    def resampled(self) -> tuple[list[Floats], Resampling]:
        assert isinstance(self.method, Bootstrap)
        prepared = [self.method.prepare(group, fit) for group, fit in self]
        if self.method.new_response:
            return resample(prepared, self.options, self.method.new_response(*next(iter(self))))
        coefs, run = resample(prepared, self.options, sampler_of(self.data))
        if self.method.smooth:
            self.method.smooth(list(self), coefs, run.seed)
        return coefs, run

    @cached_property
    def covariances(self) -> list[Covariance]:
        """For a bootstrap, those of the replicates that did not fail."""
        if isinstance(self.method, ClosedForm):
            return [self.method.covariance(group, fit) for group, fit in self]
        kept = (coefs[~np.isnan(coefs[:, 0])] for coefs in self.resampled[0])
        return [Covariance((c - c.mean(axis=0)) / math.sqrt(len(c) - 1), len(c) - 1) for c in kept]

    @property
    def is_expanded(self) -> bool:
        return isinstance(self.method, Bootstrap) and self.method.df is not None

    @property
    def has_lumpy_replicates(self) -> bool:
        plain = isinstance(self.method, Bootstrap) and not self.is_expanded
        tied = (moves_in_steps(group, fit.residuals) for group, fit in self)
        return plain and self.choice.estimator.moves_in_steps and any(tied)


@dataclass(frozen=True)
class Estimates:
    """Each row of `design` times the coefficients, summed over the groups with each row of
    `weights`. The weights vary slowest."""

    fits: GroupFits
    weights: Floats
    design: Floats

    @cached_property
    def values(self) -> Floats:
        return self._of(self.fits.coefs)

    def test(
        self, labels: Sequence[str], alpha: float, alternative: str, null: Numbers = 0.0
    ) -> Tested:
        """Each row against `null`, on its own. One that rests on a rare level gets no test."""
        fits, method = self.fits, self.fits.method
        if isinstance(method, Inversion):
            ((group, fit),) = fits
            tested = method.test(group, fit, self.design, alpha, alternative, fits.options, null)
        elif isinstance(method, Bootstrap):
            replicates = self._replicates(null)
            if fits.is_expanded:
                rule = partial(t_rule, se=1.0, df=None, alpha=alpha, alternative=alternative)
                columns = expanded_rule(
                    self.values, replicates, self._df(), alternative, rule, null
                )
            else:
                columns = percentile_rule(self.values, replicates, alpha, alternative, null=null)
            tested = Tested(columns, replicates, fits.resampled[1])
        else:
            tested = self._t_tests(alpha, alternative, null)
        if (untestable := self._untestable()).any():
            _blank(tested.columns, untestable)
            names = ", ".join(np.array(labels)[untestable])
            message = f"No test is given for {names}, which would rest on {RARE_LEVEL}."
            warn(message, SmallSampleWarning)
        return tested

    def test_together(
        self,
        alpha: float,
        alternative: str,
        adjust: str,
        *,
        tie_correction: bool,
        null: Numbers = 0.0,
    ) -> Tested:
        """Each row against `null`, adjusted for all rows. It takes standard errors or expansion."""
        self._require_testable()
        fits, root = self.fits, self._root()
        se = self._checked(np.hypot.reduce(root, axis=1))
        resampled = isinstance(fits.method, Bootstrap)
        replicates, run = (self._replicates(null), fits.resampled[1]) if resampled else (None, None)
        widening = np.ones(len(se))
        if replicates is not None and tie_correction and fits.has_lumpy_replicates:
            widening = np.sqrt(variance_inflation(((replicates - self.values) / se) ** 2, df=1))

        def rule(values: Floats, errors: Floats, null: Numbers = 0.0) -> ResultColumns:
            df = None if resampled else self._t_df()
            if adjust == "max_t":
                return max_t_rule(
                    values, root * (errors / se)[:, None], df, alpha, alternative, null
                )
            return adjusted_rule(values, errors, df, alpha, alternative, adjust, null)

        if replicates is not None and fits.is_expanded:
            normal_rule = partial(rule, errors=np.ones(len(se)))
            columns = expanded_rule(
                self.values, replicates, self._df(), alternative, normal_rule, null
            )
        else:
            columns = rule(self.values, se * widening, null)
        return Tested(columns, replicates, run, [TIE_NOTE] * bool(widening.max() > 1))

    def wald(self, *, tie_correction: bool) -> Tested:
        """One test that all the rows are 0, for independent groups, by Johansen's law."""
        self._require_testable()
        fits, df = self.fits, len(self.values)
        noise = self._noise
        unit = np.where(noise > 0, noise, 1.0)
        roots = np.stack(self._group_roots(), axis=1) / unit[:, None, None]
        sizes = np.array([group.n for group in fits.data.groups])
        if isinstance(fits.method, Bootstrap) and fits.method.spends_rows:
            roots *= np.sqrt(sizes / (sizes - self.design.shape[1]))[:, None]
        for group, root in zip(fits.data.groups, roots.swapaxes(0, 1), strict=True):
            _require_regular(root, min(self.design.shape), group)
        degrees = (sizes - 1) * (_SANDWICH_DF_SHARE if fits.is_expanded else 1)
        whitening, correction, singular = johansen_wald(roots, degrees)
        if singular[-1] <= _SINGULAR * singular[0]:
            raise InputError(
                "the groups' covariances differ too much in size to be combined; "
                "look for a gross outlier, such as a code for missing values"
            )

        def form(values: Floats) -> Floats:
            return np.asarray(np.square(values / unit @ whitening).sum(axis=-1, keepdims=True))

        statistic, inflation = float(form(self.values)[0]), 1.0
        replicates = run = None
        if isinstance(fits.method, Bootstrap):
            replicates, run = form(self._replicates() - self.values), fits.resampled[1]
            if tie_correction and fits.has_lumpy_replicates:
                inflation = float(variance_inflation(replicates, df)[0])
                statistic, replicates = statistic / inflation, replicates / inflation
        pvalue = johansen_chi2(statistic, df, correction)
        columns: ResultColumns = {"statistic": statistic, "df": df, "pvalue": pvalue}
        return Tested(columns, replicates, run, [TIE_NOTE] * (inflation > 1))

    def _of(self, coefs: Sequence[Floats]) -> Floats:
        """The rows' values for each group's coefficients, or for many sets of them."""
        combined = self.weights @ np.reshape(coefs, (len(coefs), -1))
        blocks = combined.reshape(-1, *coefs[0].shape) @ self.design.T
        return np.concatenate(blocks, axis=-1)

    def _replicates(self, null: Numbers = 0.0) -> Floats:
        return without_noise(self._of(self.fits.resampled[0]), self._noise, null)

    @cached_property
    def _noise(self) -> Floats:
        """A row with an intercept is a height, whose rounding error is that of the outcome."""
        noises = np.abs(self.design) * coefficient_noise(*self.fits.data.groups)
        rows = np.where(noises[:, 0] > 0, noises[:, 0], noises.max(axis=1))
        return np.ravel(np.abs(self.weights).max(axis=1, keepdims=True) * rows)

    def _group_roots(self) -> list[Floats]:
        """Each group's share of `_root`."""
        roots = (self.design @ _square_root(part.deviations) for part in self.fits.covariances)
        pairs = zip(self.weights.T, roots, strict=True)
        return [np.concatenate(np.multiply.outer(weights, root)) for weights, root in pairs]

    def _root(self) -> Floats:
        """A matrix whose product with its own transpose is the rows' covariance."""
        pairs = zip(self.weights.T, self.fits.covariances, strict=True)
        shares = [weights[:, None] * part.deviations[:, None] for weights, part in pairs]
        matched = isinstance(self.fits.method, Bootstrap) or self.fits.data.paired
        deviations = sum(shares[1:], shares[0]) if matched else np.concatenate(shares)
        root = _square_root(deviations.reshape(len(deviations), -1))
        return np.concatenate(self.design @ root.reshape(len(self.weights), -1, root.shape[1]))

    def _checked(self, se: Floats) -> Floats:
        if (se <= self._noise).any():
            raise InputError(
                "a standard error is zero: so many rows lie exactly on the fit that the estimate "
                "does not vary. With tied outcomes, leave estimator= out"
            )
        return se

    def _t_df(self) -> int:
        df = [covariance.df for covariance in self.fits.covariances]
        return min(df) if self.fits.data.paired else sum(df)

    def _t_tests(self, alpha: float, alternative: str, null: Numbers) -> Tested:
        root, covariances = self._root(), self.fits.covariances
        for covariance in covariances:
            if covariance.doubt:
                covariance.doubt(self.design)
        se = self._checked(np.hypot.reduce(root, axis=1))
        if (signs := covariances[0].signs) is None:
            return Tested(t_rule(self.values, se, self._t_df(), alpha, alternative, null=null))
        kept = np.square(root / se[:, None]) @ signs
        columns = t_rule(
            self.values, se * np.sqrt(np.abs(kept)), self._t_df(), alpha, alternative, null=null
        )
        if kept.min() > 0:
            return Tested(columns)
        warn(_NEGATIVE_NOTE, RobregWarning)
        _blank(columns, kept <= 0)
        return Tested(columns, notes=[_NEGATIVE_NOTE])

    def _df(self) -> Floats:
        """For expanded percentiles: Welch's combination of the groups' degrees of freedom."""
        method = self.fits.method
        assert isinstance(method, Bootstrap)
        assert method.df
        df = np.tile(
            [method.df(group, fit, self.design) for group, fit in self.fits], len(self.weights)
        )
        if len(df) > 1 and not self.fits.data.paired:
            se = np.hypot.reduce(self._group_roots(), axis=2)
            if (total := np.hypot.reduce(se, axis=0)).all():
                return np.asarray(1 / ((se / total) ** 4 / df).sum(axis=0))
        return np.asarray(df.min(axis=0))

    def _untestable(self) -> Mask:
        affected = np.zeros((len(self.weights), len(self.design)), dtype=bool)
        for group, weights in zip(self.fits.data.groups, self.weights.T, strict=True):
            if not self.fits.method.tests_rare_levels and may_have_dummies(group.x):
                rare = rests_on_rare_levels(group, self.design, self.fits.is_expanded)
                affected[weights != 0] |= rare
        return affected.ravel()

    def _require_testable(self) -> None:
        if self._untestable().any():
            raise InputError(
                f"too few rows: in one of the groups, the test would rest on {RARE_LEVEL}"
            )


def _square_root(deviations: Floats) -> Floats:
    """A matrix L with L L' = D'D and no more columns than rows, found without squaring."""
    if len(deviations) > deviations.shape[1]:
        deviations = np.asarray(np.linalg.qr(deviations, mode="r"))
    return deviations.T


def _require_regular(root: Floats, rank: int, group: Group) -> None:
    """For a root in which 1 is the size of a rounding error."""
    lengths = np.linalg.svd(root, compute_uv=False)
    if lengths.size < rank or lengths[rank - 1] <= max(1.0, _SINGULAR * lengths[0]):
        raise InputError(
            f"the covariance of the coefficients is singular in group {group.label!r}: a standard "
            "error is zero, as when most rows lie exactly on the fit, or its outcome is constant. "
            "Leave estimator= out, or compare the groups two at a time with compare_lines"
        )


def _blank(columns: ResultColumns, rows: Mask) -> None:
    """Keep the estimates of these rows, but not their tests."""
    for name in ("se", "statistic", "ci_low", "ci_high", "pvalue"):
        if name in columns:
            columns[name] = np.where(rows, np.nan, columns[name])
