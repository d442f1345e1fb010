"""A correction of bootstrap standard errors for heavily tied outcomes.

A fit built on medians then moves in steps. Its replicates mostly stay put and now and then jump a
whole step, so their standard deviation is too small for the normal law to cover their tails.
"""

import math

import numpy as np

from robreg_core._input import Floats, Group
from robreg_core.regression._model import Solution, zero_level

TIE_NOTE = "Ties: the standard errors were widened to cover the resamples' steps (tie_correction)."

_TAILS = np.array([0.1, 0.02])
# Ties this common make one step of the outcome about as large as a median's standard error.
_TIED_SHARE_TIMES_ROOT_N = 0.35


def is_heavily_tied(group: Group, fit: Solution) -> bool:
    """Whether many pairs of rows have the same outcome or the same residual."""
    n, slack = len(group.y), 1e-3 * zero_level(group)
    for values in (np.sort(group.y), np.sort(fit.residuals)):
        tied_pairs = int(values.searchsorted(values + slack, "right").sum()) - n * (n + 1) // 2
        if tied_pairs >= max(_TIED_SHARE_TIMES_ROOT_N * math.comb(n, 2) / math.sqrt(n), n / 2):
            return True
    return False


def variance_inflation(wald: Floats, df: int) -> Floats:
    """For B x m replicates that should be chi-square, the factors that cover their tails."""
    from scipy import special

    observed = np.quantile(wald[~np.isnan(wald[:, 0])], 1 - _TAILS, axis=0)
    factors: Floats = (observed / special.chdtri(df, _TAILS)[:, None]).max(axis=0, initial=1.0)
    return factors
