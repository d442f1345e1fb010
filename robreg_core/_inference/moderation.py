"""Standard errors that borrow from one another, as in Smyth's (2004) moderated t."""

import numpy as np

from robreg_core._inference.split_t import Spreads
from robreg_core._input import Floats, Mask


def moderated(spreads: Spreads, working_root: Floats, tested: Mask) -> Spreads:
    """The spreads by which to judge the largest of the `tested` rows.

    Among many estimates from a few rows each, the largest t is mostly one whose variance came out
    too small. So each variance, relative to that under equal errors, moves towards the family's.
    That counts as one degree of freedom for each of the family's other dimensions. The level of a
    noisy row then rises and that of a quiet one falls, so this suits only the family as a whole.
    """
    se, below, above, df = spreads
    sizes = np.hypot.reduce(working_root[tested], axis=1)
    others = np.linalg.matrix_rank(working_root[tested] / sizes[:, None]) - 1
    typical = np.median(df[tested])
    # Resamples of two or three rows understate every variance, which no pooling would mend.
    prior = min(others, (typical - 1) ** 2)
    # The logarithm of a variance on df degrees of freedom falls short by about 1 / df.
    logs = 2 * (np.log((below + above)[tested]) - np.log(sizes))
    pooled = np.mean(logs + 1 / df[tested])
    # A row has few degrees of freedom also for being noisy, and must not borrow more for that.
    own = np.maximum(df[tested], typical)
    kept, factor = np.ones((2, len(df)))
    kept[tested] = own / (own + prior)
    factor[tested] = np.hypot(
        np.sqrt(kept[tested]), np.sqrt(1 - kept[tested]) * np.exp((pooled - logs) / 2)
    )
    return Spreads(se, factor * below, factor * above, df / kept)
