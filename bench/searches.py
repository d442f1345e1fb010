"""Measure how often the high-breakdown searches find the clean fit, for docs/limits.md.

python bench/searches.py [runs] [estimator ...]
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from timing.data import Floats

import robreg_core as rr

# The predictors, the response and each row's true mean, which is NaN for a bad leverage point.
Problem = tuple[Floats, Floats, Floats]
Maker = Callable[[np.random.Generator], Problem]

LEVERAGE = (
    "one column",
    "all columns",
    "any direction",
    "correlated",
    "thin direction",
    "skewed",
    "tight cluster",
    "three clusters",
    "both sides",
    "scattered",
    "vertical",
)
FACTORS = ("one factor", "two factors", "with leverage", "beside a large level")


def leverage(kind: str, p: int, n: int, rng: np.random.Generator) -> Problem:
    """A fifth of the rows are moved by about 10 in x, and lie 30 error deviations off the plane."""
    x, bad = rng.normal(size=(n, p)), n // 5
    errors, offsets = rng.normal(size=n), np.full(bad, -30.0)
    directions = rng.normal(size=(bad, p))
    directions *= 10 / np.linalg.norm(directions, axis=1, keepdims=True)
    if kind == "skewed":
        x = np.exp(x) / 2
    elif kind == "tight cluster":
        x[:bad] /= 20
    if kind in ("one column", "skewed"):
        x[:bad, p // 2] += 10
    elif kind == "all columns":
        x[:bad] += 10 / np.sqrt(p)
    elif kind == "thin direction":
        x[:bad, :2] += [7, -7]
    elif kind == "three clusters":
        x[:bad] += directions[np.arange(bad) % 3]
    elif kind == "both sides":
        sides = rng.choice([-1, 1], bad)
        x[:bad] += np.outer(sides, directions[0])
        offsets *= sides
    elif kind == "scattered":
        x[:bad] += 3 * directions
    elif kind != "vertical":
        x[:bad] += directions[0]
    if kind in ("correlated", "thin direction"):
        values, vectors = np.linalg.eigh(0.8 ** abs(np.subtract.outer(range(p), range(p))))
        x = x @ (vectors * np.sqrt(values)) @ vectors.T
    truth = x @ rng.normal(size=p)
    y = truth + errors
    y[:bad] += offsets
    truth[:bad] = np.nan
    return x, y, truth


def factors(kind: str, levels: int, size: int, rng: np.random.Generator) -> Problem:
    """Three covariates, and a factor with an outlier in each level."""
    level = np.arange(levels).repeat(size)
    bad = np.arange(levels) * size
    if kind == "beside a large level":
        level = np.r_[level, np.full(50 * levels, levels)]
    codes = [level, rng.permutation(level) % 8] if kind == "two factors" else [level]
    dummies = [np.eye(code.max() + 1)[code, 1:] for code in codes]
    x = np.column_stack([rng.normal(size=(len(level), 3)), *dummies])
    if kind == "with leverage":
        x[bad[::2], 0] += 10
    truth = x @ rng.normal(scale=3, size=x.shape[1])
    y = truth + rng.normal(size=len(x))
    y[bad] += rng.uniform(20, 40, levels)
    truth[bad] = np.nan
    return x, y, truth


def is_clean(fit: rr.Fit, truth: Floats) -> bool:
    """Every outlier lies further from the fit than any other row's true mean."""
    bad = np.isnan(truth)
    return bool(abs(fit.residuals[bad]).min() > abs(fit.fitted - truth)[~bad].max())


def designs() -> Iterator[tuple[str, dict[str, Maker]]]:
    for p, n in [(20, 100), (20, 10_000), (50, 250), (50, 1000), (100, 500), (100, 2000)]:
        yield f"{p} predictors, {n} rows", {k: partial(leverage, k, p, n) for k in LEVERAGE}
    for levels, size in [(7, 5), (40, 5), (100, 10), (300, 4)]:
        yield f"{levels} levels of {size}", {k: partial(factors, k, levels, size) for k in FACTORS}


def measure(estimator: str, makers: dict[str, Maker], runs: int) -> str:
    missed, seconds = dict.fromkeys(makers, 0), []
    for kind, make in makers.items():
        for run in range(runs):
            rng = np.random.default_rng([3, run])
            x, y, truth = make(rng)
            order = rng.permutation(len(y))
            start = time.process_time()
            fit = rr.fit(x[order], y[order], estimator=estimator)
            seconds.append(time.process_time() - start)
            missed[kind] += not is_clean(fit, truth[order])
    found = f"{len(seconds) - sum(missed.values())} of {len(seconds)}"
    misses = ", ".join(f"{kind} {count}" for kind, count in missed.items() if count)
    return f"{found} | {np.median(seconds):.2g} s | {misses}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", rr.RobregWarning)
    count = int(sys.argv[1]) if sys.argv[1:] else 2
    print("| design | estimator | clean fits | median time | missed |\n|---|---|--:|--:|---|")
    for title, kinds in designs():
        for name in sys.argv[2:] or ["mm", "lts"]:
            print(f"| {title} | `{name}` | {measure(name, kinds, count)} |", flush=True)
