"""Two one-sided tests, by the law that a result's own test had."""

from typing import NamedTuple

import numpy as np

from robreg_core._inference.bootstrap_t import bootstrap_t_rule
from robreg_core._inference.bounded import cliff_rule, fisher_rule, unanimous_rule
from robreg_core._inference.mann_kendall import TrendRule
from robreg_core._inference.rules import Law, ResultColumns, percentile_rule, t_rule, without_noise
from robreg_core._inference.sen import passing_bablok_rule, sen_rule
from robreg_core._inference.split_t import Spreads, split_t_rule
from robreg_core._inference.wild import wild_rule
from robreg_core._input import Floats


class TestedRow(NamedTuple):
    """What a result keeps of one row, with NaN or nothing for what it does not have."""

    law: str
    estimate: float
    se: float
    df: float | None
    replicates: Floats
    details: Floats


def _test(row: TestedRow, null: float, alpha: float, alternative: str) -> ResultColumns:
    law, estimate, se, df, replicates, details = row
    match law:
        case "t":
            return t_rule(estimate, se, df, alpha, alternative, null=null)
        case "percentile":
            tied = without_noise(replicates, details.sum(), null)
            return percentile_rule(estimate, tied, alpha, alternative, null=null)
        case "split_t":
            spreads = Spreads(*np.array([[se, *details, df]]).T)
            return split_t_rule(np.array([estimate]), spreads, alpha, alternative, null)
        case "bootstrap_t":
            return bootstrap_t_rule(estimate, se, replicates, alpha, alternative, null=null)
        case "wild":
            return wild_rule(estimate, se, details, alpha, alternative, null)[0]
        case "sen":
            return sen_rule(details[0], details[1], alpha, alternative, null, exact=True)[0]
        case "passing_bablok":
            x, y, intercept = details
            return passing_bablok_rule(x, y, alpha, alternative, null, intercept=bool(intercept[0]))
        case "trend ar1" | "trend none" | "trend hamed_rao":
            return TrendRule(law.split()[1], alpha, alternative).retest(details, null)
        case "fisher":
            return fisher_rule(estimate, details[0], details[1], alpha, alternative, null)
        case "cliff":
            return cliff_rule(estimate, se, alpha, alternative, null)
        case "unanimous":
            return unanimous_rule(estimate, float(details), alpha, alternative, null)
    raise ValueError(f"unknown law {law!r}")


def _one_side(row: TestedRow, law: Law, edge: float, alpha: float, alternative: str) -> Floats:
    """The p-value, the statistic and the limit. An edge outside the range needs no test."""
    least, most = law.bounds
    inside = least < edge < most
    stand_in = row.estimate if np.isinf(least) else (least + most) / 2
    columns = _test(row, edge if inside else stand_in, alpha, alternative)
    limit = columns["ci_low"] if alternative == "greater" else columns["ci_high"]
    pvalue, statistic = columns["pvalue"], columns.get("statistic", np.nan)
    if not inside:
        pvalue, statistic = float((edge >= most) == (alternative == "greater")), np.nan
    return np.hstack([pvalue, statistic, np.clip(limit, least, most)])


def equivalence_rule(
    rows: list[TestedRow | None], law: Law, margin: Floats, alpha: float
) -> dict[str, Floats]:
    """Each limit is that of a one-sided test, so p is at most `alpha` just where both lie inside.

    The statistic is that of the side with the larger p-value. A row that is None gets no test.
    """
    above, below = np.full((2, 3, len(rows)), np.nan)
    for j, (row, (low, high)) in enumerate(zip(rows, margin.tolist(), strict=True)):
        if row is not None:
            above[:, j] = _one_side(row, law, low, alpha, "greater")
            below[:, j] = _one_side(row, law, high, alpha, "less")
    weaker = (above[0] > below[0]) | np.isnan(below[1]) & (above[0] == below[0])
    pvalue, statistic, _ = np.where(weaker, above, below)
    return {"pvalue": pvalue, "statistic": statistic, "ci_low": above[2], "ci_high": below[2]}
