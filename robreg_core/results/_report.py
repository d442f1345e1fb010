"""What a printed `Inference` says."""

import numpy as np

from robreg_core.results._findings import Findings
from robreg_core.results._table import PrintedTable, dropped_note, format_number, used_note

_HEADERS = {"pvalue": "p", "pvalue_adjusted": "p adj.", "effect_size": "effect"}
_ADJUSTMENTS = {
    "benjamini_hochberg": "Benjamini and Hochberg's method",
    "holm": "Holm's method",
    "hochberg": "Hochberg's method",
    "smm": "the Studentized maximum modulus",
    "max_t": "the joint law of the largest statistic",
}


def _hypotheses(result: Findings) -> dict[str, list[float]]:
    """Columns for null values or margins that differ between rows."""
    if result.margin is None:
        return {"null": result.null.tolist()} if isinstance(result.null, np.ndarray) else {}
    low, high = result.margin.T.tolist()
    return (
        {"margin_low": low, "margin_high": high} if len({*zip(low, high, strict=True)}) > 1 else {}
    )


def _footnotes(result: Findings) -> list[str]:
    settings = []
    if result.confidence_level is not None and result.ci_low is not None:
        settings.append(f"{100 * result.confidence_level:.10g}% confidence limits.")
    own_null = "null" in _hypotheses(result)
    if result.margin is not None:
        shared = [] if _hypotheses(result) else result.margin[:1].tolist()
        within = "".join(f" ({low:g}, {high:g})" for low, high in shared)
        settings.append(
            f"Equivalence: each row's own p tests that it lies within the margin{within}."
        )
    elif result.alternative in ("less", "greater"):
        null = "null" if own_null else f"{result.null:g}"
        settings.append(f"One-sided: the alternative is {result.alternative} than {null}.")
    elif not own_null and result.null:
        settings.append(f"Null value {result.null:.10g}.")
    if result.pvalue_adjusted is not None and result.adjust in _ADJUSTMENTS:
        settings.append(f"p adjusted by {_ADJUSTMENTS[result.adjust]}.")
    counts = [used_note(result.n, result.n_clusters), dropped_note(result.dropped)]
    if result.seed is not None:
        failed = f" ({result.n_failed} failed)" if result.n_failed else ""
        counts.append(f"{result.n_resamples} resamples{failed}, seed {result.seed}.")
    lines = [" ".join(settings), " ".join(filter(None, counts)), *result.notes]
    lines.insert(0, _regions_note(result))
    return [line for line in lines if line]


def _regions_note(result: Findings) -> str:
    if result.regions is None or (band := result._band) is None:
        return ""
    name, (low, high) = band.variable, map(format_number, band.span)
    stretches = " and ".join(" to ".join(map(format_number, ends)) for ends in result.regions)
    where = f"for {name} from {stretches}" if stretches else "nowhere"
    return f"A band that holds for all {name} from {low} to {high} excludes {band.null:g} {where}."


def describe(result: Findings) -> PrintedTable:
    columns = result.to_dict() | _hypotheses(result)
    labels = columns.pop("labels")
    columns.pop("at", None)  # The labels name the design points.
    headers, heading = dict(_HEADERS), [result.method]
    if result.estimand:
        heading.append(f"Estimate: {result.estimand}")
    if len(result.groups) == 2:
        first, second = result.groups
        headers |= {"estimate_1": first, "n_1": f"n({first})"}
        headers |= {"estimate_2": second, "n_2": f"n({second})"}
    rows = [
        [str(label), *map(format_number, values)]
        for label, *values in zip(labels, *columns.values(), strict=True)
    ]
    header = ["", *(headers.get(name, name) for name in columns)]
    return PrintedTable(heading, header, rows, _footnotes(result))
