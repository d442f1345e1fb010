"""The saved rates of the regression level studies, and their tables in the manual."""

import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from robreg_core import simulate as sim

RESULTS = Path(__file__).parent / "results" / "regression_levels.csv"
PAGE = Path(__file__).parent.parent / "docs" / "regression-levels.md"
KEY = ["study", "condition", "column", "measure"]
ALPHA = 0.05
REQUIRED, AIM = (0.025, 0.075), (0.04, 0.06)

Outcome = dict[str, Any]


def events(**happened: Any) -> Outcome:
    return {"labels": list(happened), "estimate": [float(np.any(e)) for e in happened.values()]}


def measure(
    study: str,
    condition: str,
    column: str,
    trial: Callable[[np.random.Generator], Outcome],
    runs: int,
    workers: int | None,
) -> None:
    seed = zlib.crc32(f"{column} {condition}".encode())
    result = sim.run(lambda rng: (), trial, n_replications=runs, rng=seed, workers=workers)
    save(study, condition, column, result)


def save(study: str, condition: str, column: str, result: sim.Study) -> None:
    """Put one cell's rates in the place of its old ones, and write the page again.

    A rate may be labelled by its column and then its measure.
    """
    rates = dict(zip(result.labels, result.mean_estimate.round(4).tolist(), strict=True))
    print(study, condition, column, rates, f"{result.cpu_seconds:.0f} s", flush=True)
    runs = result.n_replications - result.n_failed
    records = []
    for label, rate in rates.items():
        own, _, name = label.rpartition(" ")
        records.append((study, condition, column or own, name, rate, runs))
    rows = pd.DataFrame(records, columns=[*KEY, "rate", "runs"])
    if RESULTS.exists():
        rows = pd.concat([pd.read_csv(RESULTS), rows]).drop_duplicates(KEY, keep="last")
    rows.to_csv(RESULTS, index=False)
    write_page(rows)


def markdown_table(results: pd.DataFrame, study: str, measures: list[str]) -> str:
    """A row per condition and a column per estimator or call, with the measures side by side."""
    rows = results[results.study == study]
    rates = rows.set_index(["condition", "column", "measure"]).rate.to_dict()
    names = rows.column.unique()
    lines = [["", *(f"`{name}`" for name in names)], ["---"] * (len(names) + 1)]
    for condition in rows.condition.unique():
        cells = [
            " / ".join(
                f"{rates[condition, name, m]:.{3 if 'level' in m else 2}f}".removeprefix("0")
                if (condition, name, m) in rates
                else "-"
                for m in measures
            )
            for name in names
        ]
        lines.append([condition, *cells])
    return _markdown(lines)


def summary_table(results: pd.DataFrame, by: str, studies: list[str]) -> str:
    """For each condition or column, how its cells stand to what is asked of a default."""
    rows = results[results.study.isin(studies)]
    cells = rows.pivot(index=[*KEY[:3], "runs"], columns="measure", values="rate").reset_index()
    has_power = "power" in cells
    header = ["", "cells", "levels", "within .025 to .075", "within .04 to .06"]
    lines = [header + ["power, as a share of HC3's"] * has_power]
    lines.append(["---"] * len(lines[0]))
    for name in rows[by].unique():
        own = cells[cells[by] == name]
        line = [name if "`" in name else f"`{name}`", str(len(own)), _range(own.level, 3)]
        line += [str(own.level.between(*ends).sum()) for ends in (REQUIRED, AIM)]
        lines.append([*line, _range(own.power / own.rival_power, 2)] if has_power else line)
    return _markdown(lines)


def _range(values: pd.Series, digits: int) -> str:
    ends = (f"{end:.{digits}f}".removeprefix("0") for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))


def _markdown(lines: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def write_page(results: pd.DataFrame) -> None:
    """Fill the table under each mark: `table: STUDY MEASURE ...` or `summary: BY STUDY ...`."""

    def filled(mark: re.Match[str]) -> str:
        first, *others = mark[3].split()
        if not results.study.isin([first, *others]).any():
            return mark[0]
        table = markdown_table if mark[2] == "table" else summary_table
        return f"{mark[1]}\n\n{table(results, first, others)}"

    pattern = r"(<!-- (table|summary): (.+) -->)\n(?:\n(?:\|.*\n)+)?"
    PAGE.write_text(re.sub(pattern, filled, PAGE.read_text(encoding="utf-8")), encoding="utf-8")
