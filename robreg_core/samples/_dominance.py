"""The probability that a value from one group lies below a value from the other."""

import math
from typing import Any, NamedTuple

import numpy as np

from robreg_core._inference import (
    PROBABILITY,
    Law,
    ResultColumns,
    cliff_rule,
    t_rule,
    unanimous_rule,
)
from robreg_core._input import (
    Floats,
    Null,
    alpha_of,
    check_alternative,
    check_choice,
    check_null,
    read_two_samples,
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


def _cliff(signs: _Signs, alpha: float, alternative: str, null: float) -> ResultColumns:
    variance = (
        (signs.n_2 - 1) * signs.variance_of_row_means
        + (signs.n_1 - 1) * signs.variance_of_column_means
        + signs.variance
    ) / (signs.n_1 * signs.n_2)
    return cliff_rule((1 - signs.mean) / 2, math.sqrt(variance) / 2, alpha, alternative, null)


def _brunner_munzel(signs: _Signs, alpha: float, alternative: str, null: float) -> ResultColumns:
    first = signs.variance_of_row_means / (4 * signs.n_1)
    second = signs.variance_of_column_means / (4 * signs.n_2)
    df = (first + second) ** 2 / (first**2 / (signs.n_1 - 1) + second**2 / (signs.n_2 - 1))
    se = math.sqrt(first + second)
    columns = t_rule((1 - signs.mean) / 2, se, df, alpha, alternative, null=null)
    for limit in ("ci_low", "ci_high"):
        columns[limit] = min(max(float(columns[limit]), 0.0), 1.0)
    return {**columns, "law": Law("t", bounds=PROBABILITY)}


def superiority(
    a: Any,
    b: Any = None,
    *,
    data: Any = None,
    null: Null = 0.5,
    method: str = "cliff",
    levels: Any = None,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
) -> Inference:
    """Estimate P(a < b) + P(a = b) / 2 for independent groups, and test that it is `null`.

    This is the quantity behind the Mann-Whitney test. Unlike that test, both methods here allow
    the groups to differ in spread and shape. They suit ordinal and tied data.

    Parameters
    ----------
    a, b
        Two samples, or a formula `"y ~ group"` and a table, which may be given as `data=`.
    null : float
        The probability under the null hypothesis.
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
    samples = read_two_samples(a, b, data, levels=levels, nan_policy=nan_policy)
    first, second = samples.labels
    signs = _signs(*samples.values)
    quantity = f"P({first} < {second}) + P({first} = {second})/2"
    null = float(check_null(null, [quantity], *PROBABILITY))
    notes = []
    if abs(signs.mean) == 1:
        # A sign test on as many pairs as the smaller group has values.
        pairs = min(signs.n_1, signs.n_2)
        columns = unanimous_rule((1 - signs.mean) / 2, pairs, alpha, alternative, null)
        notes.append("The groups do not overlap, so the p-value and limits are binomial bounds.")
    elif signs.variance == 0:
        raise InputError(
            f"the standard error is zero: all values of groups {first!r} and {second!r} are tied"
        )
    else:
        test = _cliff if method == "cliff" else _brunner_munzel
        columns = test(signs, alpha, alternative, null)
    return two_sample_result(
        _TITLES[method],
        samples,
        "",
        labels=[quantity],
        estimand=f"probability that {second} has the higher {samples.response}; ties count half",
        confidence_level=confidence_level,
        alternative=alternative,
        notes=notes,
        **columns,
    )
