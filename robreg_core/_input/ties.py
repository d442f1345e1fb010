"""Ties, and those that rounding has broken: 36.6 - 36.5 and 0.2 - 0.1 are different numbers."""

import numpy as np

from robreg_core._input.arrays import Floats, Mask, Rows

TIE_TOLERANCE = 1e-9
"""Numbers closer than this share of their spread differ only by rounding."""
# Where most values are tied, their spread is rounding error itself, and the range must serve.
_SHARE_OF_RANGE = 1e-11
# A sample with no range but rounding error has only its size to go by. Whole numbers are exact.
_SHARE_OF_SIZE = 1e-12
# Rounding gives one number only a few forms. More are real variation, far from 0.
_MOST_FORMS = 16


def _run_lengths(breaks: Mask) -> Rows:
    edges = np.flatnonzero(np.concatenate([[True], breaks, [True]]))
    return edges[1:] - edges[:-1]


def tie_counts(values: Floats) -> Rows:
    """How often each distinct value occurs, in ascending order of the values."""
    ordered = np.sort(values)
    return _run_lengths(ordered[1:] > ordered[:-1])


def restore_ties(*samples: Floats, noise: float = 0.0) -> tuple[Floats, ...]:
    """The samples, with values that differ only by rounding made equal, also between samples.

    A gap is rounding if it is minute beside both the values themselves and the data's spread, or
    below `noise`, which a caller may know from how the values were computed.
    """
    ordered = np.concatenate(samples, axis=None)
    if ordered.size < 2:
        return samples
    ordered.sort()
    gaps, extent = ordered[1:] - ordered[:-1], float(ordered[-1] - ordered[0])
    if extent < min(_SHARE_OF_SIZE * abs(ordered[0]), 1):
        noise += extent
    wide = gaps > TIE_TOLERANCE * extent + noise
    if np.count_nonzero(wide) == np.count_nonzero(gaps):
        return samples
    near = np.flatnonzero(~wide & (gaps > 0))
    quarter = len(ordered) // 4
    gaps, size = gaps[near], np.abs(ordered[near])
    tolerance = np.maximum(
        TIE_TOLERANCE * np.minimum(size, ordered[-1 - quarter] - ordered[quarter]),
        _SHARE_OF_RANGE * np.minimum(size, extent),
    )
    # The error found elsewhere is the only measure for values near 0.
    near = near[gaps <= max(noise, 2 * gaps.max(where=gaps <= tolerance, initial=0))]
    if not near.size:
        return samples
    # Each chain of such gaps closes on its lowest value.
    below, old = ordered[near], ordered[near + 1]
    links = _run_lengths(below[1:] > old[:-1])
    new = np.where(
        links.repeat(links) < _MOST_FORMS, below[links.cumsum() - links].repeat(links), old
    )
    restored = tuple(sample.copy() for sample in samples)
    for sample in restored:
        broken = np.isin(sample, old)
        sample[broken] = new[old.searchsorted(sample[broken])]
    return restored
