"""The parts of an `Inference` that all one-sample, or all two-sample, tests fill alike."""

from typing import Any

from robreg_core._inference import TrimmedGroup
from robreg_core._input import OneSample, TwoSamples
from robreg_core.results import Distributions, Inference


def trimmed_name(trim: float) -> str:
    return f"{100 * trim:.4g}% trimmed mean" if trim else "mean"


def correction_notes(*groups: TrimmedGroup) -> list[str]:
    ties = (
        "Ties: where trimming left only two distinct values, fewer were Winsorized for the "
        "standard error (tie_correction)."
    )
    skew = "Skew: the standard error of a small, lopsided sample was widened (skew_correction)."
    tied, skewed = any(g.tie_corrected for g in groups), any(g.skew_corrected for g in groups)
    return [ties] * tied + [skew] * skewed


def one_sample_result(method: str, sample: OneSample, measure: str, **fields: Any) -> Inference:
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


def two_sample_result(method: str, samples: TwoSamples, measure: str, **fields: Any) -> Inference:
    """By default one row, the difference in `measure`, drawn as the two distributions."""
    first, second = samples.labels
    n_1, n_2 = map(len, samples.values)
    figure = Distributions(samples.response, samples.labels, samples.values, measure)
    defaults: dict[str, Any] = {
        "labels": [f"{first} - {second}"],
        "estimand": f"{measure} of {samples.response}, {first} minus {second}",
    }
    return Inference(
        f"{method}, dependent groups" if samples.paired else method,
        groups=samples.labels,
        n_1=n_1,
        n_2=n_2,
        # A pair from two arrays is one input row; from a table it is two.
        n=n_1 if samples.rows[0] is samples.rows[1] else n_1 + n_2,
        dropped=samples.dropped,
        figures={**fields.pop("figures", {}), "distributions": figure},
        **(defaults | fields),
    )
