"""Measure the level and power of the default tests of `fit_quantiles`.

    python bench/quantile_levels.py [infer] [equal_slopes_test] [--runs N] [--workers N]

The rates replace their part of results/regression_levels.csv.
Then write_pages.py brings docs/levels.md up to date.
"""

import argparse
import zlib
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from default_levels import RESAMPLES
from level_designs import OUTCOMES, PREDICTORS
from level_tables import ALPHA, Outcome, events, save
from numpy.random import Generator

import robreg_core as rr
from robreg_core import simulate as sim

# The first predictor changes the spread by this many of its standard errors in a normal sample.
FAN = 4.0


class Model(NamedTuple):
    """Rows, coefficients, the first predictor, the outcome, and any clusters or weights."""

    n: int
    k: int
    predictor: str
    outcome: str
    clusters: int = 0
    weighted: bool = False

    def __str__(self) -> str:
        extras = f", {self.clusters} clusters" * bool(self.clusters) + ", weights" * self.weighted
        return f"n {self.n}, k {self.k}, {self.predictor} x, {self.outcome}{extras}"

    def draw(self, rng: Generator) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        """No predictor has an effect. Clusters hold half of x's variance, and a third of y's."""
        x = np.c_[PREDICTORS[self.predictor](rng, self.n), rng.normal(size=(self.n, self.k - 2))]
        eta, options = np.zeros(self.n), {}
        if self.clusters:
            ids = options["cluster"] = np.arange(self.n) % self.clusters
            x = (x + rng.normal(size=(self.clusters, self.k - 1))[ids]) / np.sqrt(2)
            eta = rng.normal(size=self.clusters)[ids] / np.sqrt(2)
        if self.weighted:
            options |= {"weights": rng.lognormal(0, 0.7, self.n), "weight_type": "sampling"}
        return x, OUTCOMES[self.outcome](rng, eta, x[:, 0]).astype(float), options


def infer(model: Model, rng: Generator) -> Outcome:
    x, y, options = model.draw(rng)
    fits = rr.fit_quantiles(x, y, **options)
    rejected = fits.infer(n_resamples=RESAMPLES).pvalue[1 :: model.k] <= ALPHA
    return events(**{f"level_{q:g}": own for q, own in zip(fits.q, rejected, strict=True)})


def equal_slopes_test(model: Model, rng: Generator) -> Outcome:
    x, y, options = model.draw(rng)

    def rejects(y: np.ndarray) -> bool:
        result = rr.fit_quantiles(x, y, **options).equal_slopes_test(n_resamples=RESAMPLES)
        return bool(result.pvalue[0] <= ALPHA)

    fan = (y - np.median(y)) * np.exp(FAN * x[:, 0] / np.sqrt(2 * model.n))
    if model.outcome in ("rating", "count"):
        return events(level=rejects(y), power=rejects(fan.round()))
    return events(level=rejects(y + x.sum(axis=1)), power=rejects(fan))


MODELS = [
    Model(20, 2, "normal", "normal"),
    Model(35, 7, "uniform", "normal"),
    Model(45, 2, "skewed", "heavy tails"),
    Model(60, 3, "dummy", "skewed"),
    Model(100, 4, "lognormal", "normal"),
    Model(150, 2, "rated", "outliers"),
    Model(280, 6, "normal", "heavy tails"),
    Model(80, 2, "uniform", "rating"),
    Model(120, 3, "dummy", "count"),
    Model(80, 2, "normal", "normal", clusters=10),
    Model(200, 4, "skewed", "skewed", clusters=25),
    Model(90, 3, "normal", "normal", weighted=True),
]
CALLS = {call.__name__: call for call in (infer, equal_slopes_test)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="*", metavar="CALL", help=", ".join(CALLS))
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for call in options.calls or CALLS:
        for model in MODELS:
            result = sim.run(
                lambda rng: (),
                partial(CALLS[call], model),
                n_replications=options.runs,
                rng=zlib.crc32(f"{call} {model}".encode()),
                workers=options.workers,
            )
            save(f"quantiles_{call}", str(model), call, result)


if __name__ == "__main__":
    main()
