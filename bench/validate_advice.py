"""Check `advise` against designs whose true levels and powers are known by simulation.

For each design it draws data sets of two groups of 50, asks for advice on each, and compares the
estimated levels with those of a long study of the design itself. Classical least squares is cheap,
so its flag is also counted on many more data sets. docs/advice.md has the findings.

    python bench/validate_advice.py --save
"""

import argparse
import time
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import robreg_core as rr
from robreg_core import simulate as sim
from robreg_core.simulate._advice import CANDIDATES, CLASSICAL, classical_slopes_test


def rating(y: np.ndarray) -> np.ndarray:
    return np.clip(np.round(y + 3), 1, 5)


# Each with the difference in slopes at which power is measured. Both groups share one line.
BASE = sim.Design((50, 50), (0, 0.5))
EQUAL_VARIANCES = {
    "normal": (BASE, 0.5),
    "skewed, heavy tails": (BASE.replace(x=sim.GH(0.2, 0.2), error=sim.GH(0.2, 0.2)), 0.4),
    "contaminated normal": (BASE.replace(error=sim.ContaminatedNormal(0.1, 10)), 0.7),
    "five-point ratings": (BASE.replace(response=rating), 0.6),
    "t with 3 df, skewed x": (BASE.replace(x=sim.GH(0.5, 0), error=sim.T(3)), 0.6),
}
UNEQUAL_VARIANCES = {
    "sd |x| + 1": (BASE.replace(heteroscedastic=True), 1.2),
    "sd |x| + 1, skewed, heavy tails": (
        BASE.replace(x=sim.GH(0.2, 0.2), error=sim.GH(0.2, 0.2), heteroscedastic=True),
        1.4,
    ),
    "sd exp(x / 2)": (BASE.replace(heteroscedastic=lambda x: np.exp(x / 2)), 0.7),
    "sd 1 and 3, x sd 2 and 1": (
        BASE.replace(scale=(1, 3), x=(sim.Normal(0, 2), sim.Normal())),
        1.1,
    ),
    "sd x^2": (BASE.replace(heteroscedastic=lambda x: x**2), 0.8),
}
DESIGNS = EQUAL_VARIANCES | UNEQUAL_VARIANCES

RESAMPLES = 399  # as in advise
DEFAULT = "default"
METHODS = tuple(estimator or DEFAULT for estimator in CANDIDATES)


def estimator_of(method: str) -> str | None:
    return None if method == DEFAULT else method


def advised_rates(
    x: np.ndarray, y: np.ndarray, group: np.ndarray, methods: tuple[str, ...], difference: float
) -> np.ndarray:
    """Each method's estimated level and power, and whether it was flagged or recommended."""
    estimators = [estimator_of(method) for method in methods]
    advice = rr.advise(x, y, group=group, estimators=estimators, difference=difference)
    names = [advice.default if method == DEFAULT else method for method in methods]
    rows = [advice.methods.index(name) for name in (*names, CLASSICAL)]
    recommended = advice.to_dict()["recommended"][rows]
    if DEFAULT in methods and advice.default in methods:  # it is then counted under its own name
        recommended[methods.index(DEFAULT)] = False
    rates = (advice.level[rows], advice.power[rows], ~advice.holds_level[rows], recommended)
    return np.concatenate(rates)


def true_rate(design: sim.Design, method: str, runs: int, seed: int, folder: Path | None) -> float:
    procedure = partial(rr.compare_slopes, estimator=estimator_of(method), n_resamples=RESAMPLES)
    if method == CLASSICAL:
        procedure = partial(classical_slopes_test)
    grid = sim.grid({"": design}, procedure, n_replications=runs, rng=seed, checkpoint=folder)
    return float(grid.studies[0].rejection_rate[-1])


def observed_difference(design: sim.Design) -> float:
    """Of the slopes on the outcome's own scale, which `advise` takes. Ratings flatten them."""
    sample = design.replace(n=(100_000, 100_000)).sample(rng=1)
    first, second = (sample.group == label for label in np.unique(sample.group))
    slopes = [rr.fit(sample.x[rows], sample.y[rows]).coef[1] for rows in (first, second)]
    return float(slopes[0] - slopes[1])


def validate(name: str, arguments: argparse.Namespace) -> pd.DataFrame:
    design, difference = DESIGNS[name]
    seed = zlib.crc32(name.encode())
    folder = arguments.checkpoints and arguments.checkpoints / f"{seed:08x}"
    tilted = design.replace(coef=((0, 0.5 + difference / 2), (0, 0.5 - difference / 2)))
    if design.response is not None:
        difference = observed_difference(tilted)

    def advised(methods: tuple[str, ...], data_sets: int) -> list[np.ndarray]:
        procedure = partial(advised_rates, difference=difference, methods=methods)
        grid = sim.grid(
            {"": design}, procedure, n_replications=data_sets, rng=seed, checkpoint=folder
        )
        return np.split(grid.studies[0].outcomes["estimate"], 4, axis=1)

    of_all = advised(tuple(arguments.methods), arguments.data_sets)
    of_classical = advised((), arguments.classical_data_sets)
    rows = []
    for j, method in enumerate((*arguments.methods, CLASSICAL)):
        level, power, flagged, recommended = (rates[:, j] for rates in of_all)
        if method == CLASSICAL:
            level, power, flagged, _ = (rates[:, 0] for rates in of_classical)
        runs = arguments.runs
        true_level = true_rate(design, method, runs, seed + 1, folder)
        rows.append(
            {
                "design": name,
                "method": method,
                "true_level": true_level,
                "mean_level": level.mean(),
                "mean_abs_error": np.abs(level - true_level).mean(),
                "true_power": true_rate(tilted, method, runs // 4, seed + 1, folder),
                "mean_power": power.mean(),
                "flagged": flagged.mean(),
                "recommended": recommended.mean(),
                "data_sets": len(level),
                "true_level_runs": runs,
            }
        )
    return pd.DataFrame(rows)


def summarize(table: pd.DataFrame) -> dict[str, float]:
    classical = table[table["method"] == CLASSICAL].set_index("design")["flagged"]
    chosen = table["recommended"] / table["recommended"].sum()
    return {
        "mean absolute error of a level": table["mean_abs_error"].mean(),
        "largest bias of a level": (table["mean_level"] - table["true_level"]).abs().max(),
        "mean absolute bias of a power": (table["mean_power"] - table["true_power"]).abs().mean(),
        "classical OLS flagged, unequal variances": classical[list(UNEQUAL_VARIANCES)].mean(),
        "classical OLS flagged, equal variances": classical[list(EQUAL_VARIANCES)].mean(),
        "true level of the recommended method": chosen @ table["true_level"],
    }


def time_default_calls() -> None:
    for name in ("normal", "five-point ratings"):
        sample, began = DESIGNS[name][0].sample(rng=1), time.perf_counter()
        rr.advise(sample.x, sample.y, group=sample.group, rng=1)
        print(f"{name}: {time.perf_counter() - began:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--data-sets", type=int, default=10, help="for each design")
    parser.add_argument("--classical-data-sets", type=int, default=100, help="likewise")
    parser.add_argument("--runs", type=int, default=4000, help="for a true level")
    parser.add_argument("--checkpoints", type=Path, help="a folder, to stop and resume")
    parser.add_argument("--save", action="store_true", help="write bench/results/advice.csv")
    parser.add_argument("--time", action="store_true", help="only time two default calls")
    arguments = parser.parse_args()
    if arguments.time:
        return time_default_calls()

    table = pd.concat([validate(name, arguments) for name in DESIGNS])
    print(table.to_string(index=False, float_format="{:.3f}".format))
    for label, value in summarize(table).items():
        print(f"{label}: {value:.3f}")
    if arguments.save:
        table.to_csv(Path(__file__).parent / "results/advice.csv", index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
