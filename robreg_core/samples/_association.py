"""Correlations, with closed-form and bootstrap tests."""

import math
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    CORRELATION,
    Law,
    ResultColumns,
    RowSampler,
    critical_value,
    fisher_rule,
    kept_count,
    percentile_rule,
    resample,
    tail_area,
)
from robreg_core._input import (
    Floats,
    Multivariate,
    Null,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_resampling,
    read_two_variables,
    restore_ties,
    second_argument,
    tie_counts,
)
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.results import Inference, Scatter
from robreg_core.samples._rank_tests import exact_pvalue, kendall_z, least_pvalue, spearman_variance

_TITLES = {
    "skipped": "Skipped correlation",
    "rank": "Spearman's correlation with a sandwich variance",
    "pearson": "Pearson's correlation",
    "spearman": "Spearman's correlation",
    "kendall": "Kendall's tau-b",
    "winsorized": "Winsorized correlation",
    "percentage_bend": "Percentage bend correlation",
}
_CONSTANT = {
    "skipped": "constant once the outliers are left out",
    "winsorized": "constant after Winsorizing",
    "percentage_bend": "constant, or nearly so: about 80% of its values equal its median",
}
_SPREAD_CORRECTED = ("winsorized", "percentage_bend")
# A smaller excess of the sandwich variance is mostly chance.
_EXCESS_VARIANCE = 1.15
# A correlation beyond this is 1 but for rounding, and has no variance to compare.
_PERFECT = 1 - 1e-9
_PERFECT_Z = 1e100
_WINSORIZING = 0.2
_ENOUGH_ROWS = 10
# Where one value has this share of the rows, and this many, ties decide the default.
_TIED_SHARE = 0.2
_TIED_ROWS = 4
# Checking a larger p-value against its lower bound would cost time and change no conclusion.
_SMALL_PVALUE = 0.2
_ESTIMATES = {"skipped": "pearson", "rank": "spearman"}


def correlation(
    a: Any,
    b: Any = None,
    *,
    data: Any = None,
    null: Null = 0.0,
    method: str | None = None,
    bootstrap: bool = False,
    spread_correction: bool = True,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Inference:
    """Measure and test the association between two variables.

    Parameters
    ----------
    a, b
        Two variables, or a formula `"y ~ x"` and a table, which may be given as `data=`.
    null : float
        The correlation under the null hypothesis. A method without a closed-form interval tests
        any but 0 by the bootstrap.
    method : str, optional
        `"skipped"` is Pearson's r of the rows that the projection rule of `outliers` keeps. It
        alone resists points that are unusual only as a pair. It is the default, unless a fifth of
        a variable's values are equal: then that is `"rank"`, Spearman's r with a sandwich
        variance. Both need 10 rows. The others are `"pearson"`, `"spearman"`, `"kendall"`,
        `"winsorized"` and `"percentage_bend"`.
    bootstrap : bool
        Whether the p-value and the interval come from the percentile bootstrap, as they always do
        for `"skipped"`. Only `"pearson"` and `"rank"` have closed-form intervals.
    spread_correction : bool
        The closed-form p-values test independence, so they also react to a spread that changes with
        the other variable. For `"winsorized"` and `"percentage_bend"`, use a sandwich variance
        where that is plainly the larger. False is the published test.
    confidence_level, alternative, nan_policy, n_resamples, rng, workers, progress
        As in `yuen`.

    Returns
    -------
    Inference
        One row. For `"skipped"`, `skipped_rows` has the input rows left out as outliers.
    """
    if method is not None:
        check_choice("method", method, _TITLES)
    spread_correction = check_flag("spread_correction", spread_correction)
    bootstrap = check_flag("bootstrap", bootstrap)
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    options = check_resampling(n_resamples, rng, workers, progress)
    b = second_argument(a, b, data)
    minimum = _ENOUGH_ROWS if method in (None, "skipped", "rank") else 3
    pairs = read_two_variables(a, b, nan_policy=nan_policy, minimum=minimum)
    x, y = np.ascontiguousarray(pairs.values.T)
    if method != "pearson":
        (x,), (y,) = restore_ties(x), restore_ties(y)
        pairs = pairs._replace(values=np.column_stack([x, y]))
    notes: list[str] = []
    if method is None:
        method, notes = _default_method(pairs)
    skips = method == "skipped"
    label = " and ".join(pairs.names)
    null = float(check_null(null, [label], *CORRELATION))
    bootstrap = bootstrap or skips or (null != 0 and method not in ("pearson", "rank"))
    skipped = _core.outliers("projection", pairs.values, pairs.names) if skips else None
    kept = pairs if skipped is None else pairs._replace(values=pairs.values[~skipped])
    r = _estimate(method, kept)
    ranks = method in ("spearman", "kendall")
    statistic = kendall_z(x, y) if method == "kendall" else _t_statistic(r, len(x))
    if (
        spread_correction
        and method in _SPREAD_CORRECTED
        and not bootstrap
        and (excess := _excess_variance(method, pairs, r)) > _EXCESS_VARIANCE
    ):
        statistic /= math.sqrt(excess)
        notes.append("The spread varies, so the test uses a sandwich variance (spread_correction).")

    replicates = record = None
    if bootstrap:
        prepared = _core.prepare_correlation("spearman" if method == "rank" else method, x, y)
        (replicates,), record = resample([prepared], options, RowSampler([pairs.rows]))
        columns = percentile_rule(r, replicates, alpha, alternative, null=null)
        columns["law"] = Law("percentile", bounds=CORRELATION)
        columns["ci_low"] = np.maximum(columns["ci_low"], -1)
        columns["ci_high"] = np.minimum(columns["ci_high"], 1)
        if len(x) < _ENOUGH_ROWS:
            warn(
                f"there are only {len(x)} rows; below {_ENOUGH_ROWS}, the bootstrap's p-value is "
                "too small; those of 'spearman' and 'kendall' without it are exact",
                SmallSampleWarning,
            )
    elif method == "rank":
        columns = _sandwich_test(x, y, r, alpha, alternative, null)
    elif ranks and (exact := exact_pvalue(method, x, y, alternative)) is not None:
        columns = {"estimate": r, "pvalue": exact}
        notes.append("The p-value is exact.")
    else:
        columns = _closed_form(method, r, statistic, len(x), alpha, alternative, null)
        if ranks and columns["pvalue"] < _SMALL_PVALUE:
            columns["pvalue"] = max(float(columns["pvalue"]), least_pvalue(x, y, alternative))
    if not null:
        columns.setdefault("statistic", statistic)
    skipped_rows = None if skipped is None else pairs.rows[skipped]
    return Inference(
        _TITLES[method] + (", percentile bootstrap" if bootstrap else ""),
        [label],
        estimand="correlation",
        confidence_level=confidence_level,
        alternative=alternative,
        n=len(x),
        dropped=pairs.dropped,
        replicates=replicates,
        resampling=record,
        skipped_rows=skipped_rows,
        notes=notes if skipped_rows is None else [f"Outliers skipped: {len(skipped_rows)}."],
        figures={"scatter": Scatter(_TITLES[method], pairs.names, x, y, skipped)},
        **columns,
    )


def _default_method(pairs: Multivariate) -> tuple[str, list[str]]:
    """The method, and a note if ties decided. Among many ties, ordinary values look outlying."""
    for name, values in zip(pairs.names, pairs.values.T, strict=True):
        most = int(tie_counts(values).max())
        if most >= max(_TIED_SHARE * len(values), _TIED_ROWS):
            share = most / len(values)
            return "rank", [
                f"Ties: {share:.0%} of the values of {name} are equal, so ranks are used."
            ]
    return "skipped", []


def _estimate(method: str, pairs: Multivariate) -> float:
    x, y = pairs.values.T
    kind = _ESTIMATES.get(method, method)
    r = _core.correlation(kind, x, y)
    if math.isnan(r):
        name = pairs.names[0 if math.isnan(_core.correlation(kind, x, x)) else 1]
        raise InputError(
            f"the correlation is undefined: {name} is {_CONSTANT.get(method, 'constant')}"
        )
    return r


def _excess_variance(method: str, pairs: Multivariate, r: float) -> float:
    """The sandwich variance of r over the one that its t statistic assumes."""
    scores = _core.correlation_scores(method, pairs.values)
    scores -= scores.mean(axis=0)
    scores /= np.abs(scores).max(axis=0)
    u, v = (scores / scores.std(axis=0)).T
    influence = u * v - r * (u * u + v * v) / 2
    variance = float(influence @ influence) / (len(u) - 2)
    return variance / (1 - r * r) if abs(r) < _PERFECT else 0.0


def _t_statistic(r: float, n: int) -> float:
    return r * math.sqrt((n - 2) / (1 - r * r)) if abs(r) < 1 else math.copysign(math.inf, r)


def _sandwich_test(
    x: Floats, y: Floats, r: float, alpha: float, alternative: str, null: float
) -> ResultColumns:
    """Spearman's r on Fisher's scale, with the larger of his variance and the sandwich.

    The sandwich alone is far too small where some values are rare, and 0 if they all coincide.
    """
    n = len(x)
    bounded = math.copysign(min(abs(r), 1 - 1 / n**3), r)
    z = math.atanh(bounded)
    se = math.sqrt(max(1 / (n - 3), spearman_variance(x, y, r) / (1 - bounded**2) ** 2))
    least = least_pvalue(x, y, "two-sided")
    if least < 1 and tail_area(z / se, None, "two-sided") < least:
        se = abs(z) / float(critical_value(None, least, "two-sided"))
    return {**fisher_rule(r, z, se, None, alpha, alternative, null), "se": se * (1 - bounded**2)}


def _closed_form(
    method: str, r: float, statistic: float, n: int, alpha: float, alternative: str, null: float
) -> ResultColumns:
    kept = kept_count(n, _WINSORIZING) if method == "winsorized" else n
    df = None if method == "kendall" else kept - 2
    columns: ResultColumns = {
        "estimate": r,
        "df": df,
        "pvalue": tail_area(statistic, df, alternative),
    }
    if method != "pearson":
        return columns
    if n == 3:
        return {
            **({"estimate": r, "pvalue": 1.0} if null else columns),
            "ci_low": -1.0,
            "ci_high": 1.0,
            "null": null,
        }
    # Finite, so that the open end of a one-sided interval is not inf - inf.
    z = math.atanh(r) if abs(r) < 1 else math.copysign(_PERFECT_Z, r)
    fisher = fisher_rule(r, z, 1 / math.sqrt(n - 3), None, alpha, alternative, null)
    return fisher if null else {**fisher, **columns, "statistic": statistic}
