"""The table of an `Inference` as a paper sets it."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from robreg_core._input.text import listing
from robreg_core.errors import InputError
from robreg_core.results._findings import COUNT_COLUMNS, Findings
from robreg_core.results._pvalues import paper_pvalue
from robreg_core.results._report import footnotes, group_headers, heading, shown_columns
from robreg_core.results._table import PrintedTable, format_number

_HEADERS = {
    "estimate_1": "First",
    "estimate_2": "Second",
    "n_1": "n1",
    "n_2": "n2",
    "se": "SE",
    "df": "df",
    "df_den": "df (error)",
    "pvalue": "p",
    "pvalue_adjusted": "p (adjusted)",
}
# Outside these a number has an exponent.
_MOST_DECIMALS, _LARGEST = 8, 1e12


class Layout(NamedTuple):
    """The options of `to_markdown`."""

    columns: Sequence[str] | None
    decimals: int | None


def _decimals(row: Mapping[str, float]) -> int | None:
    """Enough for two digits of the row's standard error, or of what stands in for one."""
    estimate = row.get("estimate", math.nan)
    reaches = [abs(row.get(limit, math.nan) - estimate) / 2 for limit in ("ci_low", "ci_high")]
    for scale in (row.get("se", math.nan), *reaches, abs(estimate) / 10):
        if 0 < scale < math.inf:
            decimals = max(1 - math.floor(math.log10(scale)), 0)
            # One more keeps a limit near 0 from hiding its side of it.
            limits = (row.get(limit, 0) for limit in ("ci_low", "ci_high"))
            decimals += any(limit and not round(limit, decimals) for limit in limits)
            return decimals if decimals <= _MOST_DECIMALS else None
    return None


def _fixed(value: float, decimals: int | None) -> str:
    if math.isnan(value):
        return ""
    if decimals is None or abs(value) >= _LARGEST:
        return format_number(value)
    return f"{value + 0.0:.{decimals}f}"


def _cell(name: str, row: Mapping[str, float], decimals: int | None, is_bound: bool) -> str:
    value = row[name]
    if name.startswith("pvalue"):
        return paper_pvalue(value, is_bound)
    if name == "ci_low":
        low, high = _fixed(value, decimals), _fixed(row["ci_high"], decimals)
        opening, closing = "[("[low == "-inf"], "])"[high == "inf"]
        return f"{opening}{low}, {high}{closing}" if low and high else ""
    if name in COUNT_COLUMNS or name.startswith("df"):
        return _fixed(value, 1).removesuffix(".0")
    if name == "null" or name.startswith("margin"):
        return _fixed(value, None)
    text = _fixed(value, 2 if name in ("statistic", "effect_size") else decimals)
    return text.removeprefix("-") if text and float(text) == 0 else text


def paper_table(result: Findings, layout: Layout) -> PrintedTable:
    columns, bounds = shown_columns(result)
    wanted = columns if layout.columns is None else layout.columns
    shown = ("ci_low" if name == "ci_high" else name for name in wanted if name in columns)
    if not (names := list(dict.fromkeys(shown))):
        raise InputError(f"columns names none of this table's, which are {listing([*columns])}")
    rows = []
    for j, label in enumerate(result.labels):
        row = {name: column[j] for name, column in columns.items()}
        decimals = _decimals(row) if layout.decimals is None else layout.decimals
        cells = (_cell(name, row, decimals, name in bounds and bounds[name][j]) for name in names)
        rows.append([str(label), *cells])
    level = f"{100 * result.confidence_level:.10g}% " if result.confidence_level else ""
    kind = "interval" if result.pvalue is None else "CI"  # It may be one of prediction.
    headers = _HEADERS | {"ci_low": level + kind}
    if result.n_2 is None:
        headers["n_1"] = "n"
    if result.df_den is not None:
        headers["statistic"] = "F"
    headers |= group_headers(result)
    header = ["", *(headers.get(name, name.replace("_", " ").capitalize()) for name in names)]
    return PrintedTable(heading(result), header, rows, footnotes(result, states_level=False))
