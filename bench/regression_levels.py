"""Measure the level and power of the regression comparisons with named estimators.

    python bench/regression_levels.py [STUDY ...] [--estimators NAME ...] [--checkpoint DIR]

What is measured (by default all) replaces its part of results/regression_levels.csv.
Then write_pages.py brings docs/levels.md up to date.
"""

import argparse
import itertools
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from level_tables import ALPHA, Outcome, events, save
from scipy import special

import robreg_core as rr
from robreg_core import simulate as sim
from robreg_core._inference import hochberg, percentile_rule

RESAMPLES = 299
RUNS, SLOW_RUNS = 2000, 500
SLOW = ("lts",)
ESTIMATORS = ("theil_sen", "theil_sen_hd", "rank", "ols")
SHAPES = ((0, 0), (0.2, 0.2))
SLOPES_DIFFER = ((0, 1), (0, 0))
# Rows a group, the kind of x, and the intercept, slope and error of what is rounded to 1 to 5.
TIED = (
    (30, "normal", 3.5, 0, 1),
    (30, "rated", 3.5, 0, 0.6),
    (30, "normal", 3, 0.5, 1),
    (30, "rated", 3, 0, 1),
    (30, "rated", 3.5, 0.3, 0.7),
    (60, "normal", 3.4, 0, 1),
)


class Cell(NamedTuple):
    condition: str
    estimator: str
    design: Any
    trial: Callable[..., Outcome]


def misses(result: rr.Inference, truth: Any) -> Any:
    return (result.ci_low > truth) | (result.ci_high < truth)


def hochberg_rejects(statistics: np.ndarray) -> Any:
    return hochberg(2 * special.ndtr(-np.abs(statistics))) <= ALPHA


def slope_comparison(
    x: np.ndarray, y: np.ndarray, lines: rr.Inference | None, options: dict[str, Any]
) -> rr.Inference:
    """The slope's row of `compare_slopes`. A slow estimator's is read off the lines' resamples."""
    if options["estimator"] not in SLOW or lines is None or len(lines) < 2:
        return rr.compare_slopes(x, y, **options)[1]
    slopes = (lines.replicates[:, -1:] - lines.replicates[:, :1]) / np.ptp(lines.at)
    return rr.Inference("", ["x"], **percentile_rule(np.nan, slopes, ALPHA, "two-sided"))


def level_and_power(x: np.ndarray, y: np.ndarray, **options: Any) -> Outcome:
    """For slopes that differ by 1.

    The estimators are regression equivariant. So an interval misses the true difference exactly
    when the test would reject on the same errors with equal lines, and one run gives both rates.
    """
    lines = rr.compare_lines(x, y, **options)
    slope = slope_comparison(x, y, lines, options)
    published = lines
    if lines.replicates is None:
        published = rr.compare_lines(x, y, method="bootstrap", **options)
    se = np.nanstd(published.replicates, axis=0, ddof=1)
    return events(
        lines_level=misses(lines, lines.at),
        lines_power=lines.pvalue_adjusted <= ALPHA,
        hochberg_level=hochberg_rejects((lines.estimate - lines.at) / se),
        hochberg_power=hochberg_rejects(lines.estimate / se),
        slopes_level=misses(slope, 1),
        slopes_power=slope.pvalue <= ALPHA,
    )


def tied_levels(x: np.ndarray, y: np.ndarray, **options: Any) -> Outcome:
    """For equal lines. A refusal, for a standard error of zero, is counted and rejects nothing."""
    try:
        lines = rr.compare_lines(x, y, **options)
    except rr.InputError:
        lines = None
    uncorrected = False
    # No adjusted test rejects unless some point does on its own, so most runs need no second call.
    if lines is not None and lines.replicates is not None:
        if np.any(np.abs(lines.estimate) > 1.9 * np.nanstd(lines.replicates, axis=0)):
            same = {**options, "rng": lines.seed, "tie_correction": False}
            uncorrected = rr.compare_lines(x, y, **same).pvalue_adjusted <= ALPHA
    elif lines is not None:
        uncorrected = lines.pvalue_adjusted <= ALPHA
    return events(
        lines_level=lines is not None and lines.pvalue_adjusted <= ALPHA,
        uncorrected_level=uncorrected,
        lines_refused=lines is None,
        slopes_level=slope_comparison(x, y, lines, options).pvalue <= ALPHA,
    )


def linearity_rates(x: np.ndarray, y: np.ndarray, **options: Any) -> Outcome:
    return events(
        linearity_level=rr.linearity_test(x, y, **options).pvalue <= ALPHA,
        linearity_power=rr.linearity_test(x, y + x**2 / 2, **options).pvalue <= ALPHA,
    )


def global_level(x: np.ndarray, y: np.ndarray, **options: Any) -> Outcome:
    return events(equal_lines_level=rr.equal_lines_test(x, y, **options).pvalue <= ALPHA)


def g_and_h_designs(
    sizes: tuple[int, ...], shapes: Any = SHAPES, coef: Any = SLOPES_DIFFER, **fields: Any
) -> Iterator[tuple[str, sim.Design]]:
    for n, unequal, (g, h) in itertools.product(sizes, (False, True), shapes):
        shape = sim.GH(g, h)
        design = sim.Design(n, coef, x=shape, error=shape, heteroscedastic=unequal, **fields)
        yield f"n {n}, {'unequal' if unequal else 'equal'}, g {g}, h {h}", design


def crossed(designs: Any, estimators: Any, trial: Callable[..., Outcome]) -> list[Cell]:
    pairs = itertools.product(designs, estimators)
    return [Cell(label, estimator, design, trial) for (label, design), estimator in pairs]


def rating(values: np.ndarray) -> np.ndarray:
    return np.clip(np.round(values), 1, 5)


def centred_rating(rng: np.random.Generator, size: int) -> np.ndarray:
    return rating(3 + 1.2 * rng.standard_normal(size)) - 3


def exponential(rng: np.random.Generator, size: int) -> np.ndarray:
    return rng.exponential(size=size) - 1


def lognormal(rng: np.random.Generator, size: int) -> np.ndarray:
    return rng.lognormal(size=size) - np.exp(0.5)


def tied_designs(cases: Any = TIED, groups: int = 2) -> Iterator[tuple[str, sim.Design]]:
    for n, x, centre, slope, sd in cases:
        source = centred_rating if x == "rated" else sim.Normal()
        design = sim.Design((n,) * groups, (centre, slope), x=source, scale=sd, response=rating)
        yield f"n {n}, {x} x, centre {centre}, slope {slope}, sd {sd}", design


def skewed_designs() -> Iterator[tuple[str, sim.Design]]:
    errors = {"normal": sim.Normal(), "exponential": exponential, "lognormal": lognormal}
    for unequal, (name, error) in itertools.product((False, True), errors.items()):
        design = sim.Design(30, (0, 1), error=error, heteroscedastic=unequal)
        yield f"n 30, {'unequal' if unequal else 'equal'}, {name}", design


STUDIES: dict[str, Callable[[], list[Cell]]] = {
    "independent": lambda: crossed(g_and_h_designs((30,)), (*ESTIMATORS, "lts"), level_and_power),
    "dependent": lambda: crossed(
        g_and_h_designs((30,), dependence=0.6), ESTIMATORS, level_and_power
    ),
    "dependent_bootstrap": lambda: crossed(
        g_and_h_designs((30,), dependence=0.6),
        ("ols",),
        partial(level_and_power, method="bootstrap"),
    ),
    "tied": lambda: crossed(tied_designs(), ("theil_sen", "theil_sen_hd", "rank"), tied_levels),
    "skewed": lambda: crossed(skewed_designs(), ("theil_sen", "ols"), linearity_rates),
    "global": lambda: crossed(
        [*g_and_h_designs((20,), SHAPES, [(0, 1)] * 4), *tied_designs(TIED[:1], groups=4)],
        ("theil_sen", "rank", "ols"),
        global_level,
    ),
}


def measure(study: str, options: argparse.Namespace) -> None:
    folder = options.checkpoint
    for index, cell in enumerate(STUDIES[study]()):
        if options.estimators and cell.estimator not in options.estimators:
            continue
        result = sim.run(
            cell.design,
            cell.trial,
            estimator=cell.estimator,
            n_resamples=RESAMPLES,
            **({} if cell.estimator == "ols" or study == "skewed" else {"method": "bootstrap"}),
            n_replications=SLOW_RUNS if cell.estimator in SLOW else RUNS,
            rng=zlib.crc32(f"{study} {cell.condition}".encode()),
            checkpoint=folder and folder / f"{study}-{index}",
            workers=options.workers,
        )
        save(study, cell.condition, cell.estimator, result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--estimators", nargs="+", help="measure only these")
    parser.add_argument("--checkpoint", type=Path, help="a folder from which a run resumes")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    if options.checkpoint:
        options.checkpoint.mkdir(parents=True, exist_ok=True)
    for study in options.studies or STUDIES:
        measure(study, options)


if __name__ == "__main__":
    main()
