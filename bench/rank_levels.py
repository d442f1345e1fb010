"""Measure the level of rank and Theil-Sen fits, around the size where their default is a sandwich.

    python bench/rank_levels.py [--runs N] [--workers N]

It replaces its part of results/regression_levels.csv.
Then write_pages.py brings docs/levels.md up to date.
"""

import argparse
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from level_tables import ALPHA, Outcome, events, save
from linearity_levels import LAWS

import robreg_core as rr
from robreg_core import simulate as sim

RESAMPLES = 199
CLUSTER_SIZE = 4

# Each has a median of 0 and no slope in the predictor, by ranks.
ERRORS: dict[str, Callable[[np.random.Generator, np.ndarray], np.ndarray]] = {
    "heavy tails": lambda rng, x: rng.standard_t(2, x.size),
    "skewed": lambda rng, x: rng.lognormal(size=x.size) - 1,
    "rising spread": lambda rng, x: rng.normal(0, np.exp(0.5 * x)),
    "noisy sixth": lambda rng, x: rng.normal(0, np.where(x > 1, 4, 1)),
    "rounded": lambda rng, x: rng.normal(0, 1.5, x.size),
    "clustered": lambda rng, x: (
        rng.normal(size=x.size) + rng.normal(size=x.size // CLUSTER_SIZE).repeat(CLUSTER_SIZE)
    ),
}


class Model(NamedTuple):
    n: int
    k: int
    predictor: str
    errors: str
    scores: str | None = "wilcoxon"
    """None stands for Theil-Sen."""

    def __str__(self) -> str:
        fit = f"{self.scores} scores" if self.scores else "theil_sen"
        return f"n {self.n}, k {self.k}, {self.predictor} x, {self.errors}, {fit}"

    def trial(self, rng: np.random.Generator) -> Outcome:
        first, others = LAWS[self.predictor](rng, self.n), rng.normal(size=(self.n, self.k - 2))
        y = others.sum(axis=1) + ERRORS[self.errors](rng, first)
        y = y.round() if self.errors == "rounded" else y
        ids = np.arange(self.n) // CLUSTER_SIZE if self.errors == "clustered" else None
        estimator = rr.estimators.Rank(scores=self.scores) if self.scores else "theil_sen"
        result = rr.fit(np.c_[first, others], y, cluster=ids, estimator=estimator).infer(
            n_resamples=RESAMPLES
        )
        intercept, slope = result.pvalue[:2] <= ALPHA
        return events(level=slope, intercept_level=intercept, sandwich=result.replicates is None)


MODELS = [
    Model(200, 5, "skewed", "rising spread"),
    Model(2000, 2, "normal", "rising spread"),
    Model(2000, 6, "uniform", "skewed"),
    Model(2000, 3, "skewed", "heavy tails", "normal"),
    Model(2500, 3, "uniform", "skewed", "bent"),
    Model(3000, 3, "normal", "noisy sixth"),
    Model(3000, 3, "normal", "rounded"),
    Model(4000, 3, "normal", "clustered"),
    Model(2000, 2, "normal", "rising spread", None),
    Model(2000, 2, "skewed", "rising spread", None),
    Model(2000, 2, "uniform", "skewed", None),
    Model(2000, 2, "skewed", "heavy tails", None),
    Model(2000, 2, "normal", "noisy sixth", None),
    Model(4000, 2, "normal", "clustered", None),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for model in MODELS:
        result = sim.run(
            lambda rng: (),
            model.trial,
            n_replications=options.runs,
            rng=zlib.crc32(f"rank {model}".encode()),
            workers=options.workers,
        )
        save("rank", str(model), "infer", result)


if __name__ == "__main__":
    main()
