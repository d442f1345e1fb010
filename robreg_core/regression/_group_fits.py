"""One model fitted in each group, and how its coefficients vary under a method."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robreg_core import _core
from robreg_core._inference import Resampling, resample, sampler_of
from robreg_core._input import Floats, Group, RegressionData, ResamplingOptions
from robreg_core.errors import InputError
from robreg_core.regression._default import Choice
from robreg_core.regression._methods.base import (
    Bootstrap,
    ClosedForm,
    Covariance,
    Inversion,
    Method,
)
from robreg_core.regression._model import Solution, fitted_group, residual_df


@dataclass(frozen=True)
class GroupFits:
    """Each part of the variation is worked out once, when first needed."""

    data: RegressionData
    choice: Choice
    solutions: Sequence[Solution]
    method: Method
    options: ResamplingOptions

    def __iter__(self) -> Iterator[tuple[Group, Solution]]:
        return zip(self.data.groups, self.solutions, strict=True)

    @cached_property
    def coef(self) -> Floats:
        """All groups' coefficients in turn."""
        return np.concatenate([fit.coef for fit in self.solutions])

    @cached_property
    def noise(self) -> Floats:
        """For each of a group's coefficients, the size up to which it is rounding error."""
        return _core.coefficient_noise([group.to_core() for group in self.data.groups])

    @cached_property
    def resampled(self) -> tuple[list[Floats], Resampling]:
        assert isinstance(self.method, Bootstrap)
        prepared = [self.method.prepare(group, fit) for group, fit in self]
        if self.method.new_response:
            return resample(prepared, self.options, self.method.new_response(*next(iter(self))))
        return resample(prepared, self.options, sampler_of(self.data))

    @property
    def is_calibrated(self) -> bool:
        """Whether each estimate has degrees of freedom of its own, as any sum over clusters has."""
        clustered = self.data.groups[0].clusters is not None
        return self.method.calibrated or (clustered and isinstance(self.method, ClosedForm))

    @cached_property
    def uncertainty(self) -> _core.Uncertainty:
        groups = [fitted_group(self.choice.estimator, group, fit) for group, fit in self]
        paired = self.data.paired
        if isinstance(self.method, Bootstrap):
            replicates, run = self.resampled
            assert run.sampler is not None
            sampler = run.sampler.to_core()
            return _core.Uncertainty.from_replicates(groups, paired, replicates, sampler, run.seed)
        if isinstance(self.method, ClosedForm):
            parts = [part.deviations for part in self.covariances]
            rows = max(map(len, parts))  # A group lacks the last clusters of the others.
            parts = [np.pad(part, [(0, rows - len(part)), (0, 0)]) for part in parts]
            return _core.Uncertainty.from_deviations(groups, paired, parts)
        return _core.Uncertainty.from_sandwiches(groups, self.method.findings)

    @cached_property
    def covariances(self) -> list[Covariance]:
        """For a bootstrap, those of the replicates that did not fail."""
        if isinstance(self.method, Inversion):
            raise InputError(
                f"method={self.method.name!r} tests one row at a time, and has no covariance; "
                "leave method= out"
            )
        if isinstance(self.method, ClosedForm):
            return [self.method.covariance(group, fit) for group, fit in self]
        kept = (coefs[~np.isnan(coefs[:, 0])] for coefs in self.resampled[0])
        return [
            Covariance((c - c.mean(axis=0)) / math.sqrt(len(c) - 1), residual_df(group))
            for c, group in zip(kept, self.data.groups, strict=True)
        ]

    @cached_property
    def group_roots(self) -> list[Floats]:
        """For each group, a matrix whose product with its transpose is its covariance."""
        return [_square_root(part.deviations) for part in self.covariances]

    @cached_property
    def root(self) -> Floats:
        """The same for `coef`. Any `signs` belong between the two factors."""
        if self.is_calibrated:
            return _square_root(self.uncertainty.root())
        if len(self.solutions) == 1:
            return self.group_roots[0]
        if isinstance(self.method, Bootstrap) or self.data.paired:
            return _square_root(np.hstack([part.deviations for part in self.covariances]))
        k = self.data.groups[0].k
        root = np.zeros((self.coef.size, self.coef.size))
        for first, own in zip(range(0, self.coef.size, k), self.group_roots, strict=True):
            root[first : first + k, first : first + k] = own
        return root

    @property
    def signs(self) -> Floats | None:
        """Unless all are 1."""
        if self.is_calibrated or all(part.signs is None for part in self.covariances):
            return None
        ones = np.ones(self.data.groups[0].k)
        return np.concatenate([ones if c.signs is None else c.signs for c in self.covariances])

    @property
    def has_lumpy_replicates(self) -> bool:
        plain = isinstance(self.method, Bootstrap) and not self.method.calibrated
        tied = (_core.moves_in_steps(group.to_core(), fit.residuals) for group, fit in self)
        return plain and self.choice.estimator.moves_in_steps and any(tied)


def _square_root(deviations: Floats) -> Floats:
    """A matrix L with L L' = D'D and no more columns than rows, found without squaring."""
    if len(deviations) > deviations.shape[1]:
        deviations = _core.triangular_factor(deviations)
    return deviations.T
