"""Ties, and those that rounding has broken: 36.6 - 36.5 and 0.2 - 0.1 are different numbers."""

import numpy as np

from robreg_core import _core
from robreg_core._input.arrays import Floats, Rows

TIE_TOLERANCE = 1e-9
"""Numbers closer than this share of their spread differ only by rounding."""


def tie_counts(values: Floats) -> Rows:
    """How often each value occurs, in ascending order."""
    ordered = np.sort(values)
    edges = np.flatnonzero(np.concatenate([[True], ordered[1:] > ordered[:-1], [True]]))
    return edges[1:] - edges[:-1]


def restore_ties(
    *samples: Floats, noise: float = 0.0, frequencies: Rows | None = None
) -> tuple[Floats, ...]:
    """The samples, with values that differ only by rounding made equal, also between samples.

    A gap is rounding if it is minute beside both the values themselves and the data's spread, or
    below `noise`, which a caller may know from how the values were computed. `frequencies` has
    those of all the samples' values, one sample after another.
    """
    ordered = np.concatenate(samples, axis=None)
    if frequencies is not None:
        frequencies = frequencies[ordered.argsort()]
    ordered.sort()
    return _core.restore_ties(samples, ordered, noise, frequencies)
