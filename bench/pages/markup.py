"""Reading results, and setting them as tables and as rows of dots."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "bench" / "results"


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS / f"{name}.csv")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (" | ".join(map(str, cells)) for cells in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {line} |" for line in lines)


def quantity(value: float, unit: str = "", digits: int = 2) -> str:
    if math.isnan(value):
        return ""
    if unit == "s" and value < 1:
        value, unit = (value * 1e6, "µs") if value < 1e-3 else (value * 1e3, "ms")
    return f"{float(f'{value:.{digits}g}'):,g} {unit}".strip()


def rate(value: float, digits: int = 3) -> str:
    return f"{value:.{digits}f}".removeprefix("0")


def span(values: pd.Series, digits: int = 3) -> str:
    """From the least to the greatest, of those that are not missing."""
    ends = values.agg(["min", "max"]).dropna()
    return " to ".join(dict.fromkeys(rate(end, digits) for end in ends))


def dot_rows(rows: Mapping[str, Iterable[float]], label: str) -> "Axes":
    """A row of dots for each name, spread a little in height so that close ones show."""
    from matplotlib.figure import Figure

    ax = Figure(figsize=(7.5, 0.3 * len(rows) + 0.8), layout="constrained").subplots()
    for place, values in enumerate(map(sorted, rows.values())):
        heights = place + np.resize([0, 0.12, -0.12, 0.24, -0.24], len(values))
        ax.plot(values, heights, "o", color="#1f5f99", markersize=4, alpha=0.7, mew=0)
    ax.set_yticks(range(len(rows)), rows)
    ax.set(xlabel=label, ylim=(len(rows) - 0.4, -0.6), axisbelow=True)
    ax.grid(axis="y", color="0.9")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
