"""A pointwise band for the true curve, about a smooth."""

import contextlib
from functools import partial

import numpy as np

from robreg_core import _core
from robreg_core._inference import RowSampler, resample
from robreg_core._input import Floats, Group, Points, Rows, check_resampling
from robreg_core.errors import InputError
from robreg_core.regression._smoothers import Smoother

BAND_SEED = 0
"""A band that resamples is the same each time it is drawn."""
_RESAMPLES = 399
_MOST_RESAMPLED_ROWS = 1000
# Where fewer rows than this lie beyond a point, the resamples understate a smooth's error.
_END_ROWS = 5
# The span at which a sine's bias is small beside the standard error, times the cube root of n.
_NARROW_SPAN = 2.7


def smooth_limits(
    group: Group, smoother: Smoother, grid: Points, heights: Floats, level: float
) -> Floats:
    """The band of the smooth at `heights`, joined with that of a narrower span.

    At a fixed span the bias stays while the standard error shrinks. At one that falls as the cube
    root of n, the bias shrinks faster (Hall 1992).
    """
    limits = heights + _percentiles(group, smoother, grid, level)
    span = _NARROW_SPAN / len(group.y) ** (1 / 3)
    if span >= smoother.keywords.get("span", 0):
        return limits
    narrow = partial(smoother, span=span)
    low, high = narrow(group)[1](grid.x) + _percentiles(group, narrow, grid, level)
    joined = np.array([np.fmin(limits[0], low), np.fmax(limits[1], high)])
    return np.where(np.isnan(limits), np.nan, joined)


def _percentiles(group: Group, smoother: Smoother, grid: Points, level: float) -> Floats:
    """Of the smooths of resampled rows, less the data's.

    A random part stands for a large sample, and its deviations shrink by the root of its share.
    """
    n, size, steps = len(group.y), min(len(group.y), _MOST_RESAMPLED_ROWS), len(grid.x)
    part = group.take(np.random.default_rng(BAND_SEED).choice(n, size, replace=False))

    def curve_and_gaps(rows: Rows) -> Floats:
        """The loop takes a NaN for the failure of a whole resample, so gaps go beside the curve."""
        curve = np.full(steps, np.nan)
        with contextlib.suppress(InputError):  # Such as a resample with one value of x.
            curve = smoother(part.take(rows))[1](grid.x)
        return np.concatenate([np.nan_to_num(curve), np.isnan(curve)])

    (replicates,), _ = resample(
        [_core.prepare_function(curve_and_gaps, size, 2 * steps)],
        check_resampling(_RESAMPLES, BAND_SEED, None, None),
        RowSampler([part.rows]),
    )
    curves, gaps = np.hsplit(replicates, 2)
    deviations = np.where(gaps, np.nan, curves - curve_and_gaps(np.arange(size))[:steps])
    x, at = np.sort(part.variables[:, 0]), grid.variables[:, 0]
    inside = np.minimum(x.searchsorted(at, "right"), size - x.searchsorted(at)) >= _END_ROWS
    inside &= gaps.mean(axis=0) < 1 - level
    limits = np.full((2, steps), np.nan)
    if inside.any():
        tails = [(1 - level) / 2, (1 + level) / 2]
        limits[:, inside] = np.nanquantile(deviations[:, inside], tails, axis=0)
    return np.asarray(limits * np.sqrt(size / n))
