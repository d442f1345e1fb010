"""Several correlations: all pairs of a table's variables, and the difference between two."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    CORRELATION,
    holm,
    require_replicate_room,
    resample,
    row_sampler,
    without_noise,
)
from robreg_core._input import (
    TIE_TOLERANCE,
    Floats,
    Mask,
    Multivariate,
    Null,
    RegressionData,
    Rng,
    Rows,
    check_choice,
    check_null,
    check_resampling,
    read_grouped_regression,
    read_regression,
    read_variables_with_gaps,
    require_rows,
    seed_of,
    tie_counts,
)
from robreg_core._input.text import listing
from robreg_core._progress import progress_bar
from robreg_core.errors import InputError
from robreg_core.results import HeatMap, Inference, Scatters
from robreg_core.samples._association import check_settings, title
from robreg_core.samples._correlation_tests import (
    ENOUGH_ROWS,
    SPREAD_CORRECTED,
    PairTest,
    Settings,
    bounded_percentiles,
    closed_form,
    estimate_of,
    overspread,
    pair_test,
    prepare_quickly,
    standard_scores,
    ties_note,
    with_ties_restored,
)
from robreg_core.samples._rank_tests import MOST_EXACT_ROWS, log_orders

_BY_SCORES = ("pearson", "spearman", *SPREAD_CORRECTED)
_COLUMNS = ("estimate", "se", "ci_low", "ci_high", "statistic", "df", "pvalue")
# Nearer to 1, a product of matrices is too coarse for the statistic.
_NEARLY_PERFECT = 1 - 1e-6
# The percentage bend fails where 80% of the values are equal, in the data or in a resample.
_MOSTLY_TIED = 2 / 3
_DIFFERENCE = (-2.0, 2.0)


def correlation_matrix(
    data: Any,
    *,
    columns: Sequence[str] | None = None,
    method: str | None = None,
    null: Null = 0.0,
    adjust: str = "holm",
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
    """The correlation of every pair of variables, with p-values adjusted for their number.

    Parameters
    ----------
    data : table or array
        A column per variable. Each pair uses the rows in which both have a value.
    columns : sequence of str, optional
        The variables of a table, in order. By default all its columns.
    adjust : {"holm", "none"}
    method : str, optional
        As in `correlation`. By default `"percentage_bend"`, or `"rank"` if a variable is mostly
        one value, as an uncommon yes/no answer is.
    null, bootstrap
        As in `correlation`.
    spread_correction : bool
        Test `"percentage_bend"` and `"winsorized"` as `"rank"` is tested, with intervals: on
        Fisher's scale, by the larger of his variance and the sandwich. False is the published test.
    confidence_level, alternative, nan_policy, n_resamples, rng, workers, progress
        As in `yuen`.

    Returns
    -------
    Inference
        A row per pair: (1, 2), (1, 3), ..., (2, 3), .... Any interval has the confidence level on
        its own. Where gaps make them differ, `n_1` counts each pair's rows. `plot()` is a heat map.
    """
    check_choice("adjust", adjust, ("holm", "none"))
    options = check_resampling(n_resamples, rng, workers, progress)
    settings = check_settings(
        method, bootstrap, spread_correction, confidence_level, alternative, options
    )
    table = read_variables_with_gaps(data, columns, nan_policy)
    method, why = _method_for(settings.method, [table])
    settings = settings._replace(
        method=method, always_sandwich=spread_correction and method in SPREAD_CORRECTED
    )
    labels = [f"{a} and {b}" for a, b in itertools.combinations(table.names, 2)]
    null = check_null(null, labels, *CORRELATION)
    if bootstrap or method == "skipped":
        require_replicate_room(n_resamples, len(labels))
        settings = settings._replace(options=replace(options, rng=seed_of(rng), progress=False))
    sizes = np.empty(len(labels), np.int64)
    found: list[tuple[Rows, PairTest]] = []
    done = 0
    with progress_bar(len(labels), options.progress, "Correlations") as bar:
        for places, n, test in _tests(table, settings, null):
            found.append((places, test))
            sizes[places] = n
            done += len(places)
            if bar:
                bar(min(done / len(labels), 1.0))
    merged = _merged(found, len(labels))
    if adjust == "holm":
        merged["pvalue_adjusted"] = holm(merged["pvalue"])
    same_rows = sizes.min() == len(table.rows)
    replicates, record = None, found[0][1].resampling
    if record:
        in_order = [test for _, test in sorted(found, key=lambda each: each[0][0])]
        replicates = np.hstack(
            [test.replicates for test in in_order if test.replicates is not None]
        )
        failed = int(np.isnan(replicates).any(axis=1).sum())
        record = record._replace(n_failed=failed, sampler=record.sampler if same_rows else None)
    notes = dict.fromkeys(
        f"For some pairs: {note[0].lower()}{note[1:]}" for _, test in found for note in test.notes
    )
    return Inference(
        title(method, settings)
        + ", sandwich variance" * (settings.always_sandwich and not bootstrap),
        labels,
        estimand="correlation",
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=adjust,
        n=len(table.rows),
        n_1=None if same_rows else sizes,
        dropped=table.dropped,
        replicates=replicates,
        resampling=record,
        notes=[*why, *notes],
        figures={"heat_map": HeatMap(table.names)},
        **{**merged, "null": null},
    )


def _method_for(named: str | None, tables: Sequence[Multivariate]) -> tuple[str, list[str]]:
    """The method, and a note if ties decided."""
    if named:
        return named, []
    for table in tables:
        for name, values in zip(table.names, table.values.T, strict=True):
            present = values[~np.isnan(values)]
            enough = len(present) >= ENOUGH_ROWS
            if enough and (share := tie_counts(present).max() / len(present)) > _MOSTLY_TIED:
                return "rank", [ties_note(name, share)]
    return "percentage_bend", []


def _blocks(table: Multivariate) -> Iterator[tuple[Multivariate, Rows, Rows, Rows]]:
    """Tables without gaps, each with the pairs of its columns to test, and their places."""
    width, present = len(table.names), ~np.isnan(table.values.T)
    alike: dict[bytes, list[int]] = {}
    for j, mask in enumerate(present):
        alike.setdefault(mask.tobytes(), []).append(j)
    for left, right in itertools.combinations_with_replacement(alike.values(), 2):
        used = np.union1d(left, right)
        first, second = np.triu_indices(len(used), 1)
        if left is not right:
            is_left = np.isin(used, left)
            across = is_left[first] != is_left[second]
            first, second = first[across], second[across]
        if first.size:
            i, j = np.take(used, [first, second])
            rows = present[left[0]] & present[right[0]]
            names = tuple(table.names[k] for k in used)
            block = Multivariate(names, table.values[np.ix_(rows, used)], table.rows[rows], {})
            yield block, first, second, i * (2 * width - i - 3) // 2 + j - 1


def _tests(
    table: Multivariate, settings: Settings, null: Floats | float
) -> Iterator[tuple[Rows, int, PairTest]]:
    """Places in the result, their number of rows, and their tests. A later test overrides."""
    for block, first, second, places in _blocks(table):
        n, names = len(block.rows), block.names
        require_rows(n, settings.fewest_rows, f"the pair {names[first[0]]}, {names[second[0]]}")
        block = with_ties_restored(block, settings.method)
        nulls = null[places] if isinstance(null, np.ndarray) else null
        alone = np.ones(len(places), dtype=bool)
        if settings.method in _BY_SCORES and not settings.bootstrap and len(places) > 1:
            test, alone = _all_at_once(block, first, second, settings, nulls)
            yield places, n, test
        for k in np.flatnonzero(alone):
            i, j = first[k], second[k]
            pair = block._replace(names=(names[i], names[j]), values=block.values[:, [i, j]])
            own_null = nulls[k] if isinstance(nulls, np.ndarray) else nulls
            yield places[k : k + 1], n, pair_test(pair, settings, float(own_null))


def _all_at_once(
    block: Multivariate, first: Rows, second: Rows, settings: Settings, null: Floats | float
) -> tuple[PairTest, Mask]:
    """By products of matrices, and which pairs need more than those can give."""
    assert settings.method
    method, n = settings.method, len(block.rows)
    scores, means = standard_scores(method, np.ascontiguousarray(block.values.T))
    r = (scores @ scores.T)[first, second] / n
    if method == "percentage_bend":  # It multiplies its scores without centring them.
        sizes = np.hypot(means, 1)
        r = (r + means[first] * means[second]) / (sizes[first] * sizes[second])
    r = r.clip(-1, 1)
    sandwich: Floats | float = 0.0
    if method in SPREAD_CORRECTED:
        # The sum of the squares of u v - r (u u + v v) / 2, multiplied out.
        squares = scores * scores
        even, odd = squares @ squares.T, (squares * scores) @ scores.T
        fourth = even.diagonal()[first] + even.diagonal()[second]
        total = (1 + r * r / 2) * even[first, second] - r * (odd + odd.T)[first, second]
        sandwich = np.maximum(total + r * r / 4 * fourth, 0.0) / (n - 2)
    statistic = r * np.sqrt((n - 2) / (1 - np.minimum(np.abs(r), _NEARLY_PERFECT) ** 2))
    columns, _ = closed_form(method, r, statistic, sandwich, n, settings, null)
    constant = np.count_nonzero(scores, axis=1) == 0
    alone = constant[first] | constant[second] | (np.abs(r) > _NEARLY_PERFECT)
    if isinstance(null, np.ndarray):
        alone |= null == 0
    if method == "spearman":
        # A bound on the chance of the observed pairing, below which no p-value may fall.
        orders = np.array([log_orders(tie_counts(values)) for values in block.values.T])
        least = 2 * np.exp(np.minimum(orders[first] + orders[second] - math.lgamma(n + 1), 0))
        alone |= (n <= MOST_EXACT_ROWS) | (columns["pvalue"] < least)
    return PairTest(method, columns), alone


def _merged(found: Sequence[tuple[Rows, PairTest]], count: int) -> Any:
    """The columns that every row has."""
    merged: dict[str, Any] = {name: np.full(count, np.nan) for name in _COLUMNS}
    details = np.full((2, count), np.nan)
    for places, test in found:
        own: dict[str, Any] = dict(test.columns)
        for name in _COLUMNS:
            merged[name][places] = np.nan if own.get(name) is None else own[name]
        if (law := own.get("law")) and law.details is not None:
            details[:, places] = law.details
    merged = {name: column for name, column in merged.items() if not np.isnan(column).any()}
    if all("law" in test.columns for _, test in found):
        law = found[0][1].columns["law"]
        merged["law"] = law if law.details is None else law._replace(details=details)
    return merged


def compare_correlations(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    group: Any = None,
    subject: Any = None,
    levels: Any = None,
    method: str | None = None,
    null: Null = 0.0,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Inference:
    """The difference between two correlations, by the percentile bootstrap.

    `("y ~ x", data, group="g")` compares two groups. `("y ~ x1 + x2", data)` compares the
    correlations of y with x1 and with x2, in the same rows.

    Parameters
    ----------
    x, y, data, group, subject, levels
        As in `compare_slopes`. Without `group`, x has two columns.
    method : str, optional
        As in `correlation_matrix`. Each correlation needs 10 rows.
    null, confidence_level, alternative, nan_policy, n_resamples, rng, workers, progress
        As in `yuen`.

    Returns
    -------
    Inference
        One row: the first correlation, `estimate_1`, less the second.
    """
    options = check_resampling(n_resamples, rng, workers, progress)
    settings = check_settings(method, True, False, confidence_level, alternative, options)
    if group is not None:
        sample = read_grouped_regression(
            x, y, group, data=data, subject=subject, levels=levels, nan_policy=nan_policy
        )
    elif subject is None and levels is None:
        sample = read_regression(x, y, data=data, nan_policy=nan_policy)
    else:
        raise InputError("subject= and levels= need group=")
    names, sides = _two_pairs(sample)
    method, why = _method_for(settings.method, sides)
    label, estimates = " - ".join(names), []
    null = float(check_null(null, [label], *_DIFFERENCE))
    sides = [with_ties_restored(side, method) for side in sides]
    for name, side in zip(names, sides, strict=True):
        where = "the data" if group is None else f"group {name!r}"
        require_rows(len(side.rows), ENOUGH_ROWS, where, sample.dropped)
        estimates.append(estimate_of(method, side, f" in {where}")[0])
    dependent = group is None or sample.paired
    resampled, record = resample(
        [prepare_quickly(method, side) for side in sides],
        options,
        row_sampler([side.rows for side in sides], dependent),
    )
    estimate, replicates = estimates[0] - estimates[1], resampled[0] - resampled[1]
    if method == "skipped":
        narrowing = overspread(max(len(side.rows) for side in sides))
        replicates = estimate + (replicates - estimate) / narrowing
    replicates = without_noise(replicates, TIE_TOLERANCE, null)
    across = " and ".join(sample.predictors.names)
    pairs = [side.values for side in sides]
    if group is None:
        across, pairs = f"ranks of {across}", [_with_ranked_x(side.values) for side in sides]
    return Inference(
        f"Comparison of {'dependent ' * dependent}correlations: {title(method, settings)}",
        [label],
        groups=names,
        estimand=f"correlation with {sample.response}, {' minus '.join(names)}",
        estimate_1=estimates[0],
        estimate_2=estimates[1],
        n_1=len(sides[0].rows),
        n_2=len(sides[1].rows),
        confidence_level=confidence_level,
        alternative=alternative,
        n=sample.n,
        dropped=sample.dropped,
        replicates=replicates,
        resampling=record,
        notes=why,
        figures={"scatter": Scatters((across, sample.response), names, pairs)},
        **bounded_percentiles(estimate, replicates, settings, null, _DIFFERENCE),
    )


def _two_pairs(sample: RegressionData) -> tuple[list[str], list[Multivariate]]:
    """What tells the two correlations apart, and the variables of each."""
    columns, groups = sample.predictors.names, sample.groups
    if len(columns) * len(groups) != 2 or (len(columns) > len(sample.predictors.terms) > 0):
        raise InputError(
            "compare_correlations takes 'y ~ x' with group=, or 'y ~ x1 + x2' without it; the "
            f"predictors here are {listing(columns)}"
        )
    sides = [
        Multivariate((name, sample.response), np.column_stack([x, group.y]), group.rows, {})
        for group in groups
        for name, x in zip(columns, group.x.T, strict=True)
    ]
    return ([group.label for group in groups] if len(groups) == 2 else list(columns)), sides


def _with_ranked_x(pairs: Floats) -> Floats:
    """Two predictors in different units can share an axis as ranks."""
    return np.column_stack([_core.correlation_scores("spearman", pairs[:, 0]) + 0.5, pairs[:, 1]])
