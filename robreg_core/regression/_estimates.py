"""From fits to tests: linear functions of the groups' coefficients, with their uncertainty.

A procedure gives a matrix, and asks for `test` or `test_together`, or for `wald_test`. Rounding
noise, rare levels and ties are dealt with here.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from robreg_core._inference import (
    Numbers,
    Resampling,
    ResultColumns,
    Spreads,
    adjust_split_t,
    adjusted_rule,
    max_t_rule,
    moderated,
    percentile_rule,
    split_t_rule,
    t_rule,
    without_noise,
)
from robreg_core._input import Floats, Mask
from robreg_core.errors import InputError, RobregWarning, SmallSampleWarning, warn
from robreg_core.regression._group_fits import GroupFits
from robreg_core.regression._methods.base import Bootstrap, Inversion, Tested
from robreg_core.regression._rare_levels import RARE_LEVEL, may_have_dummies, rests_on_rare_levels
from robreg_core.regression._ties import TIE_NOTE, variance_inflation
from robreg_core.results import SIMULTANEOUS_NOTE

ADJUSTMENTS = ("max_t", "holm", "hochberg", "smm", "none")
NEGATIVE_VARIANCE = "an asymptotic variance is negative for these data; leave method= out"
_NEGATIVE_NOTE = "An asymptotic variance is negative, so its row is NaN; leave method= out."
# An eigenvalue of a correlation matrix that is no further below 0 than this is rounding error.
_NEGATIVE = -1e-10


def across_groups(weights: ArrayLike, design: Floats) -> Floats:
    """Each row of `design`, summed over the groups by each row of `weights` in turn."""
    over_groups = np.array(weights, dtype=np.float64, ndmin=2)
    blocks = over_groups[:, None, :, None] * design[:, None]
    return blocks.reshape(len(over_groups) * len(design), -1)


@dataclass(frozen=True)
class Estimates:
    """The rows of `matrix` times all groups' coefficients in turn.

    `tie_correction` widens standard errors that come from lumpy replicates.
    """

    fits: GroupFits
    matrix: Floats
    tie_correction: bool = True

    @cached_property
    def values(self) -> Floats:
        return self.matrix @ self.fits.coef

    @cached_property
    def blocks(self) -> Floats:
        """Each group's columns of the matrix."""
        groups = len(self.fits.solutions)
        return self.matrix.reshape(len(self.matrix), groups, -1).swapaxes(0, 1)

    def test(
        self, labels: Sequence[str], alpha: float, alternative: str, null: Numbers = 0.0
    ) -> Tested:
        """Each row against `null`, on its own. One that rests on a rare level gets no test."""
        fits, method = self.fits, self.fits.method
        if isinstance(method, Inversion):
            ((group, fit),) = fits
            tested = method.test(group, fit, self.matrix, alpha, alternative, fits.options, null)
        elif fits.is_calibrated:
            columns = split_t_rule(self.values, self._calibrated, alpha, alternative, null)
            tested = Tested(columns, *self.resampled(null))
        elif isinstance(method, Bootstrap):
            replicates, run = self.resampled(null)
            assert replicates is not None
            columns = percentile_rule(self.values, replicates, alpha, alternative, null=null)
            tested = Tested(columns, replicates, run)
        else:
            tested = self._t_tests(alpha, alternative, null)
        self._leave_out_untestable(tested.columns, labels)
        return tested

    def test_together(
        self,
        labels: Sequence[str],
        alpha: float,
        alternative: str,
        adjust: str,
        null: Numbers = 0.0,
    ) -> Tested:
        """Each row against `null`, adjusted for all. A plain bootstrap gives standard errors."""
        root = self.root
        se = self.checked(np.hypot.reduce(root, axis=1))

        def rule(
            values: Floats, errors: Floats, df: float | None, at: Numbers, rows: Mask | slice
        ) -> ResultColumns:
            if adjust != "max_t":
                return adjusted_rule(values[rows], errors[rows], df, alpha, alternative, adjust, at)
            scaled = root[rows] * (errors / se)[rows, None]
            return max_t_rule(values[rows], scaled, df, alpha, alternative, at)

        def normal_rule(scores: Floats) -> ResultColumns:
            """Rows that get no test must cost the others no power."""
            return _spread_over(rule(scores, np.ones(len(se)), None, 0.0, tested), tested)

        spreads = self.spreads
        if self.has_own_df:
            tested = ~self.untestable | self.untestable.all()
            columns = split_t_rule(self.values, spreads, alpha, alternative, null)
            if adjust == "max_t" and len(self.fits.solutions) == 1:
                working_root = self.fits.uncertainty.working_root(self.matrix)
                spreads = moderated(spreads, working_root, tested)
            columns = adjust_split_t(columns, spreads, normal_rule)
        else:
            columns = rule(self.values, spreads.below, self.shared_df, null, slice(None))
        self._leave_out_untestable(columns, labels)
        widened = not self.has_own_df and bool((spreads.below > spreads.se).any())
        simultaneous = adjust not in ("none", "holm") and len(se) > 1
        notes = [SIMULTANEOUS_NOTE] * simultaneous + [TIE_NOTE] * widened
        return Tested(columns, *self.resampled(null), notes)

    @property
    def has_own_df(self) -> bool:
        """Whether a test of the rows together takes its degrees of freedom from the design."""
        fits = self.fits
        several_of_one_fit = len(self.matrix) > 1 and len(fits.solutions) == 1
        return fits.is_calibrated or (fits.method.calibrated_together and several_of_one_fit)

    @property
    def shared_df(self) -> float | None:
        """Otherwise, those that all rows share. A plain bootstrap has the normal law."""
        resampled = isinstance(self.fits.method, Bootstrap)
        return None if resampled or self.has_own_df else float(self._residual_df().min())

    @cached_property
    def spreads(self) -> Spreads:
        """For a test of the rows together."""
        if self.has_own_df:
            return self._calibrated
        se = wide = np.hypot.reduce(self.root, axis=1)
        if self.tie_correction and self.fits.has_lumpy_replicates:
            replicates = np.asarray(self.resampled()[0])
            wide = se * np.sqrt(variance_inflation(((replicates - self.values) / se) ** 2, df=1))
        return Spreads(se, wide, wide, np.full(len(se), self.shared_df or np.inf))

    def resampled(self, null: Numbers = 0.0) -> tuple[Floats | None, Resampling | None]:
        """Any replicates of the rows, as they were drawn, and the record of the run."""
        if not isinstance(self.fits.method, Bootstrap):
            return None, None
        coefs, run = self.fits.resampled
        return without_noise(np.hstack(coefs) @ self.matrix.T, self.noise, null), run

    @cached_property
    def root(self) -> Floats:
        """A matrix whose product with its own transpose is the rows' covariance."""
        root, signs = self._signed_root()
        if signs is None:
            return root
        units = self.checked(np.hypot.reduce(root, axis=1))[:, None]
        sizes, directions = np.linalg.eigh((root / units * signs) @ (root / units).T)
        if sizes[0] < _NEGATIVE:
            raise InputError(NEGATIVE_VARIANCE)
        return np.asarray(units * directions * np.sqrt(sizes.clip(0)))

    @cached_property
    def noise(self) -> Floats:
        """A row with an intercept is a height, whose rounding error is that of the outcome."""
        noises = np.abs(self.blocks).max(axis=0) * self.fits.noise
        heights = noises[:, 0] * self.fits.data.groups[0].intercept
        return np.asarray(np.where(heights > 0, heights, noises.max(axis=1)))

    def checked(self, se: Floats) -> Floats:
        if (se <= self.noise).any():
            raise InputError(
                "a standard error is zero: so many rows lie exactly on the fit that the estimate "
                "does not vary. With tied outcomes, leave estimator= out"
            )
        return se

    @cached_property
    def untestable(self) -> Mask:
        if self.fits.is_calibrated:
            return np.asarray(self._core_spreads[3] == 0)
        affected = np.zeros(len(self.matrix), dtype=bool)
        if self.fits.method.tests_rare_levels:
            return affected
        for group, block in zip(self.fits.data.groups, self.blocks, strict=True):
            if may_have_dummies(group.x) and (used := block.any(axis=1)).any():
                affected[used] |= rests_on_rare_levels(group, block[used])
        return affected

    @property
    def lack(self) -> str:
        """What an untestable row rests on."""
        if not self.fits.is_calibrated:
            return RARE_LEVEL
        unit = "row" if self.fits.data.groups[0].clusters is None else "cluster"
        return (
            f"a single {unit}, outliers apart, which shows nothing of its own error: a factor "
            "level's only one, or one with a remote predictor. Merge the level, or leave it out"
        )

    @cached_property
    def _core_spreads(self) -> Floats:
        return self.fits.uncertainty.spreads(self.matrix)

    @cached_property
    def _calibrated(self) -> Spreads:
        se, below, above, df = self._core_spreads
        least = np.maximum(self.noise, sys.float_info.min)
        return Spreads(se, np.maximum(below, least), np.maximum(above, least), np.maximum(df, 1))

    def _signed_root(self) -> tuple[Floats, Floats | None]:
        fits = self.fits
        if not fits.is_calibrated:
            for covariance, block in zip(fits.covariances, self.blocks, strict=True):
                if covariance.doubt and block.any():
                    covariance.doubt(block[block.any(axis=1)])
        return self.matrix @ fits.root, fits.signs

    def _residual_df(self) -> Floats:
        """Each row has those of the groups that it involves."""
        df = np.array([covariance.df for covariance in self.fits.covariances], np.float64)
        return df.min(keepdims=True) if self.fits.data.paired else df @ self.blocks.any(axis=2)

    def _t_tests(self, alpha: float, alternative: str, null: Numbers) -> Tested:
        (root, signs), df = self._signed_root(), self._residual_df()
        se = self.checked(np.hypot.reduce(root, axis=1))
        if signs is None:
            return Tested(t_rule(self.values, se, df, alpha, alternative, null=null))
        kept = np.square(root / se[:, None]) @ signs
        columns = t_rule(self.values, se * np.sqrt(np.abs(kept)), df, alpha, alternative, null=null)
        if kept.min() > 0:
            return Tested(columns)
        warn(_NEGATIVE_NOTE, RobregWarning)
        _blank(columns, kept <= 0)
        return Tested(columns, notes=[_NEGATIVE_NOTE])

    def _leave_out_untestable(self, columns: ResultColumns, labels: Sequence[str]) -> None:
        if self.untestable.any():
            _blank(columns, self.untestable)
            names = ", ".join(np.array(labels)[self.untestable])
            warn(
                f"No test is given for {names}, which would rest on {self.lack}.",
                SmallSampleWarning,
            )


def _spread_over(columns: ResultColumns, rows: Mask) -> ResultColumns:
    """The limits and adjusted p-values of these rows in their places, with NaN between."""
    spread: ResultColumns = {}
    for name in ("ci_low", "ci_high", "pvalue_adjusted"):
        if name in columns:
            spread[name] = column = np.full(len(rows), np.nan)
            column[rows] = columns[name]
    return spread


def _blank(columns: ResultColumns, rows: Mask) -> None:
    """Keep the estimates of these rows, but not their tests."""
    for name in ("se", "statistic", "df", "ci_low", "ci_high", "pvalue", "pvalue_adjusted"):
        if (column := columns.get(name)) is not None:
            columns[name] = np.where(rows, np.nan, np.asarray(column))
