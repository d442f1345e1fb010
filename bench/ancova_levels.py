"""Measure the level and power of `ancova`, for docs/levels.md.

python bench/ancova_levels.py [--runs N] [--workers N]
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from level_designs import OUTCOMES
from level_tables import ALPHA, Outcome, events, measure
from numpy.random import Generator

import robreg_core as rr

RESAMPLES = 299
CURVES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "line": lambda x: x,
    "steep line": lambda x: 3 * x,
    "parabola": lambda x: x**2 / 2,
    "wave": lambda x: np.sin(1.5 * x),
}


class Covariates(NamedTuple):
    """Two groups on one curve. The second's covariate is shifted and stretched."""

    n: int
    shift: float
    stretch: float
    curve: str
    outcome: str

    def __str__(self) -> str:
        covariate = f"shift {self.shift}, stretch {self.stretch}"
        return f"n {self.n}, {covariate}, {self.curve}, {self.outcome}"


def ancova(design: Covariates, rng: Generator) -> Outcome:
    group = np.arange(2).repeat(design.n)
    x = rng.normal(design.shift * (group - 0.5), np.where(group, design.stretch, 1))
    eta = CURVES[design.curve](x)
    null, shifted = (
        OUTCOMES[design.outcome](rng, eta + effect * (group - 0.5), x).astype(float)
        for effect in (0, 6 / np.sqrt(design.n))
    )

    def rejects(y: np.ndarray, **options: Any) -> bool:
        try:
            return bool(rr.ancova(x, y, group=group, **options).pvalue_adjusted.min() <= ALPHA)
        except rr.InputError:
            return False

    published = rejects(null, local_line=False, at="wilcox")
    resampled = rejects(null, method="bootstrap_t", n_resamples=RESAMPLES)
    return events(
        level=rejects(null),
        power=rejects(shifted),
        bootstrap_level=resampled,
        published_level=published,
    )


COVARIATES = [
    Covariates(25, 0.5, 1, "steep line", "normal"),
    Covariates(45, 1, 1.5, "line", "skewed"),
    Covariates(90, 1, 1, "wave", "heavy tails"),
    Covariates(150, 1.2, 2, "parabola", "rising spread"),
    Covariates(500, 0, 3, "wave", "normal"),
    Covariates(2000, 1, 1, "parabola", "outliers"),
    Covariates(120, 1.2, 1, "line", "rating"),
    Covariates(50, 1, 1, "wave", "count"),
    Covariates(800, 1, 1.5, "line", "floor"),
    Covariates(200, 1, 1, "wave", "yes/no"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for design in COVARIATES:
        measure("ancova", str(design), "ancova", partial(ancova, design), **vars(options))


if __name__ == "__main__":
    main()
