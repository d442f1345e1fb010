"""Tied outcomes: how heavy the ties are, and what they do to a fit built on medians.

Such a fit moves in steps. Its replicates mostly stay put and now and then jump a whole step, so
their standard deviation is too small for the normal law to cover their tails.
"""

import math
from enum import IntEnum

import numpy as np

from robreg_core import _core
from robreg_core._input import TIE_TOLERANCE, Floats, Group, Rows, tie_counts, tie_weights

TIE_NOTE = "Ties: the standard errors were widened to cover the resamples' steps (tie_correction)."

_TAILS = np.array([0.1, 0.02])
# Ties this common make one step of the outcome about as large as a median's standard error.
_TIED_SHARE_TIMES_ROOT_N = 0.35
# As with 20 equally common values, or one that holds 22% of the rows. The fit passes through up
# to a fifth more, and an S scale is 0 once half of the rows lie on it.
_HEAVY_SHARE = 0.05


class Ties(IntEnum):
    FEW = 0
    PIN_A_MEDIAN = 1
    HEAVY = 2


def _pairs_within(sizes: Rows | Floats) -> float:
    return float(sizes @ (sizes - 1)) / 2


def _tied_pairs(group: Group, values: Floats, slack: float = 0.0) -> float:
    """The copies of a row are tied. A pair counts by the product of its sampling weights."""
    if (weights := group.loss_weights) is None:
        return _pairs_within(tie_counts(values, slack))
    own = _pairs_within(weights) if group.frequencies is None else 0
    return _pairs_within(tie_weights(values, weights, slack)) - own


def _pin_a_median(tied_pairs: float, n: int) -> bool:
    return tied_pairs >= max(_TIED_SHARE_TIMES_ROOT_N * math.comb(n, 2) / math.sqrt(n), n / 2)


def outcome_ties(group: Group) -> Ties:
    if (n := group.n) < 2:
        return Ties.FEW
    pairs = _tied_pairs(group, group.y)
    if pairs >= max(_HEAVY_SHARE * math.comb(n, 2), n):
        return Ties.HEAVY
    return Ties.PIN_A_MEDIAN if _pin_a_median(pairs, n) else Ties.FEW


def _tied_residual_pairs(group: Group, residuals: Floats) -> float:
    return _tied_pairs(group, residuals, TIE_TOLERANCE * _core.summarize("spread", group.y)[0])


def moves_in_steps(group: Group, residuals: Floats) -> bool:
    """Whether many pairs of rows have the same outcome or the same residual."""
    pairs = _tied_residual_pairs(group, residuals)
    return _pin_a_median(pairs, group.n) or outcome_ties(group) > Ties.FEW


def is_pinned(group: Group, residuals: Floats) -> bool:
    """Whether the fit ties the residuals of many unequal rows, and so sits on a step."""
    if not outcome_ties(group):
        return False
    pairs = _tied_residual_pairs(group, residuals)
    if not _pin_a_median(pairs, group.n):
        return False
    kinds = np.unique(np.column_stack([group.x, group.y]), axis=0, return_inverse=True)[1]
    return _pin_a_median(pairs - _tied_pairs(group, kinds.ravel().astype(np.float64)), group.n)


def variance_inflation(wald: Floats, df: int) -> Floats:
    """For B x m replicates that should be chi-square, the factors that cover their tails."""
    from scipy import special

    observed = np.quantile(wald[~np.isnan(wald[:, 0])], 1 - _TAILS, axis=0)
    factors: Floats = (observed / special.chdtri(df, _TAILS)[:, None]).max(axis=0, initial=1.0)
    return factors
