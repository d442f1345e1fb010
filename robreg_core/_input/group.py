"""One group's rows of a regression, with their weights and clusters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input.arrays import Floats, Mask, Rows
from robreg_core._input.weights import repeat_counts


class Group(NamedTuple):
    """One group's complete rows: the model's columns, the outcome and the caller's variables.

    `x` has no column for the intercept. `weights` are positive, and as the caller gave them.
    `clusters` are codes from 0 that all groups of the data share.
    """

    label: str
    x: Floats
    y: Floats
    variables: Floats
    rows: Rows
    intercept: bool = True
    weights: Floats | None = None
    weight_type: str | None = None
    clusters: Rows | None = None

    @property
    def frequencies(self) -> Rows | None:
        """How many observations each row stands for, unless that is one."""
        if self.weights is None or self.weight_type != "frequency":
            return None
        return self.weights.astype(np.int64)

    @property
    def copies(self) -> Floats | float:
        """The frequencies as factors, or 1."""
        return self.weights if self.weights is not None and self.weight_type == "frequency" else 1.0

    @property
    def shares(self) -> Floats | float:
        """The sampling weights with a mean of 1, or 1."""
        if self.weights is None or self.weight_type != "sampling":
            return 1.0
        relative: Floats = self.weights / self.weights.max()
        return relative / float(relative.mean())

    @property
    def loss_weights(self) -> Floats | None:
        """The factors of the rows' losses, which add up to `n`. Precision weights are none."""
        if self.weight_type in (None, "precision"):
            return None
        return np.asarray(self.copies * self.shares)

    @property
    def n(self) -> int:
        """The number of observations."""
        return len(self.y) if (counts := self.frequencies) is None else int(counts.sum())

    @property
    def k(self) -> int:
        """The number of coefficients."""
        return int(self.x.shape[1]) + self.intercept

    @property
    def n_clusters(self) -> int | None:
        return None if self.clusters is None else np.unique(self.clusters).size

    def design(self, x: Floats | None = None) -> Floats:
        """The model matrix of `x`, by default the group's own: a column for each coefficient."""
        x = self.x if x is None else x
        return with_intercept(x) if self.intercept else x

    def scaled(self, values: Floats) -> Floats:
        """A value or a row for each row, times the root of any precision weight.

        The scale and the robustness weights of a fit belong to residuals that are scaled so.
        """
        if self.weights is None or self.weight_type != "precision":
            return values
        return (values.T * np.sqrt(self.weights)).T

    def mean(self, values: Floats | Mask) -> float:
        """Of a value for each row, by the `loss_weights`."""
        weights = self.loss_weights
        return float(values.mean() if weights is None else weights @ values / weights.sum())

    def count(self, rows: Mask) -> int:
        """The number of observations in these rows."""
        counts = self.frequencies
        return int(np.count_nonzero(rows) if counts is None else counts[rows].sum())

    def repeat(self, values: Floats) -> Floats:
        """A value or a row for each row, repeated by `repeat_counts` of any frequencies."""
        counts = self.frequencies
        return values if counts is None else values.repeat(repeat_counts(counts), axis=0)

    def repeated(self) -> Group:
        """The group with such repeats in place of frequencies."""
        if self.frequencies is None:
            return self
        rows = np.arange(len(self.y)).repeat(repeat_counts(self.frequencies))
        return self.take(rows)._replace(weights=None, weight_type=None)

    def take(self, keep: Mask | Rows) -> Group:
        def part(values: Any) -> Any:
            return None if values is None else values[keep]

        fields = ("x", "y", "variables", "rows", "weights", "clusters")
        return self._replace(**{name: part(getattr(self, name)) for name in fields})

    def to_core(self, names: Sequence[str] = ()) -> _core.Data:
        """`names` are those of the columns, for error messages."""
        return _core.Data(
            self.x, self.y, names, self.intercept, self.weights, self.weight_type, self.clusters
        )


def with_intercept(x: Floats) -> Floats:
    design = np.ones((len(x), x.shape[1] + 1))
    design[:, 1:] = x
    return design
