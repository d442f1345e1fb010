"""Standardized differences between two groups, with bootstrap intervals."""

import math
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    Resampling,
    ResultColumns,
    explanatory_effect_size,
    normal_winsorized_variance,
    percentile_rule,
    require_replicate_room,
    resample,
    row_sampler,
    scores_and_trim,
    studentize,
    trimmed_group,
    without_noise,
)
from robreg_core._input import (
    TIE_TOLERANCE,
    Floats,
    Null,
    ResamplingOptions,
    Rng,
    TwoSamples,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_resampling,
    check_trim,
    read_two_samples,
)
from robreg_core.errors import InputError
from robreg_core.results import Inference
from robreg_core.samples._percentile_tests import warn_if_small
from robreg_core.samples._reporting import UNTRIMMED_NOTE, trimmed_name, two_sample_result
from robreg_core.samples._trimmed_tests import rounding_noise

_TITLES = {"akp": "Robust Cohen's d (AKP)", "explanatory": "Explanatory effect size"}
# A larger resample stands in for the pooled spread by so many of its order statistics.
_OUTLINE = 256


def effect_size(
    a: Any,
    b: Any = None,
    *,
    data: Any = None,
    kind: str = "akp",
    null: Null = 0.0,
    trim: float = 0.2,
    paired: bool = False,
    subject: str | None = None,
    levels: Any = None,
    tie_correction: bool = True,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Inference:
    """How far apart two groups are, free of their units, with a percentile bootstrap interval.

    Parameters
    ----------
    a, b
        Two samples, or a formula `"y ~ group"` and a table, which may be given as `data=`.
    kind : {"akp", "explanatory"}
        `"akp"` (Algina, Keselman and Penfield 2005) is the difference of the trimmed means over the
        pooled Winsorized SD, rescaled to be Cohen's d for normal data. For dependent groups it is
        that of the difference scores. `"explanatory"` is the `effect_size` of `yuen`, from 0 to 1,
        which suits unequal spreads. It has no sign, so it takes no `null` or `alternative`.
    tie_correction : bool
        For `"akp"` of dependent groups: where most difference scores are equal, do not trim them,
        but pull in gross ones, as `pairwise` does.
    null, trim, paired, subject, levels, confidence_level, alternative, nan_policy
        As in `yuen`.
    n_resamples, rng, workers, progress
        As in `yuen`.

    Returns
    -------
    Inference
        One row. `estimate_1` and `estimate_2` are the groups' trimmed means.
    """
    check_choice("kind", kind, _TITLES)
    trim, alpha = check_trim(trim), alpha_of(confidence_level)
    alternative = check_alternative(alternative)
    ties = check_flag("tie_correction", tie_correction)
    options = check_resampling(n_resamples, rng, workers, progress)
    samples = read_two_samples(
        a, b, data, paired=paired, subject=subject, levels=levels, nan_policy=nan_policy
    )
    null = float(check_null(null, [" - ".join(samples.labels)]))
    groups = [
        trimmed_group(values, trim, f"group {label!r}")
        for values, label in zip(samples.values, samples.labels, strict=True)
    ]
    means = [group.mean for group in groups]
    parts: tuple[Floats, ...] = samples.values
    own_trim = trim
    if kind == "akp":
        noise = rounding_noise(*groups)
        if samples.paired:
            scores, own_trim = scores_and_trim(parts[0] - parts[1], 2 * noise, trim, ties)
            parts = (scores,)
        estimate, replicates, record = _akp(samples, parts, own_trim, noise, options)
        columns = percentile_rule(estimate, replicates, alpha, alternative, null=null)
        if np.isinf(replicates).any():
            del columns["se"]
        estimand = (
            f"standardized difference in {samples.response}, {' minus '.join(samples.labels)}"
        )
    elif null or alternative != "two-sided":
        raise InputError(
            "the explanatory effect size has no sign, so it takes no null= or alternative=; "
            "use kind='akp'"
        )
    else:
        columns, replicates, record = _explanatory(samples, means, trim, alpha, options)
        estimand = f"explanatory effect of the group on {samples.response}"
    warn_if_small(min(map(len, samples.values)))
    columns["estimate_1"], columns["estimate_2"] = means
    return two_sample_result(
        f"{_TITLES[kind]}, percentile bootstrap",
        samples,
        trimmed_name(trim),
        estimand=estimand,
        confidence_level=confidence_level,
        alternative=alternative,
        replicates=replicates,
        resampling=record,
        notes=[UNTRIMMED_NOTE] * (own_trim != trim),
        **columns,
    )


def _akp(
    samples: TwoSamples,
    parts: tuple[Floats, ...],
    trim: float,
    noise: float,
    options: ResamplingOptions,
) -> tuple[float, Floats, Resampling]:
    """`parts` are the two groups, or their difference scores."""
    shares = np.sqrt([(len(part) - 1) / (sum(map(len, parts)) - len(parts)) for part in parts])

    def shift_and_spread(moments: list[Floats]) -> tuple[Floats, Floats]:
        means, sds = np.transpose(moments)
        return means @ [1.0, -1.0][: len(parts)], np.hypot.reduce(sds * shares, axis=-1)

    prepared = [_core.prepare_summary("trimmed_moments", part, (trim,)) for part in parts]
    shift, spread = map(float, shift_and_spread([each.evaluate() for each in prepared]))
    if spread <= noise * samples.paired:
        what = "the differences are" if samples.paired else "both groups are"
        raise InputError(
            f"the effect size is undefined: {what} constant"
            + " after Winsorizing; lower trim" * (trim > 0)
            + ", or use superiority(), which suits tied data" * (not samples.paired)
        )
    moments, record = resample(prepared, options, row_sampler(samples.rows, samples.paired))
    shifts, spreads = shift_and_spread(moments)
    unit = math.sqrt(normal_winsorized_variance(trim))
    replicates = without_noise(unit * studentize(shifts, spreads, spread), TIE_TOLERANCE)
    return unit * shift / spread, replicates[:, None], record


def _explanatory(
    samples: TwoSamples, means: list[float], trim: float, alpha: float, options: ResamplingOptions
) -> tuple[ResultColumns, Floats, Resampling]:
    """Each replicate has the sign of its difference, so that the interval can reach 0."""
    counts = [min(len(values), _OUTLINE) for values in samples.values]
    require_replicate_room(options.n_resamples, sum(counts))
    prepared = [
        _core.prepare_summary("trimmed_outline", values, (trim, count))
        for values, count in zip(samples.values, counts, strict=True)
    ]

    def signed(first: Floats, second: Floats) -> float:
        size = explanatory_effect_size((first[1:], second[1:]), (first[0], second[0]), trim)
        return math.copysign(size, first[0] - second[0])

    outlines, record = resample(prepared, options, row_sampler(samples.rows, samples.paired))
    estimate = explanatory_effect_size(samples.values, means, trim)
    outlined = abs(signed(*(each.evaluate() for each in prepared)))
    correction = estimate / outlined if outlined else 1.0
    replicates = (correction * np.array(list(map(signed, *outlines)))[:, None]).clip(-1, 1)
    replicates = without_noise(replicates, TIE_TOLERANCE)
    columns = percentile_rule(estimate, replicates, alpha, "two-sided")
    low, high = np.clip([columns["ci_low"][0], columns["ci_high"][0]], -1, 1)  # type: ignore[index]
    del columns["law"]
    columns["ci_low"], columns["ci_high"] = max(low, -high, 0.0), max(-low, high)
    return columns, replicates, record
