"""Sen's (1968) distribution-free test and interval for the Theil-Sen slope."""

import math

import numpy as np

from robreg_core import _core
from robreg_core._inference import ResultColumns, critical_value, tail_area
from robreg_core._input import Floats, Group, tie_counts
from robreg_core.errors import InputError, TiesWarning, warn
from robreg_core.estimators import TheilSen
from robreg_core.regression._methods.base import (
    Inversion,
    Method,
    Tested,
    methods_of,
    row_bootstrap,
)
from robreg_core.regression._model import Solution
from robreg_core.regression._ties import Ties, outcome_ties

# Sen's variance leaves out the ties in y, and so errs on the safe side. One this much too large
# would turn a level of .05 into .028.
_TIMID_VARIANCE = 1.25
_TIE_NOTE = "Ties: the variance of Kendall's score allows for those in the outcome."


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


@methods_of.register
def _(estimator: TheilSen) -> list[Method]:
    return [row_bootstrap(estimator), Inversion("asymptotic", _sen_test)]


def _sen_test(
    group: Group, fit: Solution, contrasts: Floats, alpha: float, alternative: str, _: object
) -> Tested:
    """Rows for the intercept, which holds its estimate alone, and the slope."""
    if not np.array_equal(contrasts, np.eye(2)):
        raise InputError(
            "method='asymptotic' does not apply to theil_sen, except for the slope of one "
            "predictor; use method='bootstrap'"
        )
    x, y, n = group.x[:, 0], group.y, len(group.y)
    ties = _tie_sizes(x)
    pairs = math.comb(n, 2) - sum(math.comb(t, 2) for t in ties)
    # Taking any slope but 0 out of y breaks its ties, so they concern the test alone.
    sd, tied_sd = _kendall_sd(n, ties, []), _kendall_sd(n, ties, _tie_sizes(y))
    corrected = sd**2 > _TIMID_VARIANCE * tied_sd**2
    statistic = _core.kendall_score(x, y) / (tied_sd if corrected else sd) if tied_sd else 0.0
    if outcome_ties(y) == Ties.HEAVY:
        warn(
            "The outcome has many ties, so Sen's interval moves in whole steps and can end on 0 "
            "whatever the test says. Leave estimator= out, for one that suits ties.",
            TiesWarning,
        )

    rank = min(round((pairs - float(critical_value(None, alpha, alternative)) * sd) / 2), pairs)
    low, high = -math.inf, math.inf
    if rank >= 1:
        low, high = _core.pair_slope_order_statistics(x, y, [rank, pairs + 1 - rank])
    columns: ResultColumns = {
        "estimate": fit.coef,
        "statistic": np.array([np.nan, statistic]),
        "ci_low": np.array([np.nan, -math.inf if alternative == "less" else low]),
        "ci_high": np.array([np.nan, math.inf if alternative == "greater" else high]),
        "pvalue": np.array([np.nan, tail_area(statistic, None, alternative)]),
    }
    return Tested(columns, notes=[_TIE_NOTE] * corrected)
