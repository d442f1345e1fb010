"""Measure the level and power of the regression tests with every option at its default.

    python bench/default_levels.py [CALL ...] [--runs N] [--workers N]

What is measured (by default all) replaces its part of results/regression_levels.csv, and the
tables in docs/regression-levels.md are written again from that file.
"""

import argparse
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from level_tables import ALPHA, Outcome, events, save

import robreg_core as rr
from robreg_core import simulate as sim

RESAMPLES = 299
# Least squares finds an effect of this many of its standard errors about seven times in ten.
EFFECT = 2.6

Generator = np.random.Generator

PREDICTORS: dict[str, Callable[[Generator, int], np.ndarray]] = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.uniform(-np.sqrt(3), np.sqrt(3), n),
    "skewed": lambda rng, n: (rng.gamma(2, size=n) - 2) / np.sqrt(2),
    "lognormal": lambda rng, n: (rng.lognormal(size=n) - np.exp(0.5)) / np.sqrt(np.e**2 - np.e),
    "rated": lambda rng, n: rng.permutation(np.resize(np.arange(-3, 4) / 2, n)),
    "dummy": lambda rng, n: (rng.permutation(np.arange(n) < n / 3) - 1 / 3) * 3 / np.sqrt(2),
}
# From the linear predictor, in error SDs, and the first predictor.
OUTCOMES: dict[str, Callable[[Generator, np.ndarray, np.ndarray], np.ndarray]] = {
    "normal": lambda rng, eta, x: rng.normal(eta),
    "heavy tails": lambda rng, eta, x: eta + rng.standard_t(2.5, eta.size) / 2,
    "skewed": lambda rng, eta, x: eta + rng.exponential(size=eta.size),
    "rising spread": lambda rng, eta, x: rng.normal(eta, np.exp(0.4 * x)),
    "fan": lambda rng, eta, x: eta + (x + 0.8) * (rng.exponential(size=eta.size) - 1),
    "outliers": lambda rng, eta, x: rng.normal(eta) + 15 * (rng.random(eta.size) < 0.08),
    "rating": lambda rng, eta, x: np.clip(np.round(rng.normal(3.8 + eta)), 1, 5),
    "count": lambda rng, eta, x: rng.poisson(1.4 * np.exp(0.8 * eta)),
    "floor": lambda rng, eta, x: np.maximum(rng.normal(1.2 * eta), 0),
    "yes/no": lambda rng, eta, x: rng.normal(1.3 * eta) > 0.4,
}
CURVES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "line": lambda x: x,
    "steep line": lambda x: 3 * x,
    "parabola": lambda x: x**2 / 2,
    "wave": lambda x: np.sin(1.5 * x),
}


class Model(NamedTuple):
    """Rows a group, coefficients a group, the first predictor and the outcome."""

    n: int
    k: int
    predictor: str
    outcome: str

    def __str__(self) -> str:
        return f"n {self.n}, k {self.k}, {self.predictor} x, {self.outcome}"

    def draw(self, rng: Generator, groups: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The predictors, each row's group, and the covariates' part of the linear predictor."""
        first = np.concatenate([PREDICTORS[self.predictor](rng, self.n) for _ in range(groups)])
        others = rng.normal(size=(first.size, self.k - 2))
        return np.c_[first, others], np.arange(groups).repeat(self.n), 0.2 * others.sum(axis=1)

    def respond(self, rng: Generator, eta: np.ndarray, x: np.ndarray) -> np.ndarray:
        return OUTCOMES[self.outcome](rng, eta, x[:, 0]).astype(float)


def rates(
    pvalue: Callable[..., Any], null: np.ndarray, effect: np.ndarray, **rival: Any
) -> Outcome:
    """For outcomes without and with an effect. A refusal rejects nothing."""

    def rejects(y: np.ndarray, **options: Any) -> bool:
        try:
            return bool(np.min(pvalue(y, n_resamples=RESAMPLES, **options)) <= ALPHA)
        except rr.InputError:
            return False

    return events(level=rejects(null), power=rejects(effect), rival_power=rejects(effect, **rival))


HC3 = {"estimator": "ols", "method": "hc3"}


def one_fit(model: Model, rng: Generator) -> Outcome:
    x, _, eta = model.draw(rng, 1)
    effect = EFFECT * x[:, 0] / np.sqrt(model.n - model.k)

    def pvalue(y: np.ndarray, estimator: Any = None, **options: Any) -> Any:
        return rr.fit(x, y, estimator=estimator).infer(**options).pvalue[1]

    return rates(pvalue, model.respond(rng, eta, x), model.respond(rng, eta + effect, x), **HC3)


def slopes(model: Model, rng: Generator) -> Outcome:
    x, group, eta = model.draw(rng, 2)
    eta += 0.2 * x[:, 0]
    effect = EFFECT * x[:, 0] * (group - 0.5) * np.sqrt(2 / (model.n - model.k))

    def pvalue(y: np.ndarray, **options: Any) -> Any:
        return rr.compare_slopes(x, y, group=group, **options).pvalue[1]

    return rates(pvalue, model.respond(rng, eta, x), model.respond(rng, eta + effect, x), **HC3)


def lines(model: Model, rng: Generator) -> Outcome:
    x, group, eta = model.draw(rng, 2)
    eta += 0.2 * x[:, 0]
    effect = 1.15 * EFFECT * (group - 0.5) * np.sqrt(2 / (model.n - model.k))
    at = None if model.k == 2 else np.outer([-0.5, 0, 1], np.eye(model.k - 1)[0])

    def pvalue(y: np.ndarray, **options: Any) -> Any:
        return rr.compare_lines(x, y, group=group, at=at, **options).pvalue_adjusted

    return rates(pvalue, model.respond(rng, eta, x), model.respond(rng, eta + effect, x), **HC3)


def equal_lines(model: Model, rng: Generator) -> Outcome:
    x, group, eta = model.draw(rng, 3)
    eta += 0.2 * x[:, 0]
    effect = EFFECT * (group - 1) * np.sqrt(np.sqrt(model.k) / (1.5 * (model.n - model.k)))

    def pvalue(y: np.ndarray, **options: Any) -> Any:
        return rr.equal_lines_test(x, y, group=group, **options).pvalue

    return rates(pvalue, model.respond(rng, eta, x), model.respond(rng, eta + effect, x), **HC3)


def linearity(model: Model, rng: Generator) -> Outcome:
    """The null model's mean is flat, since a rating or a floor would bend a slope."""
    x, _, eta = model.draw(rng, 1)
    effect = 1.5 * EFFECT * (x[:, 0] ** 2 - 1) / np.sqrt(2 * model.n)

    def pvalue(y: np.ndarray, **options: Any) -> Any:
        return rr.linearity_test(x, y, **options).pvalue

    outcomes = model.respond(rng, 0 * eta, x), model.respond(rng, effect, x)
    return rates(pvalue, *outcomes, estimator="ols")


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


MODELS = [
    Model(20, 2, "normal", "normal"),
    Model(35, 7, "uniform", "normal"),
    Model(70, 2, "rated", "normal"),
    Model(90, 3, "skewed", "normal"),
    Model(25, 3, "dummy", "heavy tails"),
    Model(80, 2, "normal", "skewed"),
    Model(24, 2, "skewed", "rising spread"),
    Model(120, 4, "normal", "rising spread"),
    Model(40, 2, "uniform", "outliers"),
    Model(25, 2, "uniform", "rating"),
    Model(70, 5, "dummy", "rating"),
    Model(25, 3, "normal", "count"),
    Model(140, 2, "rated", "count"),
    Model(40, 2, "skewed", "floor"),
    Model(100, 3, "dummy", "floor"),
    Model(35, 2, "dummy", "yes/no"),
    Model(110, 4, "uniform", "yes/no"),
]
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
# Each call's table, its trial and its conditions.
CALLS: dict[str, tuple[str, Callable[[Any, Generator], Outcome], list[Any]]] = {
    "infer": ("defaults", one_fit, MODELS),
    "compare_slopes": ("defaults", slopes, MODELS),
    "compare_lines": ("defaults", lines, MODELS),
    "equal_lines_test": ("defaults", equal_lines, MODELS),
    "linearity_test": (
        "linearity",
        linearity,
        [model for model in MODELS if model.k == 2 and model.predictor != "dummy"]
        + [Model(100, 2, "lognormal", "fan")],
    ),
    "ancova": ("ancova", ancova, COVARIATES),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="*", metavar="CALL", help=", ".join(CALLS))
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for call in options.calls or CALLS:
        study, trial, conditions = CALLS[call]
        for condition in conditions:
            result = sim.run(
                lambda rng: (),
                partial(trial, condition),
                n_replications=options.runs,
                rng=zlib.crc32(f"{call} {condition}".encode()),
                workers=options.workers,
            )
            save(study, str(condition), call, result)


if __name__ == "__main__":
    main()
