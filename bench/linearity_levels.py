"""Measure the level and power of `linearity_test` at its defaults.

    python bench/linearity_levels.py [STUDY ...] [--runs N] [--workers N]

What is measured (by default all) replaces its part of results/regression_levels.csv.
Then write_pages.py brings docs/levels.md up to date.
"""

import argparse
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from level_tables import ALPHA, Outcome, events, save

import robreg_core as rr
from robreg_core import simulate as sim

RESAMPLES = 299

Generator = np.random.Generator

# Each has mean 0 and variance 1.
LAWS: dict[str, Callable[[Generator, int], np.ndarray]] = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.uniform(-np.sqrt(3), np.sqrt(3), n),
    "skewed": lambda rng, n: (rng.gamma(2, size=n) - 2) / np.sqrt(2),
    "lognormal": lambda rng, n: (rng.lognormal(size=n) - np.exp(0.5)) / np.sqrt(np.e**2 - np.e),
    "rated": lambda rng, n: rng.permutation(np.resize(np.arange(-3, 4) / 2, n)),
}
# From the mean, in error SDs, and the first predictor.
OUTCOMES: dict[str, Callable[[Generator, np.ndarray, np.ndarray], np.ndarray]] = {
    "normal": lambda rng, eta, x: rng.normal(eta),
    "skewed": lambda rng, eta, x: eta + rng.exponential(size=eta.size),
    "rising spread": lambda rng, eta, x: rng.normal(eta, np.exp(0.4 * x)),
    "fan": lambda rng, eta, x: eta + (x + 0.8) * (rng.exponential(size=eta.size) - 1),
    "skewed, rising spread": lambda rng, eta, x: (
        eta + np.exp(0.4 * x) * LAWS["skewed"](rng, x.size)
    ),
    "lognormal, rising spread": lambda rng, eta, x: (
        eta + np.exp(0.4 * x) * LAWS["lognormal"](rng, x.size)
    ),
    "outliers": lambda rng, eta, x: rng.normal(eta) + 15 * (rng.random(eta.size) < 0.08),
    "rating": lambda rng, eta, x: np.clip(np.round(rng.normal(3.8 + eta)), 1, 5),
    "count": lambda rng, eta, x: rng.poisson(1.4 * np.exp(0.8 * eta)),
    "floor": lambda rng, eta, x: np.maximum(rng.normal(1.2 * eta), 0),
    "yes/no": lambda rng, eta, x: rng.normal(1.3 * eta) > 0.4,
}


def rejects(x: np.ndarray, y: np.ndarray, **options: Any) -> bool:
    result = rr.linearity_test(x, y.astype(float), n_resamples=RESAMPLES, **options)
    return bool(result.pvalue[0] <= ALPHA)


class Rows(NamedTuple):
    """Independent rows. The null model's mean is flat, since a rating would bend a slope."""

    n: int
    k: int
    predictor: str
    outcome: str

    def __str__(self) -> str:
        return f"n {self.n}, k {self.k}, {self.predictor} x, {self.outcome}"

    def trial(self, rng: Generator) -> Outcome:
        first = LAWS[self.predictor](rng, self.n)
        x = np.c_[first, rng.normal(size=(self.n, self.k - 2))]
        bend = 3.9 * (first**2 - 1) / np.sqrt(2 * self.n)
        flat, bent = (OUTCOMES[self.outcome](rng, eta, first) for eta in (0 * bend, bend))
        return events(level=rejects(x, flat), power=rejects(x, bent))


class Clusters(NamedTuple):
    """`between` is the share of the predictor's variance that lies between the clusters."""

    count: int
    between: float
    slope_sd: float
    law: str
    outcome: str = "normal"

    def __str__(self) -> str:
        shape = f"between {self.between:g}, slope SD {self.slope_sd:g}"
        return f"{self.count} clusters, {shape}, {self.law} effects, {self.outcome}"

    def trial(self, rng: Generator) -> Outcome:
        sizes = np.ceil(rng.lognormal(1.8, 0.7, self.count)).astype(int)
        ids, draw = np.arange(self.count).repeat(sizes), LAWS[self.law]
        x = np.sqrt(self.between) * draw(rng, self.count)[ids]
        x += np.sqrt(1 - self.between) * draw(rng, ids.size)
        effects = draw(rng, self.count)[ids] + self.slope_sd * draw(rng, self.count)[ids] * x
        bend = (2 + 3 * self.between) * (x**2 - 1) / np.sqrt(self.count)
        flat, bent = (OUTCOMES[self.outcome](rng, eta, x) for eta in (effects, effects + bend))
        return events(level=rejects(x, flat, cluster=ids), power=rejects(x, bent, cluster=ids))


STUDIES: dict[str, list[Rows] | list[Clusters]] = {
    "linearity": [
        Rows(20, 2, "normal", "normal"),
        Rows(24, 2, "skewed", "rising spread"),
        Rows(100, 2, "lognormal", "fan"),
        Rows(70, 2, "rated", "normal"),
        Rows(80, 2, "normal", "skewed"),
        Rows(40, 2, "uniform", "outliers"),
        Rows(25, 2, "uniform", "rating"),
        Rows(140, 2, "rated", "count"),
        Rows(40, 2, "skewed", "floor"),
        Rows(90, 3, "normal", "yes/no"),
        Rows(35, 6, "uniform", "normal"),
        Rows(150, 4, "skewed", "skewed, rising spread"),
        Rows(700, 3, "lognormal", "fan"),
        Rows(1500, 3, "uniform", "lognormal, rising spread"),
    ],
    "linearity_clusters": [
        Clusters(10, 1, 0, "normal"),
        Clusters(10, 0.5, 0.7, "normal"),
        Clusters(10, 0, 1, "uniform"),
        Clusters(10, 1, 0.5, "uniform", "outliers"),
        Clusters(12, 0.3, 0.5, "skewed", "skewed"),
        Clusters(15, 1, 0, "normal", "rating"),
        Clusters(30, 1, 0.5, "skewed"),
        Clusters(100, 0.5, 1, "normal", "rising spread"),
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for study in options.studies or STUDIES:
        for condition in STUDIES[study]:
            result = sim.run(
                lambda rng: (),
                condition.trial,
                n_replications=options.runs,
                rng=zlib.crc32(f"{study} {condition}".encode()),
                workers=options.workers,
            )
            save(study, str(condition), "linearity_test", result)


if __name__ == "__main__":
    main()
