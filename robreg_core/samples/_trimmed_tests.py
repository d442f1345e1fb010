"""Studentized tests of trimmed means, for one sample and for two."""

import math
import sys
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    TrimmedGroup,
    bootstrap_t_rule,
    borrow_spread,
    explanatory_effect_size,
    resample,
    row_sampler,
    samples_and_trim,
    studentize,
    t_rule,
    trimmed_group,
    widen_if_skewed,
    winsorize,
    yuen_difference,
    yuen_replicates,
)
from robreg_core._input import (
    TIE_TOLERANCE,
    Null,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_resampling,
    check_trim,
    read_sample,
    read_two_samples,
    restore_ties,
)
from robreg_core.errors import InputError
from robreg_core.results import Inference
from robreg_core.samples._reporting import (
    UNTRIMMED_NOTE,
    correction_notes,
    one_sample_result,
    trimmed_name,
    two_sample_result,
)


def rounding_noise(*groups: TrimmedGroup) -> float:
    """The spread that rounding alone can give to differences between these groups' values."""
    return sum(sys.float_info.epsilon * abs(g.mean) + TIE_TOLERANCE * g.sd for g in groups)


def tukey_mclaughlin_se(group: TrimmedGroup, trim: float, name: str) -> float:
    if group.sd == 0:
        raise InputError(
            f"the standard error is zero: there is no spread in {name}"
            + " after Winsorizing; lower trim, or set it to 0 for the mean" * (trim > 0)
        )
    return group.sd / ((1 - 2 * trim) * math.sqrt(group.n))


def trimmed_t_test(
    a: Any,
    *,
    null: Null = 0.0,
    trim: float = 0.2,
    tie_correction: bool = True,
    skew_correction: bool = True,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
) -> Inference:
    """Tukey and McLaughlin's (1963) test and interval for one trimmed mean.

    Parameters
    ----------
    a : array_like
        The sample.
    null : float
        The trimmed mean under the null hypothesis.
    trim : float
        The share removed from each tail. 0 gives Student's t test.
    tie_correction, skew_correction, confidence_level, alternative, nan_policy
        As in `yuen`.

    Returns
    -------
    Inference
        One row. `estimate` is the trimmed mean; only `statistic` subtracts `null`.
    """
    trim = check_trim(trim)
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    sample = read_sample(a, nan_policy=nan_policy, minimum=2)
    ties = check_flag("tie_correction", tie_correction)
    (values,) = restore_ties(sample.values)
    group = trimmed_group(values, trim, sample.name, tie_correction=ties)
    if check_flag("skew_correction", skew_correction):
        group = widen_if_skewed(group, values)
    se = tukey_mclaughlin_se(group, trim, sample.name)
    return one_sample_result(
        "Tukey-McLaughlin test" if trim else "Student's t test",
        sample,
        trimmed_name(trim),
        notes=correction_notes(group),
        confidence_level=confidence_level,
        alternative=alternative,
        **t_rule(
            group.mean, se, group.kept - 1, alpha, alternative, null=check_null(null, [sample.name])
        ),
    )


def yuen(
    a: Any,
    b: Any = None,
    *,
    data: Any = None,
    null: Null = 0.0,
    trim: float = 0.2,
    paired: bool = False,
    method: str = "t",
    subject: str | None = None,
    levels: Any = None,
    tie_correction: bool = True,
    skew_correction: bool = True,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Inference:
    """Yuen's (1974) comparison of two trimmed means, which allows unequal variances.

    Parameters
    ----------
    a, b
        Two samples, or a formula `"y ~ group"` and a table, which may be given as `data=`.
    null : float
        The difference under the null hypothesis. It moves the statistic and p, not the interval.
    trim : float
        The share removed from each tail. 0 gives Welch's test, or the paired t test.
    paired : bool
        Whether two arrays hold the same subjects in the same order.
    method : {"t", "bootstrap_t"}
        Refer the statistic to Student's t, or to its own symmetric bootstrap distribution.
    subject : str, optional
        With a formula, the column of ids by which the rows of dependent groups are matched.
    levels : sequence, optional
        With a formula, the first and the second group. By default they stand in category order,
        or else sorted.
    tie_correction : bool
        Where trimming leaves 10 or more values of which just two are distinct, Winsorize slightly
        fewer for the standard error, which is otherwise too small. Where independent groups are
        mostly one value, compare their means, with gross values pulled in and a small variance
        pooled. False is the published test.
    skew_correction : bool
        For the t test of independent groups, widen the standard error of a plainly lopsided
        sample of 8 to 19 values, which is otherwise too small. False is the published test.
    confidence_level : float
        The level of the interval.
    alternative : {"two-sided", "less", "greater"}
        Where the estimated quantity lies, relative to its null value, under the alternative.
    nan_policy : {"omit", "raise"}
        Whether rows with a missing value are left out or refused.
    n_resamples : int
        The number of bootstrap samples.
    rng : int or numpy.random.Generator, optional
        The seed. One seed gives one answer, whatever `workers` is.
    workers : int, optional
        The number of threads; all usable cores by default.
    progress : bool, optional
        Whether to show a bar. By default one appears after two seconds, in interactive use.

    Returns
    -------
    Inference
        One row: the first trimmed mean minus the second (also when paired), with the explanatory
        effect size.
    """
    trim, ties = check_trim(trim), check_flag("tie_correction", tie_correction)
    check_choice("method", method, ("t", "bootstrap_t"))
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    options = check_resampling(n_resamples, rng, workers, progress)
    samples = read_two_samples(
        a, b, data, paired=paired, subject=subject, levels=levels, nan_policy=nan_policy
    )
    label_1, label_2 = samples.labels
    asked = trim
    (values_1, values_2), trim = samples_and_trim(
        samples.values, asked, ties and not samples.paired
    )
    first = trimmed_group(values_1, trim, f"group {label_1!r}", tie_correction=ties)
    second = trimmed_group(values_2, trim, f"group {label_2!r}", tie_correction=ties)
    if check_flag("skew_correction", skew_correction) and method == "t" and not samples.paired:
        first, second = widen_if_skewed(first, values_1), widen_if_skewed(second, values_2)
    pair = f"groups {label_1!r} and {label_2!r}"
    if samples.paired:
        pulled_in = first.pulled_in, second.pulled_in
        winsorized = winsorize(np.column_stack([values_1, values_2]), pulled_in)
        sd = trimmed_group(winsorized[:, 0] - winsorized[:, 1], 0.0, pair).sd
        if sd <= rounding_noise(first, second):
            raise InputError(
                f"the standard error is zero: {pair} differ by a constant"
                + " after Winsorizing; lower trim, or use pairwise(subject=)" * (trim > 0)
            )
        estimate, se, df = first.mean - second.mean, sd * first.se_per_sd, first.kept - 1.0
    else:
        if trim != asked:
            first, second = borrow_spread((first, second))
        estimate, se, df = yuen_difference(first, second, pair)

    title = "Yuen's test" if trim else "Student's t test" if samples.paired else "Welch's test"
    studentized = record = None
    at = check_null(null, [f"{label_1} - {label_2}"])
    if method == "t":
        columns = t_rule(estimate, se, df, alpha, alternative, null=at)
    else:
        title += " by the bootstrap-t"
        if samples.paired:
            prepared = [_core.prepare_paired_trimmed(values_1, values_2, trim)]
        else:
            prepared = [
                _core.prepare_summary("trimmed_moments", values, (trim,))
                for values in (values_1, values_2)
            ]
        moments, record = resample(prepared, options, row_sampler(samples.rows, samples.paired))
        if samples.paired:
            shifts, spreads = moments[0].T
            studentized = studentize(shifts - estimate, spreads * first.se_per_sd, se)[:, None]
        else:
            studentized = yuen_replicates(first, second, *moments)[:, None]
        columns = bootstrap_t_rule(estimate, se, studentized, alpha, alternative, null=at)
    means = first.mean, second.mean
    columns["estimate_1"], columns["estimate_2"] = means
    columns["effect_size"] = explanatory_effect_size((values_1, values_2), means, trim)
    return two_sample_result(
        title,
        samples,
        trimmed_name(trim),
        confidence_level=confidence_level,
        alternative=alternative,
        notes=[UNTRIMMED_NOTE] * (trim != asked) + correction_notes(first, second),
        replicates=studentized,
        resampling=record,
        **columns,
    )
