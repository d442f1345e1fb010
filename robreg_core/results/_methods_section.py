"""What `describe` says."""

import numpy as np

from robreg_core.results._findings import Findings
from robreg_core.results._pvalues import bounded
from robreg_core.results._report import ADJUSTMENTS, hypothesis_note

_REASONS = {
    "missing": "for missing values",
    "zero weight": "for a weight of 0",
    "unmatched": "for want of a matching measurement",
    "leverage": "for high leverage",
    "other groups": "for belonging to other groups",
}
_WEIGHTS = {
    "frequency": "Each row counted as often as its frequency weight says.",
    "precision": "Rows had precision weights, taken as inverse variances.",
    "sampling": "Rows had sampling weights, which multiplied their losses.",
}


def _analysis(result: Findings) -> list[str]:
    sentences = [f"The analysis was made with robreg_core {result._made_by}: {result.method}."]
    sentences += [f"The model was {result._model}."] * bool(result._model)
    sentences += [f"The regression was fitted by {words}." for words in result._estimators]
    if result.estimand and result.estimand == " minus ".join(result.groups):
        sentences.append("Differences are group {} minus group {}.".format(*result.groups))
    elif " " in result.estimand:  # One word, such as "correlation", adds nothing to the title.
        sentences.append(f'The quantity estimated was "{result.estimand}".')
    return sentences


def _data(result: Findings) -> list[str]:
    sentences = []
    if result.n is not None:
        clusters = f" in {result.n_clusters:,} clusters" if result.n_clusters else ""
        independent = "; only the clusters were taken to be independent" * bool(clusters)
        sentences.append(f"It used {result.n:,} observations{clusters}{independent}.")
    sentences.append(_WEIGHTS.get(result.weight_type or "", ""))
    if total := result.n_dropped:
        unit = "row" if result.weight_type == "frequency" else "observation"
        reasons = (
            f"{count:,} {_REASONS.get(reason, f'as {reason}')}"
            for reason, count in result.dropped.items()
        )
        sentences.append(f"It left out {total:,} {unit}{'s' * (total > 1)}: {', '.join(reasons)}.")
    return sentences


def _resamples(result: Findings) -> list[str]:
    if (run := result._resampling) is None:
        return []
    drawn = f" of {run.sampler.unit}" if run.sampler else ""
    failed = f"; {run.n_failed:,} could not be computed, and did not count" * bool(run.n_failed)
    return [f"It drew {run.n_resamples:,} resamples{drawn}, with the seed {run.seed}{failed}."]


def _tests(result: Findings) -> list[str]:
    sentences = []
    if result.confidence_level is not None and result.ci_low is not None:
        sentences.append(f"Intervals have a level of {100 * result.confidence_level:.10g}%.")
    if result.df_den is not None and result.estimate is None and result._model:
        sentences.append(f"The F tests were of {'; '.join(result.labels)}.")
    if result.pvalue is not None and result.alternative == "two-sided":
        null = f"{result.null:.10g}" if isinstance(result.null, float | int) else "each row's own"
        sentences.append(f"Tests were two-sided, and the null value was {null}.")
    else:
        sentences.append(hypothesis_note(result))
    if result.pvalue_adjusted is not None and result.adjust in ADJUSTMENTS:
        sentences.append(
            f"P-values were adjusted for multiplicity by {ADJUSTMENTS[result.adjust]}."
        )
    elif result.pvalue is not None and len(result) > 1:
        sentences.append("P-values were not adjusted for multiplicity.")
    if result.pvalue is not None and (untested := np.count_nonzero(np.isnan(result.pvalue))):
        sentences.append(f"There is no test for {untested:,} of the table's {len(result):,} rows.")
    if any(rows.any() for rows in bounded(result).values()):
        sentences.append("A p-value that is the least the resamples allow is given as a bound.")
    return sentences


def methods_section(result: Findings) -> str:
    parts = [*_analysis(result), *_data(result), *_resamples(result), *_tests(result)]
    return " ".join(filter(None, [*parts, *result.notes]))
