"""P-values as text. One at the least value that its resamples can give is only a bound."""

import math

import numpy as np

from robreg_core._input import TIE_TOLERANCE, Mask
from robreg_core.results._findings import Findings
from robreg_core.results._table import format_number


def bounded(result: Findings) -> dict[str, Mask]:
    """For each column of p-values that count replicates, the rows which are at the floor."""
    law = result._law.name if result._law else None
    counts = law in ("percentile", "bootstrap_t", "wild") if law else result.df is None
    if not (counts and result._resampling) or result.replicates is None or result.pvalue is None:
        return {}
    count = np.maximum(np.count_nonzero(~np.isnan(result.replicates), axis=0), 1)
    two_tails = law == "percentile" and result.alternative == "two-sided"
    floor = (2 / (count + 1) if two_tails else 1 / count) * (1 + TIE_TOLERANCE)
    rows = {"pvalue": (result.pvalue <= floor) & (result.pvalue < 1)}
    if (adjusted := result.pvalue_adjusted) is not None:
        follows_own = result.adjust in ("holm", "hochberg")
        rows["pvalue_adjusted"] = rows["pvalue"] & (
            adjusted < 1 if follows_own else adjusted <= floor
        )
    return rows


def _rounded_up(value: float, decimals: int) -> float:
    return math.ceil(value * 10.0**decimals * (1 - TIE_TOLERANCE)) / 10.0**decimals


def printed_pvalue(value: float, is_bound: bool) -> str:
    if value == 0:  # It has underflowed.
        return "<1e-300"
    if not is_bound:
        return format_number(value)
    return f"<{_rounded_up(value, 1 - math.floor(math.log10(value))):g}"


def paper_pvalue(value: float, is_bound: bool) -> str:
    """Three decimals, and no leading zero."""
    if math.isnan(value):
        return ""
    if is_bound or value < 0.001:
        return "< " + f"{max(_rounded_up(value, 3), 0.001):.3f}".removeprefix("0")
    return "> .999" if value > 0.999 else f"{value:.3f}".removeprefix("0")
