"""Student's t with a standard error for each side, as a calibrated bootstrap gives them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robreg_core._inference.rules import Law, Numbers, ResultColumns, critical_value, tail_area
from robreg_core._input import Floats

_LEAST_TAIL = 1e-300


class Spreads(NamedTuple):
    """Estimates' standard errors, those `below` and `above` them, and their degrees of freedom."""

    se: Floats
    below: Floats
    above: Floats
    df: Floats


def t_of_normal(score: Numbers, df: Floats) -> Floats:
    """The value of Student's t with the same tail area."""
    from scipy import special

    size = np.where(np.isinf(score), np.inf, special.stdtrit(df, special.ndtr(-np.abs(score))))
    return np.copysign(size, score)


def split_t_rule(
    estimate: Floats,
    spreads: Spreads,
    alpha: float,
    alternative: str,
    null: Numbers = 0.0,
    normal_rule: Callable[[Floats], ResultColumns] | None = None,
) -> ResultColumns:
    """Each row's distance from `null`, in the standard errors of that side.

    `normal_rule` adjusts standard normal statistics for one another. The rows go through it as
    normal scores, so that each keeps its own degrees of freedom.
    """
    from scipy import special

    se, below, above, df = spreads
    with np.errstate(over="ignore"):  # An estimate that does not vary is certain.
        statistic = (estimate - null) / np.where(estimate > null, below, above)
    columns: ResultColumns = {"pvalue": tail_area(statistic, df, alternative)}
    if normal_rule is None:
        critical = critical_value(df, alpha, alternative)
        down = np.inf if alternative == "less" else critical
        up = np.inf if alternative == "greater" else critical
    else:
        tail = np.maximum(special.stdtr(df, -np.abs(statistic)), _LEAST_TAIL)
        scores = np.copysign(special.ndtri(tail), statistic)
        joint = normal_rule(scores)
        down, up = t_of_normal(np.array([scores - joint["ci_low"], joint["ci_high"] - scores]), df)
        if "pvalue_adjusted" in joint:  # Rounding in the scores must not take it below the other.
            columns["pvalue_adjusted"] = np.maximum(joint["pvalue_adjusted"], columns["pvalue"])
    return {
        **columns,
        "estimate": estimate,
        "se": se,
        "statistic": statistic,
        "df": df,
        "ci_low": estimate - down * np.where(down > 0, below, above),
        "ci_high": estimate + up * np.where(up > 0, above, below),
        "null": null,
        "law": Law("split_t", np.array([below, above])),
    }
