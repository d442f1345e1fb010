"""Measure what each estimator resists, its efficiency and its cost, for docs/estimators.md."""

import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from timing.data import Floats, regression

import robreg_core as rr

N, RUNS = 50, 4000
Spoil = Callable[[Floats, Floats, np.random.Generator], tuple[Floats, Floats]]


def with_outliers(x: Floats, e: Floats, _: object, shift: float) -> tuple[Floats, Floats]:
    """The first tenth of the rows lie 20 below the line, and `shift` further along it."""
    bad = np.arange(N) < N // 10
    return x + shift * bad, e - 20 * bad


CONDITIONS: dict[str, Spoil] = {
    "normal": lambda x, e, _: (x, e),
    "heavy tails": lambda x, _, rng: (x, rng.standard_t(3, N)),
    "unequal variances": lambda x, e, _: (x, (abs(x) + 1) * e),
    "outliers in y": partial(with_outliers, shift=0),
    "leverage points": partial(with_outliers, shift=10),
}


def slope_mse(estimator: rr.Estimator | str, spoil: Spoil) -> float:
    rng = np.random.default_rng(1)
    errors = []
    for _ in range(RUNS):
        x, e = spoil(rng.normal(size=N), rng.normal(size=N), rng)
        errors.append(rr.fit(x, x + e, estimator=estimator).coef[1] - 1)
    return float(np.mean(np.square(errors)))


def bootstrap_seconds(estimator: rr.Estimator | str) -> float:
    fit = rr.fit(*regression(N), estimator=estimator)
    start = time.process_time()
    fit.infer(method="bootstrap", workers=1, rng=1)
    return time.process_time() - start


def main() -> None:
    warnings.simplefilter("ignore", rr.RobregWarning)
    estimators: dict[str, rr.Estimator | str] = {f"`{name}`": name for name in rr.estimator_names()}
    del estimators["`passing_bablok`"]  # Its slope is that of a model with errors in x.
    estimators["`LTS(reweight=True)`"] = rr.LTS(reweight=True)
    baseline = slope_mse("ols", CONDITIONS["normal"])
    seconds = {e: min(bootstrap_seconds(e) for _ in range(3)) for e in estimators.values()}
    print("| estimator | efficiency |", " | ".join(CONDITIONS), "| cost |")
    print("|---|" + "--:|" * (len(CONDITIONS) + 2))
    for label, estimator in estimators.items():
        errors = [slope_mse(estimator, spoil) for spoil in CONDITIONS.values()]
        cost = seconds[estimator] / seconds["theil_sen"]
        cells = [f"{baseline / errors[0]:.2f}", *(f"{np.sqrt(mse):.2f}" for mse in errors)]
        print(f"| {label} |", " | ".join(cells), f"| {float(f'{cost:.2g}'):g} |")


if __name__ == "__main__":
    main()
