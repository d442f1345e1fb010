"""The saved rates of the regression level studies."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from robreg_core import simulate as sim

RESULTS = Path(__file__).parent / "results" / "regression_levels.csv"
KEY = ["study", "condition", "column", "measure"]
ALPHA = 0.05

Outcome = dict[str, Any]


def events(**happened: Any) -> Outcome:
    return {"labels": list(happened), "estimate": [float(np.any(e)) for e in happened.values()]}


def pvalues(**found: Any) -> Outcome:
    """Of several rows the least. A row without a test rejects nothing."""
    return {"labels": list(found), "pvalue": [np.nanmin(np.append(p, 1)) for p in found.values()]}


def _rates(result: sim.Study) -> dict[str, float]:
    """A rival's power is also found at the cutoff that makes its level `ALPHA`."""
    if result.rejection_rate is None:
        return dict(zip(result.labels, result.mean_estimate, strict=True))
    rates = dict(zip(result.labels, result.rejection_rate, strict=True))
    runs = dict(zip(result.labels, result.outcomes["pvalue"].T, strict=True))
    for label in result.labels:
        if label.endswith("rival_power"):
            cutoff = np.nanquantile(runs[label.replace("power", "level")], ALPHA)
            rates[f"{label}_at_level"] = np.mean(runs[label] <= cutoff)
    return rates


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
    """Put one cell's rates in the place of its old ones.

    A rate may be labelled by its column and then its measure.
    """
    rates = {label: round(float(rate), 4) for label, rate in _rates(result).items()}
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
