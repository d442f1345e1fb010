"""The data that are timed."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SCENARIOS = ("normal", "three predictors", "Likert ties", "20% outliers", "sorted")


def regression(n: int, scenario: str = "normal", seed: int = 0) -> tuple[Floats, Floats]:
    rng = np.random.default_rng([seed, n])
    x = rng.normal(size=(n, {"three predictors": 3, "ten predictors": 10}.get(scenario, 1)))
    if scenario == "sorted":
        x.sort(axis=0)
    y = x.sum(axis=1) + rng.normal(size=n)
    if scenario == "Likert ties":
        x, y = np.clip(np.round(x + 3), 1, 5), np.clip(np.round(y + 4), 1, 7)
    if scenario == "20% outliers":
        x[: n // 5] += 4
        y[: n // 5] -= 10
    if scenario == "ten predictors":
        y[: n // 10] += 20
    return x, y


def two_groups(n: int, scenario: str = "normal") -> tuple[Floats, Floats, NDArray[np.int64]]:
    (x1, y1), (x2, y2) = regression(n, scenario, 0), regression(n, scenario, 1)
    return np.vstack([x1, x2]), np.concatenate([y1, y2]), np.repeat([0, 1], n)
