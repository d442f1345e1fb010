"""Percentile bootstrap tests of any measure of location, and of quantiles."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from robreg_core import _core
from robreg_core._inference import (
    Law,
    Numbers,
    RowSampler,
    hochberg,
    percentile_rule,
    resample,
    row_sampler,
    trimmed_group,
    without_noise,
)
from robreg_core._inference.tails import extensions, require_size, size_needed
from robreg_core._input import (
    Floats,
    Null,
    ResamplingOptions,
    Rng,
    Rows,
    TwoSamples,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_number,
    check_quantiles,
    check_resampling,
    check_trim,
    read_sample,
    read_two_samples,
    restore_ties,
)
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.results import Inference, QuantileDifferences
from robreg_core.samples._reporting import (
    ResultFields,
    one_sample_result,
    trimmed_name,
    two_sample_result,
)

Statistic: TypeAlias = str | Callable[[Floats], float]

_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
_SMALL_GROUP = 10
_SMALL_GROUP_FOR_TAILS = 20
_ROUNDING = 8 * sys.float_info.epsilon
_TAIL_NOTE = (
    "Tails: few values lie beyond a quantile, so the extreme was moved out in each resample "
    "(tail_correction)."
)
_TIE_NOTE = (
    "Ties: replicates very near the null value were counted as equal to it (tie_correction)."
)


class _Location(NamedTuple):
    title: str
    statistic: Statistic
    parameters: Sequence[float] = ()
    tie_correction: bool = False
    tail_correction: bool = False

    @property
    def in_tails(self) -> bool:
        return self.statistic == "harrell_davis" and not (
            self.tail_correction or all(0.1 < q < 0.9 for q in self.parameters)
        )

    def resolution(self, *samples: Floats) -> float:
        """The difference below which two values of the statistic count as tied.

        A Harrell-Davis quantile gives every value some weight, so it never quite equals a tied
        value. How far it stays away depends on the sample size.
        """
        if not (self.tie_correction and self.statistic == "harrell_davis"):
            return 0.0
        gaps = np.diff(np.sort(np.concatenate(samples)))
        steps = np.sort(gaps[gaps > 0])
        return float(steps[(steps.size - 1) // 2]) / 16 if 0 < steps.size < gaps.size else 0.0

    def notes(self, replicates: Floats, null: Numbers, *samples: Floats) -> list[str]:
        """Which corrections act on these samples."""
        extended = self.tail_correction and any(
            any(extensions(values, self.parameters)) for values in samples
        )
        tied = self.resolution(*samples) > 0 and bool((replicates == null).any())
        return [_TAIL_NOTE] * extended + [_TIE_NOTE] * tied

    def prepare(self, values: Floats, name: str) -> tuple[_core.Prepared, Floats]:
        """The statistic of a sample, ready for resampling, and its value."""
        if self.statistic == "trimmed_mean":
            trimmed_group(values, self.parameters[0], name)
        if self.tail_correction:
            require_size(len(values), self.parameters, name)
            if any(moves := extensions(values, self.parameters)):
                estimate = _core.summarize("harrell_davis", values, self.parameters)
                return _core.prepare_extended_quantiles(values, self.parameters, moves), estimate
        if isinstance(self.statistic, str):
            prepared = _core.prepare_summary(self.statistic, values, self.parameters)
        else:
            prepared = _core.prepare_function(_on_rows(self.statistic, values), len(values), 1)
        estimate = prepared.evaluate()
        if not np.isfinite(estimate).all():
            raise InputError(f"statistic ({self.title}) gives no finite value for {name}")
        return prepared, estimate


def _on_rows(function: Callable[[Floats], float], values: Floats) -> Callable[[Rows], Floats]:
    def evaluate(rows: Rows) -> Floats:
        value = np.asarray(function(values[rows]))
        if value.size != 1 or value.dtype.kind not in "biuf":
            raise InputError(f"statistic must return one number, not {value.tolist()!r:.60}")
        return np.where(np.isfinite(value), value, np.nan).astype(np.float64).reshape(1)

    return evaluate


def _location(
    statistic: Statistic, trim: float, q: float, tie_correction: bool, tail_correction: bool
) -> _Location:
    trim, q = check_trim(trim), check_number("q", q, 0, 1)
    ties = check_flag("tie_correction", tie_correction)
    tails = check_flag("tail_correction", tail_correction)
    name = statistic if isinstance(statistic, str) else None
    for option, given, owner in (
        ("q", q != 0.5, "harrell_davis"),
        ("trim", trim != 0.2, "trimmed_mean"),
    ):
        if given and name != owner:
            raise InputError(f"{option} applies only to statistic={owner!r}")
    if callable(statistic):
        return _Location(getattr(statistic, "__name__", "statistic"), statistic)
    named = {
        "trimmed_mean": (trimmed_name(trim), (trim,)),
        "median": ("median", ()),
        "harrell_davis": (f"Harrell-Davis {q:g} quantile", (q,)),
        "onestep_m": ("one-step M-estimate", ()),
        "modified_onestep_m": ("modified one-step M-estimate", ()),
    }
    title, parameters = named[check_choice("statistic (unless a function)", statistic, named)]
    return _Location(title, statistic, parameters, ties, tails and name == "harrell_davis")


def warn_if_small(size: int, in_tails: bool = False) -> None:
    needed = _SMALL_GROUP_FOR_TAILS if in_tails else _SMALL_GROUP
    if size < needed:
        what = "for quantiles as extreme as 0.1 or 0.9" if in_tails else "by percentile bootstrap"
        warn(
            f"a group has only {size} values; below {needed}, tests {what} reject too often",
            SmallSampleWarning,
        )


def location_test(
    a: Any,
    *,
    null: Null = 0.0,
    statistic: Statistic = "trimmed_mean",
    trim: float = 0.2,
    q: float = 0.5,
    tie_correction: bool = True,
    tail_correction: bool = True,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Inference:
    """A percentile bootstrap test and interval for one sample's location.

    Parameters
    ----------
    a : array_like
        The sample.
    null : float
        The location under the null hypothesis.
    statistic, trim, q, tie_correction, tail_correction
        As in `compare_locations`.
    confidence_level, alternative, nan_policy, n_resamples, rng, workers, progress
        As in `yuen`.

    Returns
    -------
    Inference
        One row.
    """
    location = _location(statistic, trim, q, tie_correction, tail_correction)
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    sample = read_sample(a, nan_policy=nan_policy, minimum=2)
    null = float(check_null(null, [sample.name]))
    values, (tied_null,) = restore_ties(sample.values, np.array([null]))
    prepared, estimate = location.prepare(values, sample.name)
    options = check_resampling(n_resamples, rng, workers, progress)
    (replicates,), record = resample([prepared], options, RowSampler([sample.rows]))
    warn_if_small(len(sample.values), location.in_tails)
    noise = _ROUNDING * np.abs(estimate) + location.resolution(values)
    replicates = without_noise(replicates, noise + abs(tied_null - null), null)
    columns = percentile_rule(estimate, replicates, alpha, alternative, null=null)
    columns["law"] = Law("percentile", noise)
    return one_sample_result(
        "Percentile bootstrap test of a location",
        sample,
        location.title,
        confidence_level=confidence_level,
        alternative=alternative,
        replicates=replicates,
        resampling=record,
        notes=location.notes(replicates, null, values),
        **columns,
    )


def _compare(
    samples: TwoSamples,
    location: _Location,
    null: Numbers,
    confidence_level: float,
    alternative: str,
    options: ResamplingOptions,
) -> ResultFields:
    """The test of the difference in `location`."""
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    (prepared_1, estimate_1), (prepared_2, estimate_2) = (
        location.prepare(values, f"group {label!r}")
        for values, label in zip(samples.values, samples.labels, strict=True)
    )
    (first, second), record = resample(
        [prepared_1, prepared_2], options, row_sampler(samples.rows, samples.paired)
    )
    warn_if_small(min(map(len, samples.values)), location.in_tails)
    rounding = _ROUNDING * np.abs(estimate_1)
    noise = rounding + location.resolution(*samples.values)
    replicates = without_noise(first - second, noise)
    if isinstance(null, np.ndarray) or null:
        replicates = without_noise(replicates, noise, null)
    estimate = without_noise(estimate_1 - estimate_2, rounding)
    return {
        **percentile_rule(estimate, replicates, alpha, alternative, null=null),
        "law": Law("percentile", noise),
        "estimate_1": estimate_1,
        "estimate_2": estimate_2,
        "confidence_level": confidence_level,
        "alternative": alternative,
        "adjust": None,
        "replicates": replicates,
        "resampling": record,
        "notes": location.notes(replicates, null, *samples.values),
    }


def compare_locations(
    a: Any,
    b: Any = None,
    *,
    data: Any = None,
    null: Null = 0.0,
    statistic: Statistic = "trimmed_mean",
    trim: float = 0.2,
    q: float = 0.5,
    paired: bool = False,
    subject: str | None = None,
    levels: Any = None,
    tie_correction: bool = True,
    tail_correction: bool = True,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Inference:
    """Compare any measure of location between two groups, by the percentile bootstrap.

    Parameters
    ----------
    a, b
        Two samples, or a formula `"y ~ group"` and a table, which may be given as `data=`.
    statistic : str or callable
        `"trimmed_mean"`, `"median"`, `"harrell_davis"`, `"onestep_m"`, `"modified_onestep_m"`, or
        a function from a 1-d array to a number. A function runs on one thread, and may return NaN
        for a resample that it cannot handle.
    trim : float
        The share that `"trimmed_mean"` removes from each tail.
    q : float
        The quantile that `"harrell_davis"` estimates.
    tie_correction, tail_correction : bool
        For `"harrell_davis"`, as in `compare_quantiles`.
    null, paired, subject, levels, confidence_level, alternative, nan_policy
        As in `yuen`.
    n_resamples, rng, workers, progress
        As in `yuen`.

    Returns
    -------
    Inference
        One row: the first group's location minus the second's, also when paired.
    """
    location = _location(statistic, trim, q, tie_correction, tail_correction)
    options = check_resampling(n_resamples, rng, workers, progress)
    samples = read_two_samples(
        a, b, data, paired=paired, subject=subject, levels=levels, nan_policy=nan_policy
    )
    null = check_null(null, [" - ".join(samples.labels)])
    fields = _compare(samples, location, null, confidence_level, alternative, options)
    title = "Percentile bootstrap comparison of locations"
    return two_sample_result(title, samples, location.title, **fields)


def _testable_quantiles(size: int) -> tuple[list[float], list[str]]:
    """The default quantiles that a group of this size allows, and a note on the others."""
    quantiles = [q for q in _QUANTILES if q == 0.5 or size >= size_needed(q)]
    if len(quantiles) == len(_QUANTILES):
        return quantiles, []
    needs = ", and ".join(
        f"{q:g} and {1 - q:g} need {size_needed(q)}" for q in _QUANTILES if q < quantiles[0]
    )
    note = f"a group has only {size} values, so quantiles are left out: {needs}"
    warn(note, SmallSampleWarning)
    return quantiles, [f"{note.capitalize()}."]


def compare_quantiles(
    a: Any,
    b: Any = None,
    *,
    data: Any = None,
    null: Null = 0.0,
    q: float | Sequence[float] | None = None,
    paired: bool = False,
    subject: str | None = None,
    levels: Any = None,
    tie_correction: bool = True,
    tail_correction: bool = True,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Inference:
    """Compare two groups at several quantiles, to see where their distributions differ.

    The quantiles are `harrell_davis` estimates, tested by the percentile bootstrap on one set of
    resamples.

    Parameters
    ----------
    a, b
        Two samples, or a formula `"y ~ group"` and a table, which may be given as `data=`.
    q : float or sequence of float, optional
        The quantiles, strictly between 0 and 1. By default 0.1, 0.25, 0.5, 0.75 and 0.9, or those
        of them that the groups are large enough for.
    tie_correction : bool
        With tied values, count a resampled difference below 1/16 of the usual gap between
        distinct values as 0. False is the published test, which on a floor or ceiling finds
        minute differences that reflect only the groups' sizes.
    tail_correction : bool
        Where fewer than 6 values lie beyond a quantile, let the resamples reach past the group's
        extreme, and refuse with fewer than 2. False is the published test, which there rejects
        too often.
    null, paired, subject, levels, confidence_level, alternative, nan_policy
        As in `yuen`.
    n_resamples, rng, workers, progress
        As in `yuen`.

    Returns
    -------
    Inference
        A row per quantile, labelled such as `"q = 0.25"`. `pvalue_adjusted` is Hochberg's, and
        each interval has the confidence level on its own.
    """
    quantiles = check_quantiles(_QUANTILES if q is None else q)
    ties = check_flag("tie_correction", tie_correction)
    tails = check_flag("tail_correction", tail_correction)
    options = check_resampling(n_resamples, rng, workers, progress)
    samples = read_two_samples(
        a, b, data, paired=paired, subject=subject, levels=levels, nan_policy=nan_policy
    )
    notes: list[str] = []
    if q is None and tails:
        quantiles, notes = _testable_quantiles(min(map(len, samples.values)))
    location = _Location("quantiles", "harrell_davis", quantiles, ties, tails)
    labels = [f"q = {quantile:g}" for quantile in quantiles]
    null = check_null(null, labels)
    fields = _compare(samples, location, null, confidence_level, alternative, options)
    fields["adjust"], fields["pvalue_adjusted"] = "hochberg", hochberg(fields["pvalue"])
    fields["notes"] = [*notes, *fields["notes"]]
    return two_sample_result(
        "Percentile bootstrap comparison of Harrell-Davis quantiles",
        samples,
        location.title,
        labels=labels,
        figures={"difference": QuantileDifferences(samples.response, quantiles)},
        **fields,
    )
