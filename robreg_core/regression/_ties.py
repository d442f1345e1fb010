"""Standard errors for a fit that is built on medians, where the outcome has ties.

Such a fit moves in steps. Its replicates mostly stay put and now and then jump a whole step, so
their standard deviation is too small for the normal law to cover their tails.
"""

import numpy as np

from robreg_core._input import Floats

TIE_NOTE = "Ties: the standard errors were widened to cover the resamples' steps (tie_correction)."

_TAILS = np.array([0.1, 0.02])


def variance_inflation(wald: Floats, df: int) -> Floats:
    """For B x m replicates that should be chi-square, the factors that cover their tails."""
    from scipy import special

    observed = np.quantile(wald[~np.isnan(wald[:, 0])], 1 - _TAILS, axis=0)
    factors: Floats = (observed / special.chdtri(df, _TAILS)[:, None]).max(axis=0, initial=1.0)
    return factors
