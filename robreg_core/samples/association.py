"""Correlations, with closed-form and bootstrap tests."""

import math
from functools import partial
from typing import Any

import numpy as np

from .. import _core
from .._inference import (
    Columns,
    Progress,
    critical_value,
    interval,
    kept_count,
    percentile_rule,
    resample,
    tail_area,
)
from .._input import Columns as Variables
from .._input import (
    Floats,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    read_two_variables,
    resampling_keywords,
    second_argument,
)
from ..errors import InputError
from ..results import Inference
from .figures import draw_scatter

_TITLES = {
    "skipped": "Skipped correlation",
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
_WINSORIZING = 0.2
_MINIMUM_FOR_SKIPPED = 10


def correlation(
    a: Any,
    b: Any = None,
    *,
    data: Any = None,
    method: str = "skipped",
    bootstrap: bool = False,
    spread_correction: bool = True,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: Progress = None,
) -> Inference:
    """Measure and test the association between two variables.

    Parameters
    ----------
    a, b
        Two variables, or a formula `"y ~ x"` and a table, which may be given as `data=`.
    method : {"skipped", "pearson", "spearman", "kendall", "winsorized", "percentage_bend"}
        `"skipped"` is Pearson's r of the rows that the projection rule of `outliers` keeps. It
        alone resists points that are unusual only as a pair, and needs 10 rows.
    bootstrap : bool
        Whether the p-value and the interval come from the percentile bootstrap, as they always do
        for `"skipped"`. Only Pearson's r has a closed-form interval.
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
    check_choice("method", method, _TITLES)
    skips = method == "skipped"
    corrects = check_flag("spread_correction", spread_correction) and method in _SPREAD_CORRECTED
    bootstrap = check_flag("bootstrap", bootstrap) or skips
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    options = resampling_keywords(n_resamples, rng, workers, progress)
    b = second_argument(a, b, data)
    pairs = read_two_variables(
        a, b, nan_policy=nan_policy, minimum=_MINIMUM_FOR_SKIPPED if skips else 3
    )
    x, y = np.ascontiguousarray(pairs.values.T)
    skipped = _core.outliers("projection", pairs.values, pairs.names) if skips else None
    r = _estimate(
        method, pairs if skipped is None else pairs._replace(values=pairs.values[~skipped])
    )
    statistic = _kendall_z(x, y) if method == "kendall" else _t_statistic(r, len(x))

    notes = []
    if (
        corrects
        and not bootstrap
        and (excess := _excess_variance(method, pairs, r)) > _EXCESS_VARIANCE
    ):
        statistic /= math.sqrt(excess)
        notes.append("The spread varies, so the test uses a sandwich variance (spread_correction).")

    replicates = record = None
    if bootstrap:
        (replicates,), record = resample(
            [_core.prepare_correlation(method, x, y)], rows=[pairs.rows], **options
        )
        columns = percentile_rule(r, replicates, alpha, alternative)
        columns["ci_low"] = np.maximum(columns["ci_low"], -1)
        columns["ci_high"] = np.minimum(columns["ci_high"], 1)
    else:
        columns = _closed_form(method, r, statistic, len(x), alpha, alternative)
    columns["statistic"] = statistic
    skipped_rows = None if skipped is None else pairs.rows[skipped]
    return Inference(
        _TITLES[method] + (", percentile bootstrap" if bootstrap else ""),
        [" and ".join(pairs.names)],
        estimand="correlation",
        confidence_level=confidence_level,
        alternative=alternative,
        n=len(x),
        dropped=pairs.dropped,
        replicates=replicates,
        resampling=record,
        skipped_rows=skipped_rows,
        notes=notes if skipped_rows is None else [f"Outliers skipped: {len(skipped_rows)}."],
        figures={"scatter": partial(draw_scatter, _TITLES[method], pairs.names, x, y, skipped)},
        **columns,
    )


def _estimate(method: str, pairs: Variables) -> float:
    x, y = pairs.values.T
    kind = "pearson" if method == "skipped" else method
    r = _core.correlation(kind, x, y)
    if math.isnan(r):
        name = pairs.names[0 if math.isnan(_core.correlation(kind, x, x)) else 1]
        raise InputError(
            f"the correlation is undefined: {name} is {_CONSTANT.get(method, 'constant')}"
        )
    return r


def _excess_variance(method: str, pairs: Variables, r: float) -> float:
    """The sandwich variance of r over the one that its t statistic assumes."""
    scores = _core.correlation_scores(method, pairs.values)
    scores -= scores.mean(axis=0)
    scores /= np.abs(scores).max(axis=0)
    u, v = (scores / scores.std(axis=0)).T
    influence = u * v - r * (u * u + v * v) / 2
    variance = float(influence @ influence) / (len(u) - 2)
    return variance / (1 - r * r) if abs(r) < 1 - 1e-9 else 0.0


def _t_statistic(r: float, n: int) -> float:
    return r * math.sqrt((n - 2) / (1 - r * r)) if abs(r) < 1 else math.copysign(math.inf, r)


def _kendall_z(x: Floats, y: Floats) -> float:
    """Kendall's score over its standard deviation under independence, given the ties."""
    n = len(x)
    ordered_pairs, ordered_triples = n * (n - 1.0), n * (n - 1.0) * (n - 2)
    untied_pairs = untied_triples = 1.0
    for values in (x, y):
        ties = np.unique(values, return_counts=True)[1].astype(np.float64)
        untied_pairs *= ordered_pairs - np.sum(ties * (ties - 1))
        untied_triples *= ordered_triples - np.sum(ties * (ties - 1) * (ties - 2))
    variance = untied_pairs / (2 * ordered_pairs) + untied_triples / (9 * ordered_triples)
    return _core.kendall_score(x, y) / math.sqrt(variance)


def _closed_form(
    method: str, r: float, statistic: float, n: int, alpha: float, alternative: str
) -> Columns:
    kept = kept_count(n, _WINSORIZING) if method == "winsorized" else n
    df = None if method == "kendall" else kept - 2
    columns: Columns = {"estimate": r, "df": df, "pvalue": tail_area(statistic, df, alternative)}
    if method == "pearson":
        limits: tuple[Any, Any] = (-math.inf, math.inf)
        if n > 3:
            # Finite, so that the open end of a one-sided interval is not inf - inf.
            centre = math.atanh(r) if abs(r) < 1 else math.copysign(1e300, r)
            margin = critical_value(None, alpha, alternative) / math.sqrt(n - 3)
            limits = interval(centre, margin, alternative)
        columns["ci_low"], columns["ci_high"] = np.tanh(limits)
    return columns
