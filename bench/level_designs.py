"""The designs on which the regression defaults are measured."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

PREDICTORS: dict[str, Callable[[Generator, int], np.ndarray]] = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.uniform(-np.sqrt(3), np.sqrt(3), n),
    "skewed": lambda rng, n: (rng.gamma(2, size=n) - 2) / np.sqrt(2),
    "lognormal": lambda rng, n: (rng.lognormal(size=n) - np.exp(0.5)) / np.sqrt(np.e**2 - np.e),
    "rated": lambda rng, n: rng.permutation(np.resize(np.arange(-3, 4) / 2, n)),
    "dummy": lambda rng, n: (rng.permutation(np.arange(n) < n / 3) - 1 / 3) * 3 / np.sqrt(2),
}
# From the linear predictor, in error SDs, and the predictor on which the spread depends.
OUTCOMES: dict[str, Callable[[Generator, np.ndarray, np.ndarray], np.ndarray]] = {
    "normal": lambda rng, eta, x: rng.normal(eta),
    "heavy tails": lambda rng, eta, x: eta + rng.standard_t(2.5, eta.size) / 2,
    "skewed": lambda rng, eta, x: eta + rng.exponential(size=eta.size),
    "rising spread": lambda rng, eta, x: rng.normal(eta, np.exp(0.4 * x)),
    "fan": lambda rng, eta, x: eta + (x + 0.8) * (rng.exponential(size=eta.size) - 1),
    "noisy level": lambda rng, eta, x: rng.normal(eta, np.where(x > 1, 2.5, 1)),
    "outliers": lambda rng, eta, x: rng.normal(eta) + 15 * (rng.random(eta.size) < 0.08),
    "rating": lambda rng, eta, x: np.clip(np.round(rng.normal(3.8 + eta)), 1, 5),
    "count": lambda rng, eta, x: rng.poisson(1.4 * np.exp(0.8 * eta)),
    "long count": lambda rng, eta, x: rng.poisson(rng.gamma(1.5, 4.5 * np.exp(0.9 * eta))),
    "floor": lambda rng, eta, x: np.maximum(rng.normal(1.2 * eta), 0),
    "yes/no": lambda rng, eta, x: rng.normal(1.3 * eta) > 0.4,
}
TIED = ("rating", "count", "long count", "floor", "yes/no")
# Of a cluster's own intercept and slope, and of the logarithms of its size and of a weight.
INTERCEPT_SD, SLOPE_SD, SIZE_SD, WEIGHT_SD = 0.8, 0.5, 0.6, 0.6


class Rows(NamedTuple):
    """`nuisance` is the linear predictor's part that the tests are not about."""

    x: np.ndarray
    arm: np.ndarray
    group: np.ndarray
    cluster: np.ndarray
    nuisance: np.ndarray
    weights: np.ndarray


class Model(NamedTuple):
    """Rows and coefficients a group, the first predictor, the outcome, and a factor's levels.

    The rows are independent, or lie in so many `clusters` a group, with random intercepts and
    slopes.
    The factor is then constant within clusters, and so is the first predictor if `structure` is
    "between". If that is "crossed", the groups share their clusters, and if "subjects" their rows.
    With "interaction", the model gives each level a slope of its own, and with "cubic" the first
    predictor enters as a polynomial. With "unequal", the groups after the first are 8 times its size.
    """

    n: int
    k: int
    predictor: str
    outcome: str
    levels: int = 0
    clusters: int = 0
    structure: str = ""
    weighted: bool = False

    def __str__(self) -> str:
        parts = [f"n {self.n}, k {self.k}, {self.predictor} x", self.outcome]
        parts += [f"{self.levels} levels"] * bool(self.levels)
        parts += [f"{self.clusters} clusters"] * bool(self.clusters)
        return ", ".join(filter(None, [*parts, self.structure, "sampling weights" * self.weighted]))

    @property
    def has_interaction(self) -> bool:
        return self.structure == "interaction"

    def draw(self, rng: Generator, groups: int = 1) -> Rows:
        sizes = [self.n] + [self.n * (8 if self.structure == "unequal" else 1)] * (groups - 1)
        own = [self._replace(n=n)._draw_group(rng) for n in sizes]
        first, arm, cluster = map(np.concatenate, zip(*own, strict=True))
        group = np.arange(groups).repeat(sizes)
        used = 2 * self.levels if self.has_interaction else 1 + max(self.levels, 1)
        used += 2 * (self.structure == "cubic")
        others = rng.normal(size=(first.size, self.k - used))
        nuisance = 0.2 * others.sum(axis=1)
        if self.structure == "subjects":
            shared = PREDICTORS[self.predictor](rng, self.n)
            first = (first + np.tile(shared, groups)) / np.sqrt(2)
            nuisance += np.tile(self._subject_effects(rng), groups)
        elif self.clusters:
            cluster = cluster + self.clusters * group * (self.structure != "crossed")
            intercepts, slopes = rng.normal(size=(2, self.clusters * groups))[:, cluster]
            nuisance += INTERCEPT_SD * intercepts
            nuisance += SLOPE_SD * slopes * first * (self.structure != "between")
        weights = rng.lognormal(0.3 * first.clip(-2, 2), WEIGHT_SD)
        return Rows(np.c_[first, others], arm, group, cluster, nuisance, weights)

    def respond(self, rng: Generator, rows: Rows, effect: np.ndarray | float) -> np.ndarray:
        noisy = (
            2 * (rows.arm == 1) if self.levels and self.outcome == "noisy level" else rows.x[:, 0]
        )
        return OUTCOMES[self.outcome](rng, rows.nuisance + effect, noisy).astype(float)

    def _subject_effects(self, rng: Generator) -> np.ndarray:
        """They follow the errors' own law, which makes the correlation a half."""
        law = OUTCOMES["normal" if self.outcome in TIED else self.outcome]
        return law(rng, np.zeros(self.n), np.zeros(self.n))

    def _draw_group(self, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cluster, units = np.arange(self.n), self.clusters or self.n
        if self.clusters:
            sizes = rng.lognormal(0, SIZE_SD, units)
            extra = rng.multinomial(self.n - 2 * units, sizes / sizes.sum())
            cluster = np.arange(units).repeat(2 + extra)
        draw = PREDICTORS[self.predictor]
        first = draw(rng, units)[cluster] if self.structure == "between" else draw(rng, self.n)
        return first, rng.permutation(np.arange(units) % max(self.levels, 1))[cluster], cluster
