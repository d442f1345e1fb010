"""P-values and intervals from resampled test statistics."""

import math

import numpy as np

from robreg_core._inference.multiplicity import hochberg
from robreg_core._inference.rules import (
    Law,
    Numbers,
    ResultColumns,
    evidence,
    interval,
    standardize,
    without_noise,
)
from robreg_core._input import TIE_TOLERANCE, Floats


def tail_share(replicates: Floats, observed: Numbers) -> Floats:
    """For each observed value, the share of the B x m or B x 1 replicates that reach it.

    It is at least 1/B. A replicate within rounding error of the observed value ties with it.
    """
    reached = (replicates >= observed - TIE_TOLERANCE * np.abs(observed)).sum(axis=0)
    share: Floats = np.maximum(reached, 1) / len(replicates)
    return share


def bootstrap_t_rule(
    estimate: Numbers,
    se: Numbers,
    studentized: Floats,
    alpha: float,
    alternative: str,
    *,
    adjust: str = "none",
    null: Numbers = 0.0,
) -> ResultColumns:
    """The symmetric bootstrap-t, for B x m replicates of the centred statistic, without NaN.

    Under `"smm"` and `"hochberg"` the intervals come from the law of each resample's maximum.
    With too few replicates for a p-value of `alpha`, they have no ends.
    """
    statistic = standardize(estimate, se, null)
    observed = without_noise(np.asarray(evidence(statistic, alternative)), TIE_TOLERANCE)
    law = without_noise(np.asarray(evidence(studentized, alternative)), TIE_TOLERANCE)
    pvalue = tail_share(law, observed)
    columns: ResultColumns = {
        "estimate": estimate,
        "se": se,
        "statistic": statistic,
        "pvalue": pvalue,
        "null": null,
        "law": Law("bootstrap_t"),
    }
    if adjust != "none":
        law = law.max(axis=1, keepdims=True)
        columns["pvalue_adjusted"] = (
            hochberg(pvalue) if adjust == "hochberg" else tail_share(law, observed)
        )
    # The most replicates that may reach a significant statistic. The guard is for 0.29 * 100.
    allowed = min(math.floor(alpha * len(law) + TIE_TOLERANCE), len(law) - 1)
    place = len(law) - 1 - allowed
    critical = np.partition(law, place, axis=0)[place] if allowed else np.full(law.shape[1], np.inf)
    noise = TIE_TOLERANCE * np.maximum(np.abs(estimate), se)
    columns["ci_low"], columns["ci_high"] = (
        without_noise(np.asarray(limit), noise, null)
        for limit in interval(estimate, critical * se, alternative)
    )
    return columns
