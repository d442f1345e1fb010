"""Sen's (1968) distribution-free test and interval for the slope of one predictor."""

import math

from robreg_core import _core
from robreg_core._inference.rules import ResultColumns, critical_value, tail_area
from robreg_core._input import Floats, restore_ties, tie_counts

# Sen's variance leaves out the ties in y, and so errs on the safe side. One this much too large
# would turn a level of .05 into .028.
_TIMID_VARIANCE = 1.25


def _tie_sizes(values: Floats) -> list[int]:
    sizes = tie_counts(values)
    return list(sizes[sizes > 1].tolist())


def _kendall_sd(n: int, x_ties: list[int], y_ties: list[int]) -> float:
    """Of Kendall's score over all orders of y, from the pairs and triples that are not all tied."""
    pairs, triples = (
        math.prod(math.comb(n, m) - sum(math.comb(t, m) for t in ties) for ties in (x_ties, y_ties))
        / math.comb(n, m)
        for m in (2, 3)
    )
    return math.sqrt(pairs + 2 * triples / 3)


def sen_rule(
    x: Floats, y: Floats, alpha: float, alternative: str, null: float, *, exact: bool = False
) -> tuple[ResultColumns, bool]:
    """The test, and whether its variance allows for ties in the outcome.

    The published interval rounds its rank, and so may reach one slope further than the values
    that the test accepts. An `exact` one does not.
    """
    n, ties = len(y), _tie_sizes(x)
    pairs = math.comb(n, 2) - sum(math.comb(t, 2) for t in ties)
    (rest,) = restore_ties(y - null * x) if null else (y,)
    # Taking any other slope out of y breaks these ties, so they concern the test alone.
    sd, tied_sd = _kendall_sd(n, ties, []), _kendall_sd(n, ties, _tie_sizes(rest))
    corrected = not exact and sd**2 > _TIMID_VARIANCE * tied_sd**2
    statistic = _core.kendall_score(x, rest) / (tied_sd if corrected else sd) if tied_sd else 0.0
    below = (pairs - float(critical_value(None, alpha, alternative)) * sd) / 2
    rank = min(math.floor(below) + 1 if exact else round(below), pairs)
    low, high = -math.inf, math.inf
    if rank >= 1:
        low, high = _core.pair_slope_order_statistics(x, y, [rank, pairs + 1 - rank])
    columns: ResultColumns = {
        "statistic": statistic,
        "ci_low": -math.inf if alternative == "less" else low,
        "ci_high": math.inf if alternative == "greater" else high,
        "pvalue": tail_area(statistic, None, alternative),
    }
    return columns, corrected
