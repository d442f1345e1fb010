"""The divisions of the rows across which the test of linearity compares residuals.

The published sums over x <= c change with a predictor's sign and a factor's coding. Averaged over
both directions of two variables, they become sums of signs: each variable's own, and their product.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robreg_core._input import Floats, RegressionData, Rows

# Neighbouring cuts give nearly the same sum, so this many of each kind are enough.
_ENOUGH_SPLITS = 64
# Many variables or levels would need more, and are thinned to this.
_MOST_SPLITS = 128
# A cut at the median alone is blind to a parabola.
_LEAST_CUTS = 2
# A pair of variables has two signs of its own for one product.
_OWN_WEIGHT = 2.0


class Cut(NamedTuple):
    """Sets the rows above a rank against those below it, or one level against the others."""

    values: Rows
    place: float
    is_level: bool

    def signs(self) -> Floats:
        if self.is_level:
            return np.where(self.values == self.place, 1.0, -1.0)
        return np.asarray(np.sign(self.values - self.place), np.float64)


class Split(NamedTuple):
    """One cut, or the product of two, and its weight in the statistic."""

    cuts: tuple[Cut, ...]
    weight: float

    def signs(self) -> Floats:
        return np.asarray(math.prod(cut.signs() for cut in self.cuts))


class _Variable:
    def __init__(self, column: Floats, is_factor: bool) -> None:
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        self._distinct, self._is_factor = len(counts), is_factor and len(counts) > 2
        # The rows below less those above, which a change of sign only negates.
        ranks = 2 * counts.cumsum() - counts - len(column)
        self._values = codes if self._is_factor else ranks[codes]

    @property
    def can_bend(self) -> bool:
        return self._distinct > 2 and not self._is_factor

    def cuts(self, count: int) -> list[Cut]:
        """At so many evenly spaced ranks, or at each level."""
        if self._is_factor:
            return [Cut(self._values, level, True) for level in range(self._distinct)]
        n = len(self._values)
        count = min(count, n - 1) if self.can_bend else 1
        return [Cut(self._values, n * step / count, False) for step in range(1 - count, count, 2)]


def splits_of(data: RegressionData, order: Rows) -> list[Split]:
    """Those of each number, which show a curve, and of each pair, which show an interaction."""
    predictors, columns = data.predictors, data.groups[0].variables[order].T
    variables = [
        _Variable(column, name in predictors.factors and name not in predictors.also_numbers)
        for name, column in zip(predictors.variables, columns, strict=True)
    ]
    numbers = [variable for variable in variables if variable.can_bend]
    pairs = list(itertools.combinations(variables, 2))
    alone = max(_ENOUGH_SPLITS // max(len(numbers), 1), _LEAST_CUTS)
    crossed = max(math.isqrt(_ENOUGH_SPLITS // max(len(pairs), 1)), 1)
    own = [[(cut,) for cut in number.cuts(alone)] for number in numbers]
    products = [list(itertools.product(a.cuts(crossed), b.cuts(crossed))) for a, b in pairs]
    return _weighted(own, _OWN_WEIGHT) + _weighted(products, 1.0)


def _weighted(families: Sequence[Sequence[tuple[Cut, ...]]], weight: float) -> list[Split]:
    """The families share the weight equally."""
    splits = [Split(cuts, weight / len(families) / len(own)) for own in families for cuts in own]
    stride = max(math.ceil(len(splits) / _MOST_SPLITS), 1)
    return [split._replace(weight=split.weight * stride) for split in splits[::stride]]
