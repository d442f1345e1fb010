"""One group's rows of a regression, with their weights and clusters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input.arrays import Floats, Mask, Rows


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
