"""Ma (2016): efficiency, and tests of two slopes and of two lines at design points.

x and the error e are g-and-h, and u is e or (|x| + 1) e. Group 1 is y = x + u. Group 2 is the same
for `type1`, u for `power`, and 1 + x + u for `all_points_power`.

Where the text and the tables disagree, we follow the tables: efficiencies are ratios of standard
errors, LTS is reweighted, Theil-Sen has the separate intercept, and the adjustment is Hochberg's.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

import robreg_core as rr
from robreg_core import simulate as sim

from .settings import Settings, cpu_seconds, verdict

FILE, TABLE = "ma2016.csv", "table"
METHODS = {
    "ols": "ols",
    "rank": "rank",
    "theil_sen": rr.TheilSen(intercept="separate"),
    "theil_sen_hd": rr.TheilSenHD(intercept="separate"),
    "mm": "mm",
    "lts": rr.LTS(reweight=True),
    "running_interval": None,
}
SLOW = ("mm", "lts")
SECOND_LINE = {"type1": (0, 1), "power": (0, 0), "all_points_power": (1, 1)}
CONDITION = ["study", "n1", "n2", "x_g", "x_h", "e_g", "e_h", "heteroscedastic"]
RATE_RUNS, EFFICIENCY_RUNS = 2000, 5000


def reproduce(printed: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    printed = printed[printed["estimator"].isin(settings.methods)]
    found: dict[int, dict[str, Any]] = {}
    for _, cells in printed.groupby(CONDITION, sort=False, dropna=False):
        if cells["study"].iloc[0] == "efficiency":
            found |= efficiencies(cells, settings)
            continue
        slow = cells["estimator"].isin(SLOW)
        for _, part in cells[~slow].groupby("measure"):
            found |= rates(part, settings)
        if slow.any():
            found |= slow_rates(cells[slow], settings)
    result = printed.join(pd.DataFrame.from_dict(found, orient="index"))
    result["verdict"] = [
        verdict(cell.suspect, cell.ours - cell.printed, cell.tolerance)
        for cell in result.itertuples()
    ]
    return result


def design_of(cell: pd.Series, measure: str | None) -> sim.Design:
    return sim.Design(
        n=(int(cell.n1), int(cell.n2)) if measure else int(cell.n1),
        coef=((0, 1), SECOND_LINE[measure]) if measure else (0, 1),
        x=sim.GH(cell.x_g, cell.x_h),
        error=sim.GH(cell.e_g, cell.e_h),
        heteroscedastic=bool(cell.heteroscedastic),
    )


def procedure_of(study: str, name: str) -> partial[Any]:
    if name == "running_interval":
        return partial(rr.ancova, at="wilcox", local_line=False, adjust="hochberg")
    options = {"estimator": METHODS[name], "method": "bootstrap"}
    if study == "slopes":
        return partial(rr.compare_slopes, n_resamples=599, **options)
    return partial(rr.compare_lines, at="wilcox", n_resamples=100, adjust="hochberg", **options)


def simulate(
    cell: pd.Series, measure: str | None, procedures: dict[str, Any], runs: int, settings: Settings
) -> sim.Grid:
    stream = f"ma {measure} {[float(cell[name]) for name in CONDITION[1:]]} {cell.study}"
    grid = settings.grid(design_of(cell, measure), procedures, runs, stream)
    settings.cpu_seconds += cpu_seconds(grid)
    return grid


def efficiencies(cells: pd.DataFrame, settings: Settings) -> dict[int, dict[str, Any]]:
    names = dict.fromkeys(["ols", *cells["estimator"]])
    fits = {name: partial(rr.fit, estimator=METHODS[name]) for name in names}
    grid = simulate(cells.iloc[0], None, fits, settings.runs or EFFICIENCY_RUNS, settings)
    found = {}
    for cell in cells.itertuples():
        study = grid.study(procedure=cell.estimator)
        ratio, se = study.relative_efficiency(grid.study(procedure="ols"))
        root = np.sqrt(ratio[1])
        tolerance = cell.printed * (0.12 if cell.e_h else 0.04)
        found[cell.Index] = entry(root, se[1] / (2 * root), tolerance, study)
    return found


def rates(cells: pd.DataFrame, settings: Settings) -> dict[int, dict[str, Any]]:
    first = cells.iloc[0]
    procedures = {name: procedure_of(first.study, name) for name in cells["estimator"]}
    grid = simulate(first, first.measure, procedures, settings.runs or RATE_RUNS, settings)
    found = {}
    for cell in cells.itertuples():
        study = grid.study(procedure=cell.estimator)
        if cell.study == "slopes":
            rate = study.rejection_rate[1]
        elif cell.measure == "all_points_power":
            rate = study.all_rejection_rate
        else:
            rate = study.any_rejection_rate
        found[cell.Index] = rate_entry(rate, cell.printed, study)
    return found


def slow_rates(cells: pd.DataFrame, settings: Settings) -> dict[int, dict[str, Any]]:
    first = cells.iloc[0]
    procedures = {
        name: partial(every_measure, test=procedure_of(first.study, name))
        for name in cells["estimator"]
    }
    runs = settings.slow_runs or settings.runs or RATE_RUNS
    grid = simulate(first, "type1", procedures, runs, settings)
    found = {}
    for cell in cells.itertuples():
        study = grid.study(procedure=cell.estimator)
        rate = study.mean_estimate[study.labels.index(cell.measure)]
        found[cell.Index] = rate_entry(rate, cell.printed, study)
    return found


def every_measure(x: np.ndarray, y: np.ndarray, group: np.ndarray, test: Any) -> dict[str, Any]:
    """Whether `test` rejects under each second line, from data in which the lines are equal.

    MM and LTS are regression equivariant: another line for group 2 moves the estimate and every
    replicate by the same known amount. One bootstrap therefore serves all the measures.
    """
    result = test(x, y, group=group)
    if result.at is None:
        low, high = result.ci_low[1], result.ci_high[1]
        rejected = {"type1": not low <= 0 <= high, "power": not low <= -1 <= high}
    else:
        pvalues = {
            measure: 2 * ndtr(-np.abs(result.estimate + shift) / result.se)
            for measure, shift in {"type1": 0, "power": result.at, "all_points_power": -1}.items()
        }
        rejected = {measure: hochberg_rejects_any(p) for measure, p in pvalues.items()}
        rejected["all_points_power"] = pvalues["all_points_power"].max() <= 0.05
    return {"labels": list(rejected), "estimate": list(rejected.values())}


def hochberg_rejects_any(pvalues: np.ndarray) -> bool:
    return bool((np.sort(pvalues) * np.arange(len(pvalues), 0, -1) <= 0.05).any())


def rate_entry(rate: float, printed: float, study: sim.Study) -> dict[str, Any]:
    runs, p = study.n_replications - study.n_failed, max(printed, 0.005)
    tolerance = 3.5 * np.sqrt(p * (1 - p) * (1 / RATE_RUNS + 1 / runs)) + 0.005
    return entry(rate, np.sqrt(rate * (1 - rate) / runs), tolerance, study)


def entry(ours: float, se: float, tolerance: float, study: sim.Study) -> dict[str, Any]:
    counts = {"runs": study.n_replications, "failed": study.n_failed}
    return {"ours": ours, "se": se, "tolerance": tolerance, **counts}
