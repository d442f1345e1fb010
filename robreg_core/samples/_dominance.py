"""The probability that a value from one group lies below a value from the other."""

import math
from typing import Any, NamedTuple

import numpy as np

from robreg_core._inference import ResultColumns, critical_value, interval, t_rule, tail_area
from robreg_core._input import (
    Floats,
    alpha_of,
    check_alternative,
    check_choice,
    read_two_samples,
    restore_ties,
    second_argument,
)
from robreg_core.errors import InputError
from robreg_core.results import Inference
from robreg_core.samples._reporting import two_sample_result

_TITLES = {"cliff": "Cliff's method", "brunner_munzel": "Brunner-Munzel test"}


class _Signs(NamedTuple):
    """The moments of the n_1 x n_2 table of sign(a_i - b_j), which is never formed."""

    n_1: int
    n_2: int
    mean: float
    variance: float
    variance_of_row_means: float
    variance_of_column_means: float


def _signs(a: Floats, b: Floats) -> _Signs:
    a, b = np.sort(a), np.sort(b)
    n_1, n_2 = len(a), len(b)
    below, not_above = b.searchsorted(a, "left"), b.searchsorted(a, "right")
    row_sums = below + not_above - n_2
    column_sums = n_1 - a.searchsorted(b, "left") - a.searchsorted(b, "right")
    pairs, total = n_1 * n_2, int(row_sums.sum())
    untied = pairs - int((not_above - below).sum())
    mean = total / pairs
    rows, columns = row_sums / n_2 - mean, column_sums / n_1 - mean
    variance = (untied * pairs - total**2) / (pairs * (pairs - 1))
    return _Signs(
        n_1, n_2, mean, variance, rows.dot(rows) / (n_1 - 1), columns.dot(columns) / (n_2 - 1)
    )


def _cliff(signs: _Signs, alpha: float, alternative: str) -> ResultColumns:
    variance = (
        (signs.n_2 - 1) * signs.variance_of_row_means
        + (signs.n_1 - 1) * signs.variance_of_column_means
        + signs.variance
    ) / (signs.n_1 * signs.n_2)
    largest_variance = 1 - signs.mean**2  # Of signs with this mean, which they have if none is 0.
    z = critical_value(None, alpha, alternative)
    denominator = largest_variance + z**2 * variance
    centre = signs.mean * largest_variance / denominator
    margin = z * math.sqrt(variance * (largest_variance**2 + z**2 * variance)) / denominator
    low, high = interval((1 - centre) / 2, margin / 2, alternative)
    statistic = -signs.mean * math.sqrt(largest_variance / variance)
    return {
        "estimate": (1 - signs.mean) / 2,
        "se": math.sqrt(variance) / 2,
        "statistic": statistic,
        "ci_low": low,
        "ci_high": high,
        "pvalue": tail_area(statistic, None, alternative),
    }


def _brunner_munzel(signs: _Signs, alpha: float, alternative: str) -> ResultColumns:
    first = signs.variance_of_row_means / (4 * signs.n_1)
    second = signs.variance_of_column_means / (4 * signs.n_2)
    df = (first + second) ** 2 / (first**2 / (signs.n_1 - 1) + second**2 / (signs.n_2 - 1))
    return t_rule((1 - signs.mean) / 2, math.sqrt(first + second), df, alpha, alternative, null=0.5)


def _separated(signs: _Signs, alpha: float, alternative: str) -> ResultColumns:
    """Groups that do not overlap: a sign test on as many pairs as the smaller group has values."""
    pairs = min(signs.n_1, signs.n_2)
    estimate = (1 - signs.mean) / 2
    if alternative == ("less" if estimate else "greater"):
        bound, pvalue = 0.0, 1.0
    else:
        sides = 2 if alternative == "two-sided" else 1
        bound, pvalue = (alpha / sides) ** (1 / pairs), sides * 0.5**pairs
    return {
        "estimate": estimate,
        "se": 0.0,
        "statistic": math.nan,
        "ci_low": bound if estimate else 0.0,
        "ci_high": 1.0 if estimate else 1 - bound,
        "pvalue": pvalue,
    }


def superiority(
    a: Any,
    b: Any = None,
    *,
    data: Any = None,
    method: str = "cliff",
    levels: Any = None,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
) -> Inference:
    """Estimate P(a < b) + P(a = b) / 2 for independent groups, and test that it is 1/2.

    This is the quantity behind the Mann-Whitney test. Unlike that test, both methods here allow
    the groups to differ in spread and shape. They suit ordinal and tied data.

    Parameters
    ----------
    a, b
        Two samples, or a formula `"y ~ group"` and a table, which may be given as `data=`.
    method : {"cliff", "brunner_munzel"}
        Cliff's (1996) method, or Brunner and Munzel's (2000).
    alternative : {"two-sided", "less", "greater"}
        It refers to the probability: `"greater"` means that the second group tends to be higher.
    levels, confidence_level, nan_policy
        As in `yuen`.

    Returns
    -------
    Inference
        One row. If the groups do not overlap, `statistic` is NaN, and the p-value and interval are
        binomial ones for the size of the smaller group.
    """
    check_choice("method", method, _TITLES)
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    b = second_argument(a, b, data)
    samples = read_two_samples(a, b, levels=levels, nan_policy=nan_policy, minimum=2)
    first, second = samples.labels
    signs = _signs(*restore_ties(*samples.values))
    notes = []
    if abs(signs.mean) == 1:
        columns = _separated(signs, alpha, alternative)
        notes.append("The groups do not overlap, so the p-value and limits are binomial bounds.")
    elif signs.variance == 0:
        raise InputError(
            f"the standard error is zero: all values of groups {first!r} and {second!r} are tied"
        )
    else:
        columns = (_cliff if method == "cliff" else _brunner_munzel)(signs, alpha, alternative)
    for limit in ("ci_low", "ci_high"):
        columns[limit] = min(max(float(columns[limit]), 0.0), 1.0)
    quantity = f"P({first} < {second}) + P({first} = {second})/2"
    return two_sample_result(
        _TITLES[method],
        samples,
        "",
        labels=[quantity],
        estimand=f"probability that {second} has the higher {samples.response}; ties count half",
        null=0.5,
        confidence_level=confidence_level,
        alternative=alternative,
        notes=notes,
        **columns,
    )
