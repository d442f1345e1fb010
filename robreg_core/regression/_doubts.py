"""Warnings for the data on which a named asymptotic test is known to reject too often.

The counts of rows below are those from which the simulated level was at most .075.
"""

import numpy as np

from robreg_core._input import Floats, Group
from robreg_core.errors import RobregWarning, SmallSampleWarning, TiesWarning, warn
from robreg_core.regression._covariance import effective_rows, variance_shares
from robreg_core.regression._ties import outcome_ties

MM_ROWS = 15
S_ROWS = 100
# The rows needed grow as this power of the weight that the deciding rows have lost.
_WEIGHT_POWER = 10
_ROWS_BEYOND_A_QUANTILE = 2.5
_SPREAD_Z = 2.0
_CURE = "leave method= out, for a bootstrap that keeps its level."


def doubt_bisquare(group: Group, weights: Floats, contrasts: Floats, rows_needed: int) -> None:
    """The sandwich sees only the curvature at the fit, and so needs many rows of full weight."""
    kept = np.concatenate([shares @ weights for shares in variance_shares(group.x, contrasts)])
    relative = np.minimum(kept / weights.mean(), 1)
    if (effective_rows(group.x, weights, contrasts) * relative**_WEIGHT_POWER < rows_needed).any():
        warn(
            "Some estimates rest on few rows, or on rows noisier than the rest. The asymptotic "
            f"test then rejects too often; {_CURE}",
            SmallSampleWarning,
        )


def doubt_quantile(group: Group, q: float, distances: Floats, contrasts: Floats) -> None:
    """`distances` are the absolute residuals over the spread that the sandwich assumes."""
    if outcome_ties(group.y):
        warn(
            "The outcome has many ties, and so no density. The asymptotic test of a quantile then "
            f"rejects too often; {_CURE}",
            TiesWarning,
        )
    elif (effective_rows(group.x, None, contrasts) * min(q, 1 - q) < _ROWS_BEYOND_A_QUANTILE).any():
        warn(
            f"Few rows lie beyond the quantile, so its asymptotic test rejects too often; {_CURE}",
            SmallSampleWarning,
        )
    elif _largest_on_deciding_rows(group, distances, contrasts):
        warn(
            "The rows on which an estimate rests are more spread out than the asymptotic test of a "
            f"quantile assumes, so it rejects too often; {_CURE}",
            RobregWarning,
        )


def _largest_on_deciding_rows(group: Group, distances: Floats, contrasts: Floats) -> bool:
    """Whether the ranks of `distances` rise with the rows' shares of some contrast's variance."""
    ranks = distances.argsort().argsort() - (distances.size - 1) / 2
    for shares in variance_shares(group.x, contrasts):
        null_sd = ranks.std() * np.linalg.norm(shares - 1 / distances.size, axis=1)
        # Where all rows have one share, both sides are rounding error.
        if (shares @ ranks > _SPREAD_Z * null_sd + 1e-9 * ranks.std()).any():
            return True
    return False
