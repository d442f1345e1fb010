"""The estimate and the test of one correlation, by each method."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    CORRELATION,
    Law,
    Numbers,
    Resampling,
    ResultColumns,
    RowSampler,
    critical_value,
    fisher_law,
    fisher_rule,
    kept_count,
    percentile_rule,
    resample,
    tail_area,
)
from robreg_core._input import (
    Floats,
    Mask,
    Multivariate,
    ResamplingOptions,
    restore_ties,
    seed_of,
    tie_counts,
)
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.samples._rank_tests import exact_pvalue, kendall_z, least_pvalue, spearman_variance

TITLES = {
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
    "percentage_bend": (
        "constant, or nearly so: about 80% or more of its values equal its median. "
        "Use method='rank'"
    ),
}
SPREAD_CORRECTED = ("winsorized", "percentage_bend")
# A smaller excess of the sandwich variance is mostly chance.
_EXCESS_VARIANCE = 1.15
# A correlation beyond this is 1 but for rounding, and has no variance to compare.
_PERFECT = 1 - 1e-9
# This factor keeps Fisher's z finite.
_BELOW_ONE = 1 - 2.0**-53
_WINSORIZING = 0.2
ENOUGH_ROWS = 10
# Where one value has this share of the rows, and this many, ties decide the default.
_TIED_SHARE = 0.2
_TIED_ROWS = 4
# Checking a larger p-value against its lower bound would cost time and change no conclusion.
_SMALL_PVALUE = 0.2
_ESTIMATES = {"skipped": "pearson", "rank": "spearman"}
_RESAMPLED = {"skipped": "roughly_skipped", "rank": "spearman"}
# Repeated rows make the projection rule's fences noisier, so that replicates spread too widely, by
# this share over the root of n. It was chosen by simulation.
_OVERSPREAD = 0.8
# So many rows give the standard error of a larger sample to a few percent.
_MOST_RESAMPLED_ROWS = 2000
# Below these rows the skipped correlation's bias is a small part of its standard error, and below
# this part it moves a level of .05 by under .01.
_ROWS_FOR_BIAS = 100
_HARMLESS_BIAS = 0.25
# From here the projection rule takes linear time.
_LEAST_LATTICE = 5001
_SPREAD_NOTE = "The spread varies, so the test uses a sandwich variance (spread_correction)."


class Settings(NamedTuple):
    """The checked options of `correlation`.

    `always_sandwich` is for many tests at once, whose far tails a sandwich variance must also hold.
    """

    method: str | None
    bootstrap: bool
    spread_correction: bool
    alpha: float
    alternative: str
    options: ResamplingOptions
    always_sandwich: bool = False

    @property
    def fewest_rows(self) -> int:
        if self.method in (None, "skipped", "rank"):
            return ENOUGH_ROWS
        return 4 if self.always_sandwich else 3


class PairTest(NamedTuple):
    method: str
    columns: ResultColumns
    notes: Sequence[str] = ()
    replicates: Floats | None = None
    resampling: Resampling | None = None
    skipped: Mask | None = None


def with_ties_restored(table: Multivariate, method: str | None) -> Multivariate:
    if method == "pearson":
        return table
    return table._replace(values=np.column_stack([restore_ties(v)[0] for v in table.values.T]))


def pair_test(pairs: Multivariate, settings: Settings, null: float) -> PairTest:
    method, notes = (settings.method, []) if settings.method else default_method(pairs)
    alpha, alternative = settings.alpha, settings.alternative
    x, y = np.ascontiguousarray(pairs.values.T)
    r, skipped = estimate_of(method, pairs)
    statistic = kendall_z(x, y) if method == "kendall" else _t_statistic(r, len(x))
    replicates = record = None
    if settings.bootstrap:
        prepared = _core.prepare_correlation("spearman" if method == "rank" else method, x, y)
        (replicates,), record = resample([prepared], settings.options, RowSampler([pairs.rows]))
        columns = bounded_percentiles(r, replicates, settings, null, CORRELATION)
        if len(x) < ENOUGH_ROWS:
            warn(
                f"there are only {len(x)} rows; below {ENOUGH_ROWS}, the bootstrap's p-value is "
                "too small; those of 'spearman' and 'kendall' without it are exact",
                SmallSampleWarning,
            )
    elif method == "skipped":
        bias = _bias_of_skipping(pairs)
        columns, replicates, record = _skipped_test(pairs, r, bias, settings, null)
        statistic = _t_statistic(float(columns["estimate"]), len(x))
        if bias:
            notes.append(
                f"Skew: independent variables of these shapes have a skipped correlation of "
                f"{bias:.2g}, which is taken off."
            )
        if len(x) > _MOST_RESAMPLED_ROWS:
            notes.append(f"The standard error is scaled from {_MOST_RESAMPLED_ROWS:,} random rows.")
    elif method == "rank":
        columns = _sandwich_test(x, y, r, alpha, alternative, null)
    else:
        sandwich = 0.0
        if method in SPREAD_CORRECTED:
            (u, v), _ = standard_scores(method, (x, y))
            influence = u * v - r * (u * u + v * v) / 2
            sandwich = float(influence @ influence) / (len(x) - 2)
        columns, corrected = closed_form(method, r, statistic, sandwich, len(x), settings, null)
        notes += [_SPREAD_NOTE] * corrected
        if method in ("spearman", "kendall") and not null:
            if (exact := exact_pvalue(method, x, y, alternative)) is not None:
                columns["df"], columns["pvalue"] = None, exact
                notes.append("The p-value is exact.")
            elif columns["pvalue"] < _SMALL_PVALUE:
                columns["pvalue"] = max(float(columns["pvalue"]), least_pvalue(x, y, alternative))
    if not null:
        columns.setdefault("statistic", statistic)
    return PairTest(method, columns, notes, replicates, record, skipped)


def default_method(pairs: Multivariate) -> tuple[str, list[str]]:
    """The method, and a note if ties decided. Among many ties, ordinary values look outlying."""
    for name, values in zip(pairs.names, pairs.values.T, strict=True):
        most = int(tie_counts(values).max())
        if most >= max(_TIED_SHARE * len(values), _TIED_ROWS):
            return "rank", [ties_note(name, most / len(values))]
    return "skipped", []


def ties_note(name: str, share: float) -> str:
    return f"Ties: {share:.0%} of the values of {name} are equal, so ranks are used."


def estimate_of(method: str, pairs: Multivariate, where: str = "") -> tuple[float, Mask | None]:
    """The correlation, and the rows that it skips."""
    skipped = (
        _core.outliers("projection", pairs.values, pairs.names) if method == "skipped" else None
    )
    x, y = (pairs.values if skipped is None else pairs.values[~skipped]).T
    kind = _ESTIMATES.get(method, method)
    r = _core.correlation(kind, x, y)
    if math.isnan(r):
        name = pairs.names[0 if math.isnan(_core.correlation(kind, x, x)) else 1]
        cause = _CONSTANT.get(method, "constant")
        raise InputError(f"the correlation is undefined{where}: {name} is {cause}")
    return r, skipped


def prepare_quickly(method: str, pairs: Multivariate) -> _core.Prepared:
    return _core.prepare_correlation(_RESAMPLED.get(method, method), *pairs.values.T)


def overspread(n: int) -> float:
    """How many times as widely as the estimate the skipped correlation's replicates vary."""
    return 1 + _OVERSPREAD / math.sqrt(n)


def bounded_percentiles(
    estimate: float,
    replicates: Floats,
    settings: Settings,
    null: float,
    bounds: tuple[float, float],
) -> ResultColumns:
    columns = percentile_rule(estimate, replicates, settings.alpha, settings.alternative, null=null)
    columns["ci_low"] = np.maximum(columns["ci_low"], bounds[0])
    columns["ci_high"] = np.minimum(columns["ci_high"], bounds[1])
    return {**columns, "law": Law("percentile", bounds=bounds)}


def standard_scores(method: str, variables: Sequence[Floats] | Floats) -> tuple[Floats, Floats]:
    """A row for each variable, with mean 0 and variance 1, and the means that were taken out.

    Those are in the same units. A variable without spread gives zeros.
    """
    own = method == "pearson"
    scores = np.array([v if own else _core.correlation_scores(method, v) for v in variables])
    origin = scores[:, :1].copy()
    scores -= origin
    mean = scores.mean(axis=1, keepdims=True)
    scores -= mean
    largest = np.abs(scores).max(axis=1, keepdims=True)
    largest[largest == 0] = 1
    scores /= largest
    size = np.sqrt(np.einsum("ij,ij->i", scores, scores) / scores.shape[1])[:, None]
    size[size == 0] = 1
    return scores / size, ((origin + mean) / largest / size)[:, 0]


def _t_statistic(r: float, n: int) -> float:
    return r * math.sqrt((n - 2) / (1 - r * r)) if abs(r) < 1 else math.copysign(math.inf, r)


def closed_form(
    method: str,
    r: Numbers,
    statistic: Numbers,
    sandwich: Numbers,
    n: int,
    settings: Settings,
    null: Numbers,
) -> tuple[ResultColumns, bool]:
    """For one correlation or many, and whether the spread was corrected for.

    The published test is of independence. Any other `null` is tested on Fisher's scale.
    `sandwich` is n times the sandwich variance of r, where the method has one.
    """
    variance: Numbers = 1.0
    spare_rows, corrected = n - 3, False
    if method == "kendall":  # Fieller, Hartley and Pearson (1957)
        variance, spare_rows = 0.437, n - 4
    elif method == "spearman":  # Bonett and Wright (2000)
        variance = 1 + r * r / 2
    elif method in SPREAD_CORRECTED:
        imperfect = np.abs(r) < _PERFECT
        unexplained = 1 - r * r * imperfect
        excess = sandwich * imperfect / unexplained
        variance = np.maximum(excess / unexplained, 1.0)
        if (
            settings.spread_correction
            and not settings.always_sandwich
            and excess > _EXCESS_VARIANCE
        ):
            statistic, corrected = statistic / math.sqrt(excess), True
    kept = kept_count(n, _WINSORIZING) if method == "winsorized" else n
    df = None if method == "kendall" else kept - 2
    pvalue = tail_area(statistic, df, settings.alternative)
    columns: ResultColumns = {"estimate": r, "statistic": statistic, "df": df, "pvalue": pvalue}
    of_independence = not (settings.always_sandwich or isinstance(null, np.ndarray) or null)
    if spare_rows < 1:
        if not of_independence:
            raise InputError(f"too few rows: {n} can test no correlation but null=0")
        if method == "pearson":
            columns["ci_low"], columns["ci_high"] = CORRELATION
        return columns, corrected
    z, se = np.arctanh(r * _BELOW_ONE), (variance / spare_rows) ** 0.5
    has_interval = method == "pearson" or settings.always_sandwich
    if of_independence and not has_interval:
        return {**columns, "law": fisher_law(z, se)}, corrected
    fisher = fisher_rule(r, z, se, settings.alpha, settings.alternative, null)
    if not has_interval:
        del fisher["ci_low"], fisher["ci_high"]
    return fisher | columns if of_independence else fisher, False


def _bias_of_skipping(pairs: Multivariate) -> float:
    """The skipped correlation of independent variables with these margins, if it matters.

    If both are skewed, the projection rule cuts one corner off their scatter. A Fibonacci lattice
    pairs their quantiles as independence would, with far less noise than shuffling.
    """
    n = len(pairs.rows)
    if n < _ROWS_FOR_BIAS:
        return 0.0
    step, size = 1, 2
    # With its mirror image, a lattice of odd size treats both variables and both signs alike.
    while size < max(_LEAST_LATTICE, n / 4) or size % 2 == 0:
        step, size = size, step + size
    places, middle = np.linspace(0, n - 1, size), size // 2
    x, y = (np.interp(places, np.arange(n), np.sort(v)) for v in pairs.values.T)
    y = y[((np.arange(size) - middle) * step + middle) % size]
    lattices = (pairs._replace(values=np.column_stack([v, y])) for v in (x, x[::-1]))
    bias = sum(estimate_of("skipped", lattice)[0] for lattice in lattices) / 2
    return bias if abs(bias) * math.sqrt(n) > _HARMLESS_BIAS else 0.0


def _skipped_test(
    pairs: Multivariate, r: float, bias: float, settings: Settings, null: float
) -> tuple[ResultColumns, Floats, Resampling]:
    """A normal test on Fisher's scale, with the bootstrap's standard error.

    It is centred halfway to the replicates' mean, which does not hang on whether the rule just
    skips a row or just keeps it, and so keeps the level where the spread varies.
    """
    n, options = len(pairs.rows), settings.options
    size = min(n, _MOST_RESAMPLED_ROWS)
    if size < n:
        options = replace(options, rng=(seed := seed_of(options.rng)))
        chosen = np.sort(np.random.default_rng(seed).choice(n, size, replace=False))
        pairs = pairs._replace(values=pairs.values[chosen], rows=pairs.rows[chosen])
    prepared = prepare_quickly("skipped", pairs)
    (replicates,), record = resample([prepared], options, RowSampler([pairs.rows]))
    # A resample whose few distinct rows lie on a line must not be infinitely far away.
    edge = 1 - max(min(1 / size**3, (1 - abs(r)) / 100), 1 - _BELOW_ONE)
    z = math.atanh(min(max(r, -edge), edge))
    resampled = np.arctanh(replicates[~np.isnan(replicates)].clip(-edge, edge))
    se = max(float(resampled.std()) / overspread(size) * math.sqrt(size / n), 1 / n)
    centre = (z + float(resampled.mean())) / 2 if size == n else z
    # A difference on Fisher's scale, which leaves a perfect correlation perfect.
    r, centre = (r - bias) / (1 - r * bias), centre - math.atanh(bias)
    columns = fisher_rule(r, centre, se, settings.alpha, settings.alternative, null)
    del columns["statistic"]
    return {**columns, "se": se * (1 - r * r)}, replicates, record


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
    return {**fisher_rule(r, z, se, alpha, alternative, null), "se": se * (1 - bounded**2)}
