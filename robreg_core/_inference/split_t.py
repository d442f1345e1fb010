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
    estimate: Floats, spreads: Spreads, alpha: float, alternative: str, null: Numbers = 0.0
) -> ResultColumns:
    """Each row's distance from `null`, in the standard errors of that side."""
    se, below, above, df = spreads
    statistic = _statistic(estimate, spreads, null)
    critical = critical_value(df, alpha, alternative)
    down = np.inf if alternative == "less" else critical
    up = np.inf if alternative == "greater" else critical
    return {
        "estimate": estimate,
        "se": se,
        "statistic": statistic,
        "df": df,
        "pvalue": tail_area(statistic, df, alternative),
        **_limits(estimate, spreads, down, up),
        "null": null,
        "law": Law("split_t", np.array([below, above])),
    }


def adjust_split_t(
    columns: ResultColumns, spreads: Spreads, normal_rule: Callable[[Floats], ResultColumns]
) -> ResultColumns:
    """The columns of `split_t_rule`, with the rows adjusted for one another at these `spreads`.

    `normal_rule` adjusts standard normal statistics. The rows go through it as normal scores, so
    that each keeps its own degrees of freedom.
    """
    from scipy import special

    estimate, df = np.asarray(columns["estimate"]), spreads.df
    statistic = _statistic(estimate, spreads, columns["null"])
    tail = np.maximum(special.stdtr(df, -np.abs(statistic)), _LEAST_TAIL)
    scores = np.copysign(special.ndtri(tail), statistic)
    joint = normal_rule(scores)
    down, up = t_of_normal(np.array([scores - joint["ci_low"], joint["ci_high"] - scores]), df)
    adjusted = _limits(estimate, spreads, down, up)
    if "pvalue_adjusted" in joint:  # No row gains by having others beside it.
        adjusted["pvalue_adjusted"] = np.maximum(joint["pvalue_adjusted"], columns["pvalue"])
        adjusted["ci_low"] = np.minimum(adjusted["ci_low"], columns["ci_low"])
        adjusted["ci_high"] = np.maximum(adjusted["ci_high"], columns["ci_high"])
    return columns | adjusted


def _statistic(estimate: Floats, spreads: Spreads, null: Numbers) -> Floats:
    with np.errstate(over="ignore"):  # An estimate that does not vary is certain.
        return np.asarray(
            (estimate - null) / np.where(estimate > null, spreads.below, spreads.above)
        )


def _limits(estimate: Floats, spreads: Spreads, down: Numbers, up: Numbers) -> ResultColumns:
    _, below, above, _ = spreads
    return {
        "ci_low": estimate - down * np.where(down > 0, below, above),
        "ci_high": estimate + up * np.where(up > 0, above, below),
    }
