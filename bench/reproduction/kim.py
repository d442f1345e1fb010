"""Kim and Li (2023): 17 ways to test one slope, under normal, non-normal and unequal errors.

The design is reconstructed from the summaries in the paper's text, which are all we compare with:
y = b1 x1 + b2 x2 + error, with standard normal predictors; n is 40, 60, 100 or 200; b1 and b2 are
0, 0.36 or 0.51. Every method is regression equivariant, so the coefficients only move its
interval, and one study at b = 0 gives all nine of their combinations.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import robreg_core as rr
from robreg_core import simulate as sim

from .settings import Settings, Task, verdict

FILE, TABLE = "kim2023.csv", "error_family"
REWEIGHTED_LTS = rr.LTS(reweight=True)
METHODS = {
    "OLS": ("ols", "asymptotic"),
    "HC3": ("ols", "hc3"),
    "HC4": ("ols", "hc4"),
    "W-B": ("ols", "wild"),
    "lsfitci": ("ols", "bootstrap"),  # described as a residual bootstrap, but the figures fit pairs
    "M": ("huber", "asymptotic"),
    "MM": ("mm", "asymptotic"),
    "LTS": (REWEIGHTED_LTS, "asymptotic"),
    "LMS-B": ("lms", "bootstrap"),
    "LTS-B": (REWEIGHTED_LTS, "bootstrap"),
    "MM-B": ("mm", "bootstrap"),
    "GM": ("gm_schweppe", "bootstrap"),
    "S1S": ("s1s", "bootstrap"),
    "S": ("s_nelder_mead", "bootstrap"),
    "E": ("skipped", "bootstrap"),
    "ROB": ("biweight_midcov", "bootstrap"),
    "QUA": ("quantile", "bootstrap"),
}
SIZES, EFFECTS = (40, 60, 100, 200), (0.36, 0.51)
RUNS, LEAST_RUNS, RESAMPLES = 1000, 2, 599


def first_predictor_squared(x: np.ndarray) -> np.ndarray:
    return x[:, 0] ** 2


NON_NORMAL = (sim.ContaminatedNormal(0.1, 10), sim.GH(0, 0.5), sim.GH(0.5, 0), sim.GH(0.5, 0.5))
FAMILIES: dict[str, list[dict[str, Any]]] = {
    "normal": [{}],
    "non_normal": [{"error": error} for error in NON_NORMAL],
    "heteroscedastic": [{"heteroscedastic": first_predictor_squared}],
}


def interval(x: np.ndarray, y: np.ndarray, estimator: Any, method: str) -> dict[str, float]:
    """One method's interval for b1."""
    options = {"n_resamples": RESAMPLES} if method in ("bootstrap", "wild") else {}
    result = rr.fit(x, y, estimator=estimator).infer(method=method, **options)
    return {"ci_low": result.ci_low[1], "ci_high": result.ci_high[1]}


def reproduce(printed: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    tasks = {}
    for family in printed[TABLE].unique():
        for name in settings.methods:
            procedure = partial(interval, estimator=METHODS[name][0], method=METHODS[name][1])
            for j, fields in enumerate(FAMILIES[family]):
                for n in SIZES:
                    design = {"design": sim.Design(n, (0, 0, 0), **fields)}
                    stream = f"kim {family} {j} {n}"
                    tasks[family, name, j, n] = Task(design, procedure, stream)
    grids = settings.run_tasks(tasks, RUNS, LEAST_RUNS)

    def pooled(family: str, methods: str, measure: str) -> dict[str, Any]:
        """The mean over the conditions and methods, and its standard error."""
        names = methods.split("+")
        studies = [g.studies[0] for key, g in grids.items() if key[0] == family and key[1] in names]
        values = [per_run(study, measure) for study in studies]
        means = np.array([each.mean() for each in values])
        variances = np.array([each.var(ddof=1) if len(each) > 1 else np.nan for each in values])
        if measure != "ci_width":
            # A handful of runs often agree by chance, so take the binomial bound there.
            few = np.array([len(each) < 30 for each in values])
            runs = sum(map(len, values))
            rate = (means.mean() * runs + 2) / (runs + 4)
            variances[few] = rate * (1 - rate)
        se = np.sqrt(np.sum(variances / [len(each) for each in values])) / len(values)
        return {
            "ours": means.mean(),
            "se": se * np.sqrt(len(names)),  # a bound: the methods see the same data
            "runs": sum(study.n_replications for study in studies),
            "fewest_runs": min(study.n_replications for study in studies),
            "failed": sum(study.n_failed for study in studies),
        }

    rows = []
    for cell in printed.itertuples():
        if set(cell.method.split("+")) <= set(settings.methods):
            found = pooled(cell.error_family, cell.method, cell.measure)
            judged = verdict(cell.suspect, found["ours"] - cell.mean, allowance(cell), found["se"])
            keys = {TABLE: cell.error_family, "method": cell.method, "measure": cell.measure}
            rows.append(keys | {"printed": cell.mean, "suspect": cell.suspect, **found})
            rows[-1]["verdict"] = judged
    compared = {(row[TABLE], row["method"], row["measure"]) for row in rows}
    for family in printed[TABLE].unique():
        for name in settings.methods:
            for measure in ("type1", "power", "ci_width"):
                if (family, name, measure) not in compared:
                    keys = {TABLE: family, "method": name, "measure": measure, "suspect": None}
                    rows.append(keys | pooled(family, name, measure) | {"verdict": "not printed"})
    return pd.DataFrame(rows)


def per_run(study: sim.Study, measure: str) -> np.ndarray:
    low, high = study.outcomes["ci_low"][:, 0], study.outcomes["ci_high"][:, 0]
    low, high = low[~np.isnan(low)], high[~np.isnan(low)]
    if measure == "ci_width":
        return high - low
    slopes = EFFECTS if measure == "power" else (0.0,)
    rejected = np.mean([(low + b1 > 0) | (high + b1 < 0) for b1 in slopes], axis=0)
    return 1 - rejected if measure == "coverage" else rejected


def allowance(cell: Any) -> float:
    if cell.measure == "ci_width":
        return cell.mean * (0.10 if cell.error_family == "non_normal" else 0.03)
    return 0.015 if min(cell.mean, 1 - cell.mean) <= 0.1 else 0.03
