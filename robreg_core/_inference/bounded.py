"""Tests of a correlation and of a probability, whose intervals stay within their range."""

import math

import numpy as np

from robreg_core._inference.rules import (
    Law,
    Numbers,
    ResultColumns,
    critical_value,
    interval,
    sides,
    tail_area,
)

CORRELATION = (-1.0, 1.0)
PROBABILITY = (0.0, 1.0)


def fisher_law(z: Numbers, se: Numbers) -> Law:
    details = np.empty((2, getattr(z, "size", 1)))
    details[0], details[1] = z, se
    return Law("fisher", details, CORRELATION)


def fisher_rule(
    estimate: Numbers, z: Numbers, se: Numbers, alpha: float, alternative: str, null: Numbers
) -> ResultColumns:
    """Correlations, whose Fisher transforms `z` are normal with the standard errors `se`."""
    statistic = (z - np.arctanh(null)) / se
    low, high = interval(z, critical_value(None, alpha, alternative) * se, alternative)
    return {
        "estimate": estimate,
        "statistic": statistic,
        "ci_low": np.tanh(low),
        "ci_high": np.tanh(high),
        "pvalue": tail_area(statistic, None, alternative),
        "null": null,
        "law": fisher_law(z, se),
    }


def cliff_rule(
    estimate: float, se: float, alpha: float, alternative: str, null: float
) -> ResultColumns:
    """Cliff's (1996) test of a probability p, whose variance is taken to go with p (1 - p)."""
    share = se * se / (estimate * (1 - estimate))
    z = float(critical_value(None, alpha, alternative))
    pull = z * z * share
    centre = (estimate + pull / 2) / (1 + pull)
    margin = z * math.sqrt(se * se + share * pull / 4) / (1 + pull)
    low, high = (min(max(float(end), 0.0), 1.0) for end in interval(centre, margin, alternative))
    statistic = (estimate - null) / math.sqrt(share * null * (1 - null))
    return {
        "estimate": estimate,
        "se": se,
        "statistic": statistic,
        "ci_low": low,
        "ci_high": high,
        "pvalue": tail_area(statistic, None, alternative),
        "null": null,
        "law": Law("cliff", bounds=PROBABILITY),
    }


def unanimous_rule(
    estimate: float, trials: float, alpha: float, alternative: str, null: float
) -> ResultColumns:
    """The binomial test of a probability whose estimate is 0 or 1."""
    if alternative == ("less" if estimate else "greater"):
        bound, pvalue = 0.0, 1.0
    else:
        bound = (alpha / sides(alternative)) ** (1 / trials)
        pvalue = min(sides(alternative) * (null if estimate else 1 - null) ** trials, 1.0)
    return {
        "estimate": estimate,
        "se": 0.0,
        "statistic": math.nan,
        "ci_low": bound if estimate else 0.0,
        "ci_high": 1.0 if estimate else 1 - bound,
        "pvalue": pvalue,
        "null": null,
        "law": Law("unanimous", np.array([trials], np.float64), PROBABILITY),
    }
