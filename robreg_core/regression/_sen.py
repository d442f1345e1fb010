"""Sen's (1968) distribution-free test and interval for the Theil-Sen slope."""

import math

import numpy as np

from robreg_core import _core
from robreg_core._inference import Columns, critical_value, tail_area
from robreg_core._input import Floats, Group


def sen_rule(group: Group, coef: Floats, alpha: float, alternative: str) -> Columns:
    """Rows for the intercept, which holds its estimate alone, and the slope."""
    x, y, n = group.x[:, 0], group.y, len(group.y)
    ties = [t for t in np.unique(x, return_counts=True)[1].tolist() if t > 1]
    pairs = math.comb(n, 2) - sum(math.comb(t, 2) for t in ties)
    sd = math.sqrt((n * (n - 1) * (2 * n + 5) - sum(t * (t - 1) * (2 * t + 5) for t in ties)) / 18)
    statistic = _core.kendall_score(x, y) / sd

    rank = min(round((pairs - float(critical_value(None, alpha, alternative)) * sd) / 2), pairs)
    low, high = -math.inf, math.inf
    if rank >= 1:
        low, high = _core.pair_slope_order_statistics(x, y, [rank, pairs + 1 - rank])
    return {
        "estimate": coef,
        "statistic": np.array([np.nan, statistic]),
        "ci_low": np.array([np.nan, -math.inf if alternative == "less" else low]),
        "ci_high": np.array([np.nan, math.inf if alternative == "greater" else high]),
        "pvalue": np.array([np.nan, tail_area(statistic, None, alternative)]),
    }
