"""What a printed `Inference` says."""

import math
from functools import partial

import numpy as np

from robreg_core._input import Floats, Mask
from robreg_core.results._findings import Findings
from robreg_core.results._notes import interval_kind
from robreg_core.results._pvalues import bounded, printed_pvalue
from robreg_core.results._table import PrintedTable, dropped_note, format_number, used_note

_HEADERS = {"pvalue": "p", "pvalue_adjusted": "p adj.", "effect_size": "effect"}
ADJUSTMENTS = {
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


def _equivalence_note(margin: Floats) -> str:
    claim = "within the margin"
    if len(margin) and (margin == margin[0]).all():
        low, high = margin[0].tolist()
        if np.isinf(low) != np.isinf(high):
            side = f"greater than {low:.10g}" if np.isinf(high) else f"less than {high:.10g}"
            return (
                f"Non-inferiority, with the margin ({low:g}, {high:g}): each row's own p tests "
                f"that its true value is {side}."
            )
        claim += f" ({low:g}, {high:g})"
    return f"Equivalence: each row's own p tests that it lies {claim}."


def hypothesis_note(result: Findings) -> str:
    """What is tested, unless that is 0 on both sides."""
    if result.margin is not None:
        return _equivalence_note(result.margin)
    null = None if isinstance(result.null, np.ndarray) else result.null
    if result.alternative not in ("less", "greater"):
        return f"Null value {null:.10g}." if null else ""
    if result.pvalue is None:
        return "The intervals are one-sided."
    quantity = f"the true value ({result.estimand})" if result.estimand else "the true value"
    claim = f"{result.alternative} than {'its null' if null is None else f'{null:.10g}'}"
    if null == 0 and result.groups and result.estimand.endswith(" minus ".join(result.groups)):
        first, second = result.groups
        claim += f": {'lower' if result.alternative == 'less' else 'higher'} for {first}"
        claim += f" than for {second}"
    return f"One-sided: the alternative hypothesis is that {quantity} is {claim}."


def footnotes(result: Findings, *, states_level: bool = True) -> list[str]:
    settings = [hypothesis_note(result)]
    if states_level and result.confidence_level is not None and result.ci_low is not None:
        kind = interval_kind(result._notes)
        settings.insert(0, f"{100 * result.confidence_level:.10g}% {kind} limits.")
    if result.pvalue_adjusted is not None and result.adjust in ADJUSTMENTS:
        settings.append(f"p adjusted by {ADJUSTMENTS[result.adjust]}.")
    counts = [used_note(result.n, result.n_clusters), dropped_note(result.dropped)]
    if result.seed is not None:
        failed = f" ({result.n_failed} failed)" if result.n_failed else ""
        counts.append(f"{result.n_resamples} resamples{failed}, seed {result.seed}.")
    lines = [" ".join(filter(None, settings)), " ".join(filter(None, counts)), *result.notes]
    return [line for line in [_regions_note(result), *lines] if line]


def _regions_note(result: Findings) -> str:
    if result.regions is None or (band := result._band) is None:
        return ""
    # Calendar years, say, spend their first digits on where the span lies.
    offset = max(map(abs, band.span)) / (band.span[1] - band.span[0] or math.inf)
    shown = partial(format_number, digits=3 + int(math.log10(max(offset, 10))))
    name, (low, high) = band.variable, map(shown, band.span)
    stretches = " and ".join(" to ".join(map(shown, ends)) for ends in result.regions)
    where = f"for {name} from {stretches}" if stretches else "nowhere"
    return f"A band that holds for all {name} from {low} to {high} excludes {band.null:g} {where}."


def heading(result: Findings) -> list[str]:
    return [result.method, *[f"Estimate: {result.estimand}"] * bool(result.estimand)]


def group_headers(result: Findings) -> dict[str, str]:
    if len(result.groups) != 2:
        return {}
    first, second = result.groups
    return {"estimate_1": first, "n_1": f"n({first})", "estimate_2": second, "n_2": f"n({second})"}


def shown_columns(result: Findings) -> tuple[dict[str, list[float]], dict[str, Mask]]:
    """The numbers of any table, and the p-values among them that are bounds."""
    columns = result.to_dict() | _hypotheses(result)
    del columns["labels"]
    columns.pop("at", None)  # The labels name the design points.
    return columns, bounded(result)


def printed_table(result: Findings) -> PrintedTable:
    columns, bounds = shown_columns(result)
    cells = (
        map(printed_pvalue, values, bounds[name]) if name in bounds else map(format_number, values)
        for name, values in columns.items()
    )
    rows = [[*row] for row in zip(map(str, result.labels), *cells, strict=True)]
    headers = _HEADERS | group_headers(result)
    header = ["", *(headers.get(name, name) for name in columns)]
    return PrintedTable(heading(result), header, rows, footnotes(result))
