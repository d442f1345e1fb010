"""Lakshmi and Sajesh (2023): the Sn-covariance estimator against MM, S, LTS and LMS.

X is n x p standard normal and every coefficient is 0. The MSE is summed over the coefficients.
An outlier has predictors N(lambda sqrt(chi2(0.99, p)), 1) and y N(k sqrt(chi2(0.99, 1)), 1).
Tables 3 to 9, 11 and 12 give the maximum over k, and table 10 over lambda too.

Reconstructed: n in tables 10 to 12, and the transformations of the equivariance experiment.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

import robreg_core as rr
from robreg_core import simulate as sim

from .settings import Settings, Task, verdict

FILE, TABLE = "lakshmi2023.csv", "table"
METHODS = {name: name for name in ("ols", "sn_cov", "mm", "s", "lms")} | {
    "lts": rr.LTS(reweight=True)
}
RUNS, LEAST_RUNS = 1000, 10
UNSTATED_N = 100
DISTANCES = (0.5, 1, 1.5, 2, 3, 5, 7, 8, 10)


def reproduce(printed: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    printed = printed[printed["estimator"].isin(settings.methods)]
    printed = printed.rename(columns={"lambda": "lam"}).fillna({"n": UNSTATED_N})
    tasks = {}
    for cell in printed.itertuples():
        stream = f"lakshmi {cell.table} {cell.n} {cell.p} {cell.contamination}"
        tasks[cell.Index] = Task(designs_of(cell), procedure_of(cell), stream)
    grids = settings.run_tasks(tasks, RUNS, LEAST_RUNS)

    found = {}
    for index, grid in grids.items():
        cell, study = printed.loc[index], max(grid.studies, key=lambda s: s.mean_estimate[0])
        ours, se = study.mean_estimate[0], study.mean_estimate_se[0]
        if cell.measure == "efficiency":
            ours, se = efficiency(study, tasks[index], settings)
        found[index] = {
            "ours": ours,
            "se": se,
            "ours_max_mse": max(s.mean_estimate[-1] for s in grid.studies),
            "conditions": len(grid.studies),
            "runs": study.n_replications,
            "failed": sum(s.n_failed for s in grid.studies),
            "verdict": verdict(cell.suspect, ours - cell.printed, allowance(cell), se),
        }
    result = printed.join(pd.DataFrame.from_dict(found, orient="index"))
    return result.rename(columns={"lam": "lambda"})


def designs_of(cell: Any) -> dict[str, sim.Design]:
    n, coef = int(cell.n), (0,) * (cell.p + 1)
    if cell.scenario != "contaminated":
        error = sim.T(3) if cell.scenario == "t3" else sim.Normal()
        return {"clean": sim.Design(n, coef, error=error)}
    designs = {}
    for lam in DISTANCES:
        if pd.isna(cell.lam) or lam == cell.lam:
            for k in DISTANCES:
                outliers = sim.Contamination(
                    cell.contamination,
                    x=sim.Normal(round(lam * np.sqrt(chdtri(cell.p, 0.01)), 6)),
                    y=sim.Normal(round(k * np.sqrt(chdtri(1, 0.01)), 6)),
                )
                designs[f"lambda={lam} k={k}"] = sim.Design(n, coef, contamination=outliers)
    return designs


def procedure_of(cell: Any) -> Any:
    procedure = {
        "x_equivariance_mse": x_discrepancy,
        "y_equivariance_mse": y_discrepancy,
        "max_squared_sum_of_errors": squared_sum_of_errors,
    }.get(cell.measure, summed_squared_error)
    return partial(procedure, estimator=METHODS[cell.estimator])


def summed_squared_error(x: np.ndarray, y: np.ndarray, estimator: Any) -> float:
    return float(np.sum(rr.fit(x, y, estimator=estimator).coef ** 2))


def squared_sum_of_errors(x: np.ndarray, y: np.ndarray, estimator: Any) -> list[float]:
    """What the OLS column of tables 3 to 9 turns out to hold, and then the stated measure."""
    coef = rr.fit(x, y, estimator=estimator).coef
    return [coef.sum() ** 2, np.sum(coef**2)]


def x_discrepancy(x: np.ndarray, y: np.ndarray, estimator: Any, rng: np.random.Generator) -> float:
    """How far the fit to X A, mapped back, is from the fit to X, for a random matrix A."""
    p = x.shape[1]
    mixing = np.linalg.qr(rng.standard_normal((p, p)))[0] * rng.uniform(size=p)
    plain, mixed = (rr.fit(z, y, estimator=estimator).coef for z in (x, x @ mixing))
    return float(np.sum((np.append(mixed[0], mixing @ mixed[1:]) - plain) ** 2))


def y_discrepancy(x: np.ndarray, y: np.ndarray, estimator: Any, rng: np.random.Generator) -> float:
    """How far the fit to c y + X g + v is from c b + (v, g), for standard normal c, g and v."""
    scale, shift = rng.standard_normal(), rng.standard_normal(x.shape[1] + 1)
    moved_y = scale * y + shift[0] + x @ shift[1:]
    plain, moved = (rr.fit(x, z, estimator=estimator).coef for z in (y, moved_y))
    return float(np.sum((moved - scale * plain - shift) ** 2))


def efficiency(study: sim.Study, task: Task, settings: Settings) -> tuple[float, float]:
    """MSE(OLS) / MSE on the same data sets, with its standard error by the delta method."""
    procedure = partial(summed_squared_error, estimator="ols")
    ols = settings.grid(task.designs, procedure, study.n_replications, task.stream).studies[0]
    theirs, ours = (s.outcomes["estimate"][:, 0] / s.mean_estimate[0] for s in (ols, study))
    ratio = ols.mean_estimate[0] / study.mean_estimate[0]
    return ratio, ratio * np.nanstd(theirs - ours, ddof=1) / np.sqrt(len(ours))


def allowance(cell: pd.Series) -> float:
    if cell.measure == "efficiency":
        return 0.08
    shares = {"mse": 0.30, "max_mse": 0.25, "max_squared_sum_of_errors": 0.12}
    return shares.get(cell.measure, 0.0) * cell.printed
