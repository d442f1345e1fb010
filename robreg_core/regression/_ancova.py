"""`ancova`: two groups compared near design points, with no line assumed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    COMPARABLE,
    Neighbourhoods,
    Neighbours,
    Resampling,
    RowSampler,
    TrimmedGroup,
    adjusted_rule,
    bootstrap_t_rule,
    explanatory_effect_size,
    require_replicate_room,
    resample,
    trimmed_group,
    yuen_difference,
    yuen_replicates,
)
from robreg_core._input import (
    Floats,
    Null,
    Points,
    ResamplingOptions,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_number,
    check_resampling,
    check_trim,
    read_grouped_regression,
)
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.regression._default import choose_estimator
from robreg_core.regression._design_points import (
    asks_for_rule,
    read_points,
    spread_points,
    warn_of_extrapolation,
    wilcox_points,
)
from robreg_core.regression._figures import difference_figure, smooths_figure
from robreg_core.regression._groups import require_group_sizes
from robreg_core.regression._leverage import apply_leverage_rule
from robreg_core.regression._neighbourhoods import (
    local_lines,
    plain_neighbourhoods,
)
from robreg_core.results import SIMULTANEOUS_NOTE, Inference

_TITLES = {"yuen": "Yuen's test", "bootstrap_t": "bootstrap-t"}
_TRIM = 0.2
_HEAVY_NOTE = "The outcome has many ties: gross values were pulled in, and small variances pooled."
_TIE_NOTE = (
    "Ties: some neighbourhoods were Winsorized less for the standard error (tie_correction)."
)


class _Summary(NamedTuple):
    """Of one group's neighbours. Their outcomes and rows are kept only for a bootstrap."""

    trimmed: TrimmedGroup
    widening: float
    neighbours: Neighbours | None
    least_sd: float = 0.0

    @property
    def widened(self) -> TrimmedGroup:
        return self.trimmed._replace(sd=max(self.trimmed.sd, self.least_sd) * self.widening)


def ancova(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    group: Any = None,
    at: Any = None,
    levels: Any = None,
    span: float | None = None,
    local_line: bool = True,
    trim: float | None = None,
    method: str = "yuen",
    adjust: str = "smm",
    tie_correction: bool = True,
    drop_leverage: bool = False,
    null: Null = 0.0,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
    nan_policy: str = "omit",
) -> Inference:
    """Compare two independent groups' trimmed means near values of one covariate.

    The call is `ancova("y ~ x", data, group="treatment")`: the group is not in the formula.

    Parameters
    ----------
    x, y, data, group, levels, drop_leverage
        As in `compare_slopes`.
    at : array or "wilcox", optional
        The design points. By default, up to five even steps over the values at which both groups
        have 12 neighbours. `"wilcox"` gives the published rule's points.
    span : float, optional
        A point's neighbours lie within `span` MADNs of the covariate. By default 1, and with
        local lines less as the groups grow beyond 40 rows.
    local_line : bool
        Move each neighbour's outcome to the point along a robust local slope. Without that, groups
        on one curve seem to differ whenever their covariates do.
    trim : float, optional
        The share trimmed from each tail of the neighbours' outcomes. By default 0.2, but 0 for
        local lines through a heavily tied outcome, whose gross values are pulled in instead.
    method : {"yuen", "bootstrap_t"}
    adjust : {"smm", "hochberg", "none"}
        How the p-values and intervals are made to hold for all points together.
    tie_correction : bool
        As in `yuen`.
    null, confidence_level, alternative, n_resamples, rng, workers, progress
        As in `Fit.infer`.
    nan_policy : {"omit", "raise"}

    Returns
    -------
    Inference
        A row per point; `n_1` and `n_2` count neighbours. `plot()` draws the groups' smooths and
        `plot(kind="difference")` their difference.
    """
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    span = None if span is None else check_number("span", span, 0)
    trim = None if trim is None else check_trim(trim)
    local_line = check_flag("local_line", local_line)
    check_choice("method", method, _TITLES)
    check_choice("adjust", adjust, ("smm", "hochberg", "none"))
    tie_correction = check_flag("tie_correction", tie_correction)
    options = check_resampling(n_resamples, rng, workers, progress)
    sample = read_grouped_regression(x, y, group, data=data, levels=levels, nan_policy=nan_policy)
    predictors = sample.predictors
    if len(predictors.names) > 1 or not predictors.is_one_number:
        raise InputError(
            f"ancova takes one numeric covariate, not {', '.join(predictors.names)}; "
            "compare_lines takes several predictors"
        )
    sample = apply_leverage_rule(sample, drop_leverage)
    require_group_sizes(sample)
    estimator = choose_estimator(None, sample, for_slope=True).estimator
    heavily_tied = local_line and not estimator.moves_in_steps
    if trim is None:
        trim = 0.0 if heavily_tied else _TRIM
    if local_line:
        near = local_lines(sample, span, trim, estimator)
        setting = f"local lines, radius {near.least:.3g}"
    else:
        near = plain_neighbourhoods(sample, span or 1.0)
        setting = f"span {span or 1:g}"
    automatic = asks_for_rule(at)
    if automatic:
        points = (spread_points if at is None else wilcox_points)(sample, near.radii)
    else:
        points = read_points(sample, at)
    if points is None:
        raise InputError(
            f"no value of {predictors.names[0]} has {COMPARABLE} neighbours in both groups at "
            f"span={span or 1:g}; raise span, give at=, or use compare_lines"
        )
    labels = predictors.labels(points)
    if method == "bootstrap_t":
        require_replicate_room(n_resamples, 4 * len(labels))
    compared = [
        _summarize(near, point, label, trim, tie_correction, keep=method == "bootstrap_t")
        for point, label in zip(points.x[:, 0].tolist(), labels, strict=True)
    ]
    pairs, effect_sizes = [pair for pair, _ in compared], [size for _, size in compared]
    if heavily_tied:
        pairs = list(map(_at_least_pooled, pairs))
    # A rule's point at which nothing varies, as on a floor, must not cost the others their test.
    varying = [c for c, (a, b) in enumerate(pairs) if a.trimmed.sd or b.trimmed.sd]
    if automatic and varying:
        pairs, effect_sizes = [pairs[c] for c in varying], [effect_sizes[c] for c in varying]
        points = Points(points.x[varying], points.variables[varying])
        labels = predictors.labels(points)
    if not automatic:
        warn_of_extrapolation(sample, points)
        _warn_of_few_neighbours(pairs, labels)

    nulls = check_null(null, labels)
    estimate, se, df = np.array(
        [
            yuen_difference(a.widened, b.widened, f"the groups' neighbours at {label}")
            for (a, b), label in zip(pairs, labels, strict=True)
        ]
    ).T
    if method == "yuen":
        columns = adjusted_rule(estimate, se, df, alpha, alternative, adjust, nulls)
        replicates, run = None, None
    else:
        replicates, run = _bootstrap(pairs, trim, options)
        columns = bootstrap_t_rule(
            estimate, se, replicates, alpha, alternative, adjust=adjust, null=nulls
        )
    corrected = any(part.trimmed.tie_corrected for pair in pairs for part in pair)
    first, second = sample.groups
    return Inference(
        f"{100 * trim:g}% trimmed means of {sample.response} near design points: "
        f"{setting}, {_TITLES[method]}",
        labels,
        estimand=f"{first.label} minus {second.label}",
        at=predictors.coordinates(points),
        estimate_1=[a.trimmed.mean for a, _ in pairs],
        estimate_2=[b.trimmed.mean for _, b in pairs],
        n_1=[a.trimmed.n for a, _ in pairs],
        n_2=[b.trimmed.n for _, b in pairs],
        effect_size=effect_sizes,
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=adjust,
        replicates=replicates,
        resampling=run,
        notes=[SIMULTANEOUS_NOTE] * (adjust != "none" and len(estimate) > 1)
        + [_HEAVY_NOTE] * heavily_tied
        + [_TIE_NOTE] * corrected,
        figures={
            "smooths": smooths_figure(sample, near, trim),
            "difference": difference_figure(sample),
        },
        groups=[first.label, second.label],
        n=first.y.size + second.y.size,
        dropped=sample.dropped,
        **columns,
    )


def _summarize(
    near: Neighbourhoods, point: float, label: str, trim: float, ties: bool, *, keep: bool
) -> tuple[list[_Summary], float]:
    """Both groups at one point, and the effect size there."""
    both, pair = near.at(point), []
    for group, neighbours in zip(near.groups, both, strict=True):
        name = f"group {group.label!r} at {label} (change at or span)"
        trimmed = trimmed_group(neighbours.y, trim, name, tie_correction=ties)
        pair.append(_Summary(trimmed, neighbours.widening, neighbours if keep else None))
    means = [part.trimmed.mean for part in pair]
    return pair, explanatory_effect_size([neighbours.y for neighbours in both], means, trim)


def _at_least_pooled(pair: list[_Summary]) -> list[_Summary]:
    """A few tied values can all agree by chance, so neither variance is less than the pooled."""
    sizes = np.array([part.trimmed.n - 1 for part in pair])
    pooled = np.hypot.reduce(np.sqrt(sizes / sizes.sum()) * [part.trimmed.sd for part in pair])
    return [part._replace(least_sd=float(pooled)) for part in pair]


def _warn_of_few_neighbours(pairs: Sequence[list[_Summary]], labels: list[str]) -> None:
    sizes = [min(a.trimmed.n, b.trimmed.n) for a, b in pairs]
    if min(sizes) < COMPARABLE:
        warn(
            f"A group has only {min(sizes)} neighbours at {labels[np.argmin(sizes)]}; "
            f"the test's level is known for {COMPARABLE} or more.",
            SmallSampleWarning,
        )


def _bootstrap(
    pairs: Sequence[list[_Summary]], trim: float, options: ResamplingOptions
) -> tuple[Floats, Resampling]:
    """Yuen's centred statistic at each point, with every neighbourhood resampled on its own."""
    parts = [part.neighbours for pair in pairs for part in pair if part.neighbours]
    moments, run = resample(
        [_core.prepare_summary("trimmed_moments", part.y, (trim,)) for part in parts],
        options,
        RowSampler([part.rows for part in parts]),
    )
    statistics = [
        yuen_replicates(a.trimmed, b.trimmed, moments[2 * c], moments[2 * c + 1])
        for c, (a, b) in enumerate(pairs)
    ]
    return np.column_stack(statistics), run
