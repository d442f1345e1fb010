"""From estimates to p-values and intervals, one hypothesis at a time.

Throughout, `df=None` means the normal law, and `alternative` has been checked by the caller.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypedDict, cast

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats
from robreg_core.errors import InputError

Numbers: TypeAlias = Floats | float


class Law(NamedTuple):
    """Which rule tested a result's rows, so that they can be tested against other values.

    `details` has what that rule needs beside the result's own columns and replicates, with the
    rows along its last axis. `bounds` is the range of the estimated quantity.
    """

    name: str
    details: Floats | None = None
    bounds: tuple[float, float] = (-math.inf, math.inf)

    @property
    def holds_data(self) -> bool:
        """Whether `details` are the caller's own values, which no saved result may hold."""
        return self.name.split()[0] in ("sen", "passing_bablok", "trend")


_T, _PERCENTILE = Law("t"), Law("percentile")


class ResultColumns(TypedDict, total=False):
    """What a rule gives, named as the fields of `Inference`: `Inference(..., **columns)`."""

    estimate_1: Numbers
    estimate_2: Numbers
    estimate: Numbers
    se: Numbers
    statistic: Numbers
    df: Numbers | None
    df_den: Numbers
    ci_low: Numbers
    ci_high: Numbers
    pvalue: Numbers
    pvalue_adjusted: Numbers
    effect_size: Numbers
    null: Numbers
    law: Law


def as_columns(rows: Sequence[Mapping[str, Any]]) -> ResultColumns:
    """The results of a rule that tests one row at a time. An empty one becomes NaN."""
    columns = {name: np.array([row.get(name, np.nan) for row in rows]) for name in rows[-1]}
    return cast("ResultColumns", columns)


def sides(alternative: str) -> int:
    return 2 if alternative == "two-sided" else 1


def evidence(statistic: Numbers, alternative: str) -> Numbers:
    """The statistic, turned so that large values speak for the alternative."""
    if alternative == "two-sided":
        return np.abs(statistic)
    return statistic if alternative == "greater" else -statistic


def tail_area(statistic: Numbers, df: Numbers | None, alternative: str) -> Numbers:
    """The p-value of a t or normal statistic."""
    from scipy import special

    lower = -evidence(statistic, alternative)
    tail = special.ndtr(lower) if df is None else special.stdtr(df, lower)
    return sides(alternative) * cast("Numbers", tail)


def critical_value(df: Numbers | None, alpha: Numbers, alternative: str) -> Numbers:
    from scipy import special

    tail = alpha / sides(alternative)
    quantile = special.ndtri(tail) if df is None else special.stdtrit(df, tail)
    # Older SciPy puts the median of t a rounding error above 0.
    return cast("Numbers", np.copysign(quantile, 0.5 - tail))


def interval(estimate: Numbers, margin: Numbers, alternative: str) -> tuple[Numbers, Numbers]:
    """`estimate` -+ `margin`, left open on the side that a one-sided test ignores."""
    return (
        estimate - (np.inf if alternative == "less" else margin),
        estimate + (np.inf if alternative == "greater" else margin),
    )


def require_spread(se: Numbers) -> None:
    if not (se > 0 if isinstance(se, float) else (se > 0).all()):
        raise InputError("the standard error is zero: the data have no spread about the estimate")


def standardize(estimate: Numbers, se: Numbers, null: Numbers = 0.0) -> Numbers:
    require_spread(se)
    return (estimate - null) / se


def t_rule(
    estimate: Numbers,
    se: Numbers,
    df: Numbers | None,
    alpha: float,
    alternative: str,
    *,
    null: Numbers = 0.0,
    critical: Numbers | None = None,
) -> ResultColumns:
    """Refer (estimate - null) / se to Student's t. `critical` replaces the interval's quantile."""
    statistic = standardize(estimate, se, null)
    if critical is None:
        critical = critical_value(df, alpha, alternative)
    low, high = interval(estimate, critical * se, alternative)
    return {
        "estimate": estimate,
        "se": se,
        "statistic": statistic,
        "df": df,
        "ci_low": low,
        "ci_high": high,
        "pvalue": tail_area(statistic, df, alternative),
        "null": null,
        "law": _T,
    }


def without_noise(values: Floats, noise: Numbers, null: Numbers = 0.0) -> Floats:
    """Values within rounding error of `null` become it, so that ties do not depend on the units."""
    return np.asarray(_core.without_noise(values, noise, null))


def percentile_rule(
    estimate: Numbers, replicates: Floats, alpha: float, alternative: str, *, null: Numbers = 0.0
) -> ResultColumns:
    """The percentile bootstrap, for B x m replicates. NaN replicates are left out."""
    if isinstance(null, np.ndarray):
        each = zip(replicates.T[:, :, None], null.tolist(), strict=True)
        tests = [_core.percentile_rule(column, alpha, alternative, at) for column, at in each]
        se, low, high, pvalue = np.concatenate(tests, axis=1)
    else:
        se, low, high, pvalue = _core.percentile_rule(replicates, alpha, alternative, null)
    return {
        "estimate": estimate,
        "se": se,
        "ci_low": low,
        "ci_high": high,
        "pvalue": pvalue,
        "null": null,
        "law": _PERCENTILE,
    }
