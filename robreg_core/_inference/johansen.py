"""Johansen's (1980) small-sample laws of a Wald statistic with estimated covariances.

`wald` is the quadratic form Q on `df` contrasts, and `correction` is Johansen's A.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from robreg_core._input import Floats


def johansen_f(wald: Floats, df: Floats, correction: Floats) -> tuple[Floats, Floats, Floats]:
    """The F statistic and its two degrees of freedom."""
    statistic = wald / (df + 2 * correction - 6 * correction / (df + 2))
    return statistic, df, df * (df + 2) / (3 * correction)


def johansen_chi2(wald: float, df: int, correction: float) -> float:
    """The p-value at which Johansen's adjusted chi-square critical value equals `wald`."""
    from scipy import special

    if math.isinf(wald):
        return 0.0
    linear = 1 + correction / (2 * df)
    quadratic = 3 * correction / (2 * df * (df + 2))
    root = wald / (linear / 2 + math.sqrt(linear**2 / 4 + quadratic * wald))
    return float(special.chdtrc(df, root))


def johansen_wald(roots: Floats, degrees: ArrayLike) -> tuple[Floats, float, Floats]:
    """For contrasts x independent groups x m `roots` of the groups' shares of the covariance.

    Gives W, with Q the squared length of `estimates @ W`; Johansen's A; and the singular values of
    the covariance's root. Working on roots keeps very unequal variances accurate.
    """
    left, singular, right = np.linalg.svd(roots.reshape(len(roots), -1), full_matrices=False)
    right = right.reshape(-1, *roots.shape[1:])
    shares = np.einsum("qgi,qgj->gij", right, right)
    traces = np.einsum("gij,gij->g", shares, shares) + np.einsum("gii->g", shares) ** 2
    with np.errstate(all="ignore"):  # The caller refuses a singular covariance.
        return left / singular, float(np.sum(traces / degrees)) / 2, singular
