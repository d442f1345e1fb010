"""The parts of an `Inference` that all one-sample, or all two-sample, tests fill alike."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from robreg_core._inference import Resampling, ResultColumns, TrimmedGroup
from robreg_core._input import Floats, OneSample, TwoSamples
from robreg_core.results import Distributions, Figure, Inference

UNTRIMMED_NOTE = (
    "Ties: most values are equal, so none were trimmed, and only gross ones pulled in "
    "(tie_correction)."
)


class ResultFields(ResultColumns, total=False):
    """The arguments of `Inference` that a test gives, beside those that follow from its samples."""

    confidence_level: float
    alternative: str
    adjust: str | None
    replicates: Floats | None
    resampling: Resampling | None
    notes: Sequence[str]


def trimmed_name(trim: float) -> str:
    return f"{100 * trim:.4g}% trimmed mean" if trim else "mean"


def correction_notes(*groups: TrimmedGroup, skew_option: str = "skew_correction") -> list[str]:
    ties = (
        "Ties: where trimming left only two distinct values, fewer were Winsorized for the "
        "standard error (tie_correction)."
    )
    skew = f"Skew: the standard error of a small, lopsided sample was widened ({skew_option})."
    tied, skewed = any(g.tie_corrected for g in groups), any(g.skew_corrected for g in groups)
    return [ties] * tied + [skew] * skewed


def one_sample_result(
    method: str, sample: OneSample, measure: str, **fields: Unpack[ResultFields]
) -> Inference:
    figure = Distributions(sample.name, ("",), (sample.values,), measure)
    return Inference(
        method,
        [sample.name],
        estimand=measure,
        n=len(sample.values),
        dropped=sample.dropped,
        figures={"distributions": figure},
        **fields,
    )


def two_sample_result(
    method: str,
    samples: TwoSamples,
    measure: str,
    *,
    labels: Sequence[str] = (),
    estimand: str = "",
    figures: Mapping[str, Figure] | None = None,
    **fields: Unpack[ResultFields],
) -> Inference:
    """By default one row, the difference in `measure`, drawn as the two distributions."""
    first, second = samples.labels
    n_1, n_2 = map(len, samples.values)
    figure = Distributions(samples.response, samples.labels, samples.values, measure)
    return Inference(
        f"{method}, dependent groups" if samples.paired else method,
        labels or [f"{first} - {second}"],
        estimand=estimand or f"{measure} of {samples.response}, {first} minus {second}",
        groups=samples.labels,
        n_1=n_1,
        n_2=n_2,
        # A pair from two arrays is one input row; from a table it is two.
        n=n_1 if samples.rows[0] is samples.rows[1] else n_1 + n_2,
        dropped=samples.dropped,
        figures={**(figures or {}), "distributions": figure},
        **fields,
    )
