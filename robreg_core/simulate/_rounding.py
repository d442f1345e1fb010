"""A tied outcome as a continuous one that is rounded to the observed values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robreg_core._input import Floats

_KNOTS = 65
_HALVINGS = 30
_SPREAD_ROUNDS = 4
# In standard deviations: the width of a uniform law that is as dense as a normal one's peak.
_PEAK_WIDTH = 2.5


class Rounding(NamedTuple):
    """The distinct `values`, and what each `counts` for in a mean: outliers are pulled in."""

    values: Floats
    counts: Floats

    @property
    def cuts(self) -> Floats:
        return (self.values[1:] + self.values[:-1]) / 2

    def __call__(self, latent: Floats) -> Floats:
        return self.values[np.searchsorted(self.cuts, latent)]

    def counted(self, y: Floats) -> Floats:
        return y.clip(self.counts[0], self.counts[-1])

    def undone(self, y: Floats) -> Floats:
        """Each tie spread evenly over its step, or a small shift would round back to the same.

        A floor or a ceiling stands for all that lies beyond it, and so reaches further out.
        """
        order = np.random.default_rng(0).permutation(len(y))
        order = order[y[order].argsort(kind="stable")]
        distinct, first, sizes = np.unique(y[order], return_index=True, return_counts=True)
        gaps = np.diff(self.values)
        steps = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
        steps = steps[np.searchsorted(self.values, distinct)]
        reach = np.maximum(_PEAK_WIDTH * self.counted(y).std() * sizes / len(y), steps)
        is_floor, is_ceiling = distinct == self.counts[0], distinct == self.counts[-1]
        widths = np.where(is_floor | is_ceiling, reach, steps)
        starts = distinct + np.where(is_floor, steps / 2 - widths, -steps / 2)
        tie = np.arange(len(distinct)).repeat(sizes)
        latent = np.empty(len(y))
        latent[order] = (
            starts[tie] + widths[tie] * (np.arange(len(y)) - first[tie] + 0.5) / sizes[tie]
        )
        return latent

    def centres(self, x: Floats, mean: Floats, spread: Floats, errors: Floats) -> Floats:
        """Where to centre each row's errors, so that it has this mean once rounded."""
        rows = _knots(x)
        return np.interp(x, x[rows], self._centres(mean[rows], spread[rows], errors))

    def spread_factor(
        self, x: Floats, mean: Floats, spread: Floats, errors: Floats, variance: float
    ) -> float:
        """What gives the rounded outcome this variance, to which rounding adds its own."""
        rows, factor = _knots(x), 1.0
        squares = (self.counts - self.counts[0]) ** 2
        for _ in range(_SPREAD_ROUNDS):
            own = factor * spread[rows]
            above = self._above(self._centres(mean[rows], own, errors), own, errors)
            found = np.mean(above @ np.diff(squares) - (above @ np.diff(self.counts)) ** 2)
            factor *= float(np.sqrt(variance / np.clip(found, variance / 2, 2 * variance)))
        return factor

    def _above(self, centre: Floats, spread: Floats, errors: Floats) -> Floats:
        """For each row, the chance to lie above each cut."""
        ranks = (np.arange(len(errors)) + 0.5) / len(errors)
        needed = (self.cuts - centre[:, None]) / spread[:, None]
        return 1 - np.interp(needed, errors, ranks, left=0, right=1)

    def _centres(self, mean: Floats, spread: Floats, errors: Floats) -> Floats:
        low, high = self.counts[0] - spread * errors[-1], self.counts[-1] - spread * errors[0]
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            found = self.counts[0] + self._above(middle, spread, errors) @ np.diff(self.counts)
            low, high = np.where(found < mean, (middle, high), (low, middle))
        return np.asarray((low + high) / 2)


def _knots(x: Floats) -> np.ndarray:
    """Rows at even ranks of x."""
    return x.argsort()[np.linspace(0, len(x) - 1, min(len(x), _KNOTS)).round().astype(np.intp)]
