"""One F from several uncorrelated t statistics, each with degrees of freedom of its own."""

import numpy as np

from robreg_core._inference.johansen import johansen_f
from robreg_core._input import Floats

# Chosen by simulation: how far the logarithms of the axes' true variances are taken to vary, and
# the share of Johansen's correction that is still due once the small ones are raised.
_TRUE_SPREAD = 0.25
_JOHANSEN_SHARE = 0.2
_NEGLIGIBLE = 1e-12


def f_of_axes(
    t: Floats, df: Floats, variances: Floats, pooled: float, noise: float
) -> tuple[float, float]:
    """F and its denominator's degrees of freedom, from the principal axes of a covariance.

    The axes' `variances` are relative to those under equal errors, and have `pooled` degrees of
    freedom together. `noise` is half of the summed variances of the whitened covariance's entries.
    """
    q = len(t)
    # What the axes' own df do not allow for spreads their variances apart. Those that came out
    # small would inflate F, and are raised in so far as that could be chance. None is lowered.
    rest = max(noise - float(np.sum(1 / df)), _NEGLIGIBLE)
    logs, chance = np.log(variances), 2 * rest / q
    share = chance / (chance + _TRUE_SPREAD * (1 + logs.var()))
    squares = t * t * np.exp(-share * np.maximum(logs.mean() - logs, 0))

    # Wallace's (1959) normal scores, which do not underflow far out, leave to F's denominator what
    # the best axis lacks. A rare level decides F only far out in its tail, which is heavier than
    # its df say: hence up to one fewer.
    best = max(pooled, float(df.max()))
    lack = np.maximum(1 / np.maximum(df - 1 + np.square(df / df.max()), 1) - 1 / best, _NEGLIGIBLE)
    total = np.sum(np.log1p(squares * lack) / lack * np.square((8 + lack) / (8 + 3 * lack)))
    f, _, denominator = johansen_f(total, np.asarray(q), np.asarray(_JOHANSEN_SHARE * rest))
    return float(f), min(float(denominator), best)
