"""`ancova`: two groups compared near design points, with no line assumed."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    Resampling,
    TrimmedGroup,
    adjusted_rule,
    bootstrap_t_rule,
    explanatory_effect_size,
    resample,
    trimmed_group,
    yuen_difference,
    yuen_replicates,
)
from robreg_core._input import (
    Floats,
    Points,
    RegressionData,
    Rng,
    Rows,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_number,
    check_trim,
    read_grouped_regression,
    resampling_keywords,
)
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.regression import _figures
from robreg_core.regression._design_points import (
    COMPARABLE,
    comparable_points,
    describe_covariate,
    neighbourhood_scale,
    read_points,
    warn_of_extrapolation,
)
from robreg_core.regression._groups import describe_groups, require_group_sizes
from robreg_core.regression._leverage import apply_leverage_rule
from robreg_core.results import Inference

_TITLES = {"yuen": "Yuen's test", "bootstrap_t": "bootstrap-t"}
_TIE_NOTE = (
    "Ties: some neighbourhoods were Winsorized less for the standard error (tie_correction)."
)


class _Neighbourhood(NamedTuple):
    y: Floats
    rows: Rows
    trimmed: TrimmedGroup


def ancova(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    group: Any = None,
    at: Any = None,
    levels: Any = None,
    span: float = 1.0,
    trim: float = 0.2,
    method: str = "yuen",
    adjust: str = "smm",
    tie_correction: bool = True,
    drop_leverage: bool = False,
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
    at : array, optional
        The design points. By default, up to five at which both groups have 12 neighbours.
    span : float
        A point's neighbours lie within `span` times their group's MADN of the covariate.
    trim : float
        The share trimmed from each tail of the neighbours' outcomes.
    method : {"yuen", "bootstrap_t"}
    adjust : {"smm", "hochberg", "none"}
        How the p-values and intervals are made to hold for all points together.
    tie_correction : bool
        As in `yuen`.
    confidence_level, alternative, n_resamples, rng, workers, progress
        As in `Fit.infer`.
    nan_policy : {"omit", "raise"}

    Returns
    -------
    Inference
        A row per point; `n_1` and `n_2` count neighbours. `plot()` draws the groups' smooths and
        `plot(kind="difference")` their difference.
    """
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    span, trim = check_number("span", span, 0), check_trim(trim)
    check_choice("method", method, _TITLES)
    check_choice("adjust", adjust, ("smm", "hochberg", "none"))
    tie_correction = check_flag("tie_correction", tie_correction)
    options = resampling_keywords(n_resamples, rng, workers, progress)
    sample = read_grouped_regression(x, y, group, data=data, levels=levels, nan_policy=nan_policy)
    predictors = sample.predictors
    if len(predictors.names) > 1 or not predictors.is_one_number:
        raise InputError(
            f"ancova takes one numeric covariate, not {', '.join(predictors.names)}; "
            "compare_lines takes several predictors"
        )
    sample = apply_leverage_rule(sample, drop_leverage)
    require_group_sizes(sample)
    radii = [
        span * neighbourhood_scale(part.x[:, 0], describe_covariate(sample, part))
        for part in sample.groups
    ]
    points = comparable_points(sample, span) if at is None else read_points(sample, at)
    if points is None:
        raise InputError(
            f"no value of {predictors.names[0]} has {COMPARABLE} neighbours in both groups at "
            f"span={span:g}; raise span, give at=, or use compare_lines"
        )
    labels = predictors.labels(points)
    pairs = _neighbourhoods(sample, points, labels, radii, trim, tie_correction)
    if at is not None:
        warn_of_extrapolation(sample, points)
        _warn_of_few_neighbours(pairs, labels)

    estimate, se, df = np.array(
        [
            yuen_difference(a.trimmed, b.trimmed, f"the groups' neighbours at {label}")
            for (a, b), label in zip(pairs, labels, strict=True)
        ]
    ).T
    if method == "yuen":
        columns = adjusted_rule(estimate, se, df, alpha, alternative, adjust)
        replicates, run = None, None
    else:
        replicates, run = _bootstrap(pairs, trim, options)
        columns = bootstrap_t_rule(estimate, se, replicates, alpha, alternative, adjust=adjust)
    first, second = sample.groups
    return Inference(
        f"{100 * trim:g}% trimmed means of {sample.response} near design points: "
        f"span {span:g}, {_TITLES[method]}",
        labels,
        estimand=f"{first.label} minus {second.label}",
        at=predictors.coordinates(points),
        estimate_1=[a.trimmed.mean for a, _ in pairs],
        estimate_2=[b.trimmed.mean for _, b in pairs],
        n_1=[a.y.size for a, _ in pairs],
        n_2=[b.y.size for _, b in pairs],
        effect_size=[
            explanatory_effect_size([a.y, b.y], [a.trimmed.mean, b.trimmed.mean], trim)
            for a, b in pairs
        ],
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=adjust,
        replicates=replicates,
        resampling=run,
        notes=[_TIE_NOTE] * any(part.trimmed.tie_corrected for pair in pairs for part in pair),
        figures={
            "smooths": partial(_figures.draw_smooths, sample, radii, trim),
            "difference": partial(_figures.draw_difference, sample),
        },
        **describe_groups(sample),
        **columns,
    )


def _neighbourhoods(
    data: RegressionData,
    points: Points,
    labels: list[str],
    radii: list[float],
    trim: float,
    ties: bool,
) -> list[list[_Neighbourhood]]:
    pairs = []
    for z, label in zip(points.x[:, 0], labels, strict=True):
        pair = []
        for group, radius in zip(data.groups, radii, strict=True):
            near = np.abs(group.x[:, 0] - z) <= radius
            y, name = group.y[near], f"group {group.label!r} at {label} (change at or span)"
            pair.append(
                _Neighbourhood(
                    y, group.rows[near], trimmed_group(y, trim, name, tie_correction=ties)
                )
            )
        pairs.append(pair)
    return pairs


def _warn_of_few_neighbours(pairs: list[list[_Neighbourhood]], labels: list[str]) -> None:
    sizes = [min(a.y.size, b.y.size) for a, b in pairs]
    if min(sizes) < COMPARABLE:
        warn(
            f"A group has only {min(sizes)} neighbours at {labels[np.argmin(sizes)]}; "
            f"the test's level is known for {COMPARABLE} or more.",
            SmallSampleWarning,
        )


def _bootstrap(
    pairs: list[list[_Neighbourhood]], trim: float, options: dict[str, Any]
) -> tuple[Floats, Resampling]:
    """Yuen's centred statistic at each point, with every neighbourhood resampled on its own."""
    parts = [part for pair in pairs for part in pair]
    moments, run = resample(
        [_core.prepare_summary("trimmed_moments", part.y, (trim,)) for part in parts],
        rows=[part.rows for part in parts],
        **options,
    )
    statistics = [
        yuen_replicates(a.trimmed, b.trimmed, moments[2 * c], moments[2 * c + 1])
        for c, (a, b) in enumerate(pairs)
    ]
    return np.column_stack(statistics), run
