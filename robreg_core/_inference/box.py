"""A test of contrasts that needs only traces of their covariance (Box 1954; Huynh 1978).

Nothing is inverted, so the contrasts may outnumber the subjects.
"""

import math
from collections.abc import Sequence

import numpy as np

from robreg_core._inference.trimmed import TrimmedGroup
from robreg_core._input import Floats

# Fitted to the bias in normal samples of 9 to 100, with correlations from 0.5 to 0.999.
_BIAS_DECAY = 0.4
# A group is noisy if its log SD is this many standard errors above the median group's.
_NOISY = 3
# A squared t has a mean of about 1 + 2 / df in normal samples, and about this in skewed ones.
_T_EXCESS = 4
_ROUNDING = 1e-9


def _excess_spread(sd: Floats, kept: Floats) -> Floats:
    """By how much each group's SD exceeds what chance allows beside the others, and at least 1."""
    usual = np.median(sd[sd > 0]) * np.exp(_NOISY / np.sqrt(2 * (kept - 1)))
    return np.maximum(sd / usual, 1)


def _winsorizing_bias(n: Floats, kept: Floats, correlation: Floats) -> Floats:
    """The factor by which Winsorizing overstates the variance of a contrast of correlated cells.

    The noise of the subject at each cut is copied to all who lie beyond it. Summed over many
    contrasts, that would take the test's level to 0.
    """
    return 1 + (n / kept - 1) * correlation / (1 + _BIAS_DECAY * n * np.sqrt(1 - correlation))


def _huynh_feldt(observed: Floats, n: Floats, most: Floats) -> Floats:
    """Estimate tr(V)^2 / tr(V^2), at most `most`, from its value in a sample of `n`."""
    room = n - 1 - observed
    estimate: Floats = np.divide(n * observed - 2, room, out=most.copy(), where=room > _ROUNDING)
    return estimate.clip(1, most)


def _skewness_df(shares: Floats, df: float) -> float:
    """The df of the chi-square law as skewed as a sum of squared normals, weighted by `shares`.

    Estimated eigenvalues are too far apart, so they are first shrunk to the variance that `df` has.
    """
    equal = 1 / len(shares)
    if 1 / df - equal < _ROUNDING:
        return df
    deviations = shares - equal
    shrunk = equal + deviations * math.sqrt((1 / df - equal) / (deviations @ deviations))
    return float(np.sum(shrunk**2) ** 3 / np.sum(shrunk**3) ** 2)


def box_f(
    contrasts: Floats, means: Floats, roots: Floats, cells: Sequence[TrimmedGroup], noise: float
) -> tuple[float, float, float] | None:
    """The F statistic for `contrasts @ means = 0`, and its two degrees of freedom.

    Only the span of the contrasts matters. `roots` has a square L for each independent group, such
    that L L' is the covariance of its `means`. None if no standard error is above `noise`.
    """
    n_groups, width = roots.shape[:2]
    n, kept = np.array([(cell.n, cell.kept) for cell in cells[::width]], np.float64).T
    sd = np.array([cell.sd for cell in cells]).reshape(n_groups, width).mean(axis=1)
    if not sd.any():
        return None
    # Weights that follow every estimated variance are what makes a Wald test of many small groups
    # reject too often. So sizes alone decide, except that a noisy group must not drown the others.
    noisiness = _excess_spread(sd, kept)
    errors = np.array([cell.se_per_sd for cell in cells]) * noisiness.repeat(width)
    errors /= errors.min()
    basis = np.linalg.qr((contrasts * errors).T)[0].reshape(n_groups, width, -1)
    roots = roots / errors.reshape(n_groups, width, 1)
    spread = roots.transpose(0, 2, 1) @ basis
    sizes = np.abs(spread).max(axis=(1, 2))
    unit = float(sizes.max())
    if unit <= noise:
        return None
    length = math.hypot(*(means / errors @ basis.reshape(len(means), -1))) / unit
    used = sizes > _ROUNDING * unit
    n, kept, noisy, basis = n[used], kept[used], noisiness[used] > 1, basis[used]
    roots, spread = roots[used] / unit, spread[used] / unit

    blocks = spread @ spread.transpose(0, 2, 1)
    traces, squares = np.einsum("gii->g", blocks), np.einsum("gij,gij->g", blocks, blocks)
    most = np.linalg.matrix_rank(basis, tol=_ROUNDING).astype(np.float64)
    ranks = _huynh_feldt(traces**2 / squares, n, most)
    degrees, leverages = ranks * (kept - 1), np.sum(basis**2, axis=2)

    if_independent = np.sum(leverages * np.sum(roots**2, axis=2), axis=1)
    factor = 1 / _winsorizing_bias(n, kept, (1 - traces / if_independent).clip(0, 1))
    # A noisy group is divided by its own SD, so its share of the statistic is a squared t.
    own = (leverages.sum(axis=1) / most - traces / traces.sum()).clip(min=0)
    factor *= 1 + noisy * _T_EXCESS * own / degrees
    traces, squares = traces * factor, squares * factor**2

    spread = (spread * np.sqrt(factor)[:, None, None]).reshape(-1, len(contrasts))
    eigenvalues, total = np.linalg.eigvalsh(spread.T @ spread), float(traces.sum())
    # Products of two groups' covariances have no bias; only each group's own square has.
    excess = 2 / (degrees + 2)
    df = (total**2 - traces**2 @ excess) / (
        eigenvalues @ eigenvalues - squares.sum() + traces**2 / ranks @ (1 - excess)
    )
    df = min(max(float(df), 1.0), len(contrasts))
    df_den = total**2 / float(np.sum(traces**2 / degrees))

    # Box matches two moments, which is too liberal if one direction has most of the variance.
    shrinkage = _skewness_df(eigenvalues / total, df) / df
    statistic = max(1 + (length * length / total - 1) / math.sqrt(shrinkage), 0.0)
    return statistic, df * shrinkage, df_den * shrinkage
