"""Which rows have predictors that are outliers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group, Mask


class LeverageRule(NamedTuple):
    """The names of a model's `columns` and `variables`, and the outlier rule for `several`."""

    columns: Sequence[str]
    variables: Sequence[str]
    factors: Sequence[str]
    has_interactions: bool
    several: str = "projection"

    def numeric_columns(self, group: Group) -> tuple[Floats, list[str]]:
        """What a row's leverage is judged by, and the names of those columns."""
        x, names = group.x, self.columns
        used = np.flatnonzero(~two_valued(x))  # Dummies take no part.
        numeric = np.array([name not in self.factors for name in self.variables])
        variables = np.flatnonzero(numeric & ~two_valued(group.variables))
        if used.size > variables.size or self.has_interactions:
            # Powers and products are skewed or mostly 0 even for clean data: judge their sources.
            x, names, used = group.variables, self.variables, variables
        return x[:, used], [names[j] for j in used.tolist()]

    def flags(self, group: Group) -> Mask:
        x, names = self.numeric_columns(group)
        if not names:
            return np.zeros(len(x), dtype=bool)
        rule = "mad_median" if len(names) == 1 else self.several
        return _core.outliers(rule, x, names, group.frequencies)


def two_valued(x: Floats) -> Mask:
    """Which columns have no value between their least and their greatest."""
    inner = (x > x.min(axis=0, initial=np.inf)) & (x < x.max(axis=0, initial=-np.inf))
    return ~np.asarray(inner.any(axis=0))
