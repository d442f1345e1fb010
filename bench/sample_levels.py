"""Simulate how often the sample procedures reject a true hypothesis at the .05 level.

    python bench/sample_levels.py [-k REGEX] [-s REGEX] [--scale FACTOR]

A full run writes results/sample_levels.csv; with -k or -s, the cells that were run replace their
old ones. Then write_pages.py brings docs/levels.md up to date.
"""

import argparse
import inspect
import itertools
import re
import warnings
import zlib
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

import robreg_core as rr
from robreg_core import simulate as sim

RESULTS = Path(__file__).parent / "results" / "sample_levels.csv"
LIMIT = 0.075
DEPENDENCE = 0.5
RESAMPLES = 599
WAISTS = {"fan": 1, "bow tie": 0}
POLYNOMIALS = {"linear": [-3, -1, 1, 3], "quadratic": [1, -1, -1, 1]}
TIES = "5-point scale"
TIED_TABLE = "Mostly one value"
# Each shape is an increasing transform of the standard normal.
SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "normal": lambda z: z,
    "heavy tails": partial(sim.GH(0, 0.2).from_normal, rng=None),
    "skewed, heavy": partial(sim.GH(0.5, 0.2).from_normal, rng=None),
    "lognormal": np.expm1,
    TIES: lambda z: np.round(1.2 * z).clip(-2, 2),
    "floor": lambda z: z.clip(min=-0.25),
}
# One value fills from 52% to 78% of these.
MOSTLY_TIED: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "yes/no": lambda z: 1.0 * (z > 0.77),
    "counts": lambda z: 1.0 * special.pdtr(np.arange(12), 0.55).searchsorted(special.ndtr(z)),
    "costs": lambda z: np.expm1(z - 0.55).clip(min=0),
    "ceiling": lambda z: np.round(4.7 + 1.3 * z).clip(1, 5),
    "middle score": lambda z: np.round(0.3 + 0.65 * z),
}


def shaped(shape: str, z: np.ndarray) -> np.ndarray:
    return (SHAPES | MOSTLY_TIED)[shape](z)


@cache
def population(shape: str) -> np.ndarray:
    return shaped(shape, special.ndtri((np.arange(100_001) + 0.5) / 100_001))


@cache
def centre(shape: str, measure: Callable[..., float]) -> float:
    return round(float(measure(population(shape))), 12)


def upper_decile(values: np.ndarray) -> float:
    return float(np.quantile(values, 0.9))


@cache
def even_odds_shift(shape: str, scales: tuple[float, ...]) -> float:
    """What to add to the second group so that P(a < b) + P(a = b) / 2 is one half."""
    a, b = (scale * population(shape) for scale in scales)
    if scales[0] == scales[1] or shape == TIES:
        return 0.0
    return optimize.brentq(lambda shift: rr.superiority(a, b + shift).estimate[0] - 0.5, -9, 9)


def samples(
    sizes: tuple[int, ...],
    scales: tuple[float, ...],
    shape: str,
    rng: np.random.Generator,
    *,
    within: int = 1,
    measure: Callable[..., float] = rr.trimmed_mean,
) -> tuple[np.ndarray, ...]:
    """A sample for each scale, with `measure` 0. Each size serves `within` dependent samples."""
    columns = []
    for n in sizes:
        common, *own = rng.standard_normal((within + 1, n))
        columns += [DEPENDENCE**0.5 * common + (1 - DEPENDENCE) ** 0.5 * z for z in own]
    return tuple(
        scale * (shaped(shape, z) - centre(shape, measure))
        for scale, z in zip(scales, columns, strict=True)
    )


def even_odds(
    sizes: tuple[int, ...], scales: tuple[float, ...], shape: str, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    a, b = samples(sizes, scales, shape, rng, measure=np.median)
    return a, b + even_odds_shift(shape, scales)


def factorial(
    between: tuple[int, ...],
    within: tuple[int, ...],
    sizes: tuple[int, ...],
    scales: tuple[float, ...],
    shape: str,
    rng: np.random.Generator,
) -> tuple[str, dict[str, np.ndarray]]:
    """Sizes repeat over the between cells, and scales over all the cells."""
    cells = np.array(list(np.ndindex(*between, *within)))
    width = int(np.prod(within))
    sizes = tuple(np.resize(sizes, len(cells) // width))
    values = samples(sizes, tuple(np.resize(scales, len(cells))), shape, rng, within=width)
    factors = dict(zip("fgh", cells.repeat(list(map(len, values)), axis=0).T, strict=False))
    ids = [1000 * (cell // width) + np.arange(len(v)) for cell, v in enumerate(values)]
    table = {"y": np.concatenate(values), "id": np.concatenate(ids), **factors}
    return f"y ~ {'*'.join(factors)}", table


def uncorrelated(
    n: int, spread: str, shape: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Where y's spread depends on x, x is symmetric, so that every correlation is still 0."""
    z, error = rng.standard_normal((2, n))
    if not spread:
        return shaped(shape, z), shaped(shape, error)
    x = shaped(shape, z) if shape == TIES else z
    return x, (abs(x) + WAISTS[spread]) * shaped(shape, error)


def variables(n: int, spread: str, shape: str, rng: np.random.Generator) -> tuple[np.ndarray]:
    """Five uncorrelated variables. With a fan, the spread of four grows with the first."""
    x, y = uncorrelated(n, spread, shape, rng)
    others = shaped(shape, rng.standard_normal((n, 3))) * (abs(x[:, None]) + 1 if spread else 1)
    return (np.column_stack([x, y, others]),)


def equally_correlated(
    sizes: tuple[int, ...], spread: str, shape: str, rng: np.random.Generator
) -> tuple[str, dict[str, np.ndarray]]:
    """In two groups, or for one group with each of two predictors. The second has larger units."""
    common, *own = rng.standard_normal((4, sum(sizes)))
    y, x, z = (shaped(shape, DEPENDENCE**0.5 * common + (1 - DEPENDENCE) ** 0.5 * e) for e in own)
    if spread:
        y = y * (abs(common) + WAISTS[spread])
    if len(sizes) == 1:
        return "y ~ x + z", {"y": y, "x": x, "z": 4 * z}
    group = np.repeat([0, 1], sizes)
    return "y ~ x", {"y": y * (1 + 3 * group), "x": x, "g": group}


def by_last_factor(formula: str, table: Any, **options: Any) -> rr.Inference:
    rest, _, last = formula.rpartition("*")
    return rr.pairwise(rest, table, by=last, **options)


class Row(NamedTuple):
    table: str
    call: str
    setting: str
    procedure: Callable[..., rr.Inference]
    design: Callable[..., tuple[Any, ...]]
    runs: int


def listed(values: tuple[float, ...]) -> str:
    runs = [(value, len(list(run))) for value, run in itertools.groupby(values)]
    return ", ".join(f"{v} ({n} times)" if n > 3 else ", ".join([str(v)] * n) for v, n in runs)


def setting(sizes: tuple[int, ...], scales: tuple[float, ...]) -> str:
    return f"n {listed(sizes)}" + (f"; sd {listed(scales)}" if len(set(scales)) > 1 else "")


def named(function: Callable[..., rr.Inference], **options: Any) -> tuple[str, Any]:
    shown = ", ".join(f"{key}={value!r}".replace("'", '"') for key, value in options.items())
    return function.__name__ + (f"({shown})" if shown else ""), partial(function, **options)


def sample_rows() -> Iterator[Row]:
    def row(table: str, call: tuple[str, Any], design: Any, sizes: Any, scales: Any) -> Row:
        runs = 2000 if re.search("location|quantiles|bootstrap", call[0]) else 4000
        draw = partial(design, sizes, scales)
        return Row(table, call[0], setting(sizes, scales), call[1], draw, runs)

    for call, n in itertools.product(
        [named(rr.trimmed_t_test), named(rr.location_test)], (10, 20, 40)
    ):
        yield row("One sample", call, samples, (n,), (1,))
    independent = [((10, 10), (1, 1)), ((20, 20), (1, 1)), ((10, 20), (4, 1)), ((20, 40), (4, 1))]
    outer = [((20, 20), (1, 1)), ((24, 70), (1, 1)), ((25, 25), (3, 1)), ((50, 50), (1, 1))]
    for call, design, settings in [
        (named(rr.yuen), samples, independent),
        (named(rr.yuen, tie_correction=False), samples, independent[3:]),
        (named(rr.yuen, skew_correction=False), samples, independent[2:3]),
        (named(rr.yuen, method="bootstrap_t"), samples, independent[3:]),
        (named(rr.yuen, trim=0), partial(samples, measure=np.mean), independent[3:]),
        (named(rr.compare_locations), samples, independent),
        (
            named(rr.compare_locations, statistic="median"),
            partial(samples, measure=np.median),
            independent[3:],
        ),
        (
            named(rr.compare_quantiles),
            samples,
            [(n, (1, 1)) for n in [(20, 20), (20, 40), (30, 120)]],
        ),
        (named(rr.compare_quantiles, tie_correction=False), samples, [((30, 120), (1, 1))]),
        (named(rr.compare_quantiles, q=0.9), partial(samples, measure=upper_decile), outer),
        (named(rr.compare_quantiles, q=0.05), samples, [((45, 150), (1, 1))]),
        (named(rr.compare_quantiles, q=0.9, tail_correction=False), samples, outer[:2]),
        (named(rr.effect_size), samples, independent[1::2]),
        (named(rr.superiority), even_odds, independent),
        (named(rr.superiority, method="brunner_munzel"), even_odds, independent[3:]),
    ]:
        for sizes, scales in settings:
            yield row("Two independent groups", call, design, sizes, scales)
    dependent = [((10,), (1, 1)), ((20,), (1, 1)), ((20,), (4, 1))]
    for function, settings in [
        (rr.yuen, dependent),
        (rr.compare_locations, dependent),
        (rr.compare_quantiles, dependent[1:2]),
        (rr.effect_size, dependent[1:2]),
    ]:
        for sizes, scales in settings:
            call = named(function, paired=True)
            yield row("Two dependent groups", call, partial(samples, within=2), sizes, scales)


def factorial_row(
    table: str,
    call: tuple[str, Any],
    between: tuple[int, ...],
    within: tuple[int, ...],
    sizes: tuple[int, ...],
    scales: tuple[float, ...],
) -> Row:
    parts = {"between": between, "within": within}
    layout = ", ".join(f"{' x '.join(map(str, v))} {k}" for k, v in parts.items() if v)
    runs = 1500 if np.prod(between + within) <= 12 else 1000
    procedure = partial(call[1], subject="id" if within else None)
    design = partial(factorial, between, within, sizes, scales)
    return Row(table, call[0], f"{layout}; {setting(sizes, scales)}", procedure, design, runs)


def factorial_rows() -> Iterator[Row]:
    equal, unequal = ((20,), (1,)), ((20, 40), (4, 1))
    small, johansen = ((8,), (1,)), named(rr.trimmed_anova, method="johansen")
    anova, pairwise = named(rr.trimmed_anova), named(rr.pairwise)
    control = named(rr.pairwise, compare="control")
    weights = "pairwise(compare={..})", partial(rr.pairwise, compare=POLYNOMIALS)
    by = "pairwise(by=..)", by_last_factor
    for call, between, within, settings in [
        (anova, (4,), (), [((10,), (1,)), equal, unequal]),
        (anova, (3, 2), (), [equal, unequal]),
        (anova, (2, 2, 2), (), [unequal]),
        (anova, (), (4,), [equal, ((20,), (4, 1, 1, 1))]),
        (anova, (), (2, 3), [equal, ((20,), (4, 1))]),
        (anova, (2,), (3,), [equal, ((20, 40), (4, 4, 4, 1, 1, 1))]),
        (anova, (3,), (4,), [equal]),
        (anova, (2,), (2, 3), [equal]),
        (anova, (15,), (), [small, ((25, 50), (3, 1, 1))]),
        (anova, (60,), (), [((22,), (5, 1, 2, 1))]),
        (johansen, (15,), (), [small]),
        (anova, (5, 4), (), [((6, 12), (2, 1))]),
        (anova, (), (16,), [((12,), (1,)), ((24,), (1, 2, 3))]),
        (anova, (), (3, 6), [((15,), (1, 2))]),
        (anova, (3,), (9,), [((12,), (1,)), ((20, 30, 45), (3,) * 9 + (1,) * 18)]),
        (johansen, (3,), (9,), [((12,), (1,))]),
        (anova, (2,), (25,), [((10, 20), (1, 1, 2))]),
        (anova, (2, 2), (7,), [((9, 14), (1, 2))]),
        (pairwise, (4,), (), [((10,), (1,)), equal, unequal]),
        (pairwise, (), (4,), [((10,), (1,)), equal]),
        (control, (4,), (), [unequal]),
        (weights, (4,), (), [unequal]),
        (weights, (), (4,), [equal]),
        (by, (3, 2), (), [((20, 40, 30), (4, 1, 1))]),
        (by, (2,), (3,), [equal]),
        (pairwise, (3, 2), (), [equal, unequal]),
        (pairwise, (2,), (3,), [equal, ((20, 40), (4, 4, 4, 1, 1, 1))]),
        (pairwise, (), (2, 3), [((20,), (4, 1))]),
    ]:
        for sizes, scales in settings:
            yield factorial_row("Many groups", call, between, within, sizes, scales)


def mostly_tied_rows() -> Iterator[Row]:
    """All groups come from one population."""
    for call, settings in [
        (named(rr.yuen), [(20, 300), (40, 100), (36, 45), (60, 60)]),
        (named(rr.yuen, tie_correction=False), [(20, 300)]),
        (named(rr.yuen, method="bootstrap_t"), [(40, 100)]),
    ]:
        for sizes in settings:
            design = partial(samples, sizes, (1, 1))
            yield Row(TIED_TABLE, call[0], setting(sizes, (1,)), call[1], design, 2000)
    call, procedure = named(rr.effect_size, paired=True)
    yield Row(TIED_TABLE, call, "n 40", procedure, partial(samples, (40,), (1, 1), within=2), 2000)
    for function, (between, within, sizes) in itertools.product(
        (rr.trimmed_anova, rr.pairwise),
        [
            ((3,), (), (20, 45, 150)),
            ((6,), (), (24, 24, 35, 60, 90, 250)),
            ((4,), (), (40,)),
            ((3, 2), (), (25, 80)),
            ((), (4,), (50,)),
            ((2,), (3,), (30, 90)),
        ],
    ):
        yield factorial_row(TIED_TABLE, named(function), between, within, sizes, (1,))


def correlation_rows() -> Iterator[Row]:
    robust, classical = ["winsorized", "percentage_bend"], ["pearson", "spearman", "kendall"]
    calls = [(named(rr.correlation), 1500), (named(rr.correlation, bootstrap=True), 1000)]
    calls += [(named(rr.correlation, method=method), 3000) for method in robust]
    calls += [(named(rr.correlation, method=m, bootstrap=True), 1500) for m in robust]
    calls += [(named(rr.correlation, method=m, spread_correction=False), 3000) for m in robust]
    calls += [(named(rr.correlation, method=method), 3000) for method in classical]
    for (call, procedure), runs in calls:
        settings = [(30, ""), (30, "fan")] + [(60, "bow tie")] * (
            "winsorized" in call or call == "correlation"
        )
        for n, spread in settings[: 1 if call == "correlation(bootstrap=True)" else None]:
            text, design = f"n {n}; {spread}".strip("; "), partial(uncorrelated, n, spread)
            yield Row("Correlation", call, text, procedure, design, runs)
    # In so many rows a small bias would show.
    large = partial(uncorrelated, 3000, "")
    yield Row("Correlation", "correlation", "n 3000", rr.correlation, large, 1000)
    for spread in ("", "fan"):
        text, design = f"5 variables; n 30; {spread}".strip("; "), partial(variables, 30, spread)
        yield Row("Correlation", "correlation_matrix", text, rr.correlation_matrix, design, 2000)
    for sizes, spread in [((20, 20), ""), ((20, 60), "fan"), ((20,), ""), ((40,), "fan")]:
        call = "compare_correlations" + "(group=..)" * (len(sizes) > 1)
        procedure = partial(rr.compare_correlations, group="g" if len(sizes) > 1 else None)
        text, design = (
            f"n {listed(sizes)}; {spread}".strip("; "),
            partial(equally_correlated, sizes, spread),
        )
        yield Row("Correlation", call, text, procedure, design, 1500)


def measure(row: Row, shape: str, scale: float) -> dict[str, Any]:
    resamples = "n_resamples" in inspect.signature(row.procedure).parameters
    study = sim.run(
        partial(row.design, shape),
        row.procedure,
        n_replications=round(row.runs * scale),
        rng=zlib.crc32(f"{row.setting} {shape}".encode()),
        **({"n_resamples": RESAMPLES} if resamples else {}),
    )
    level, se = study.any_rejection_rate, study.any_rejection_rate_se
    if row.call.startswith("trimmed_anova"):  # Each effect is a test of its own.
        worst = study.rejection_rate.argmax()
        level, se = study.rejection_rate[worst], study.rejection_rate_se[worst]
    return {
        **{key: getattr(row, key) for key in ("table", "call", "setting")},
        "shape": shape,
        "level": round(level, 4),
        "se": round(se, 4),
        "runs": study.n_replications,
        "refused": study.n_failed,
    }


def markdown_row(cells: list[dict[str, Any]]) -> str:
    levels = [f"{cell['level']:.3f}".removeprefix("0") for cell in cells]
    marked = [
        f"**{text}**" if cell["level"] - 2 * cell["se"] > LIMIT else text
        for text, cell in zip(levels, cells, strict=True)
    ]
    return "| " + " | ".join([f"`{cells[0]['call']}`", cells[0]["setting"], *marked]) + " |"


def correlated(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    x, error = rng.standard_normal((2, n))
    return x, 2.9 / np.sqrt(n - 3) * x + error


def least_squares(x: np.ndarray, y: np.ndarray) -> rr.Inference:
    return rr.fit(x, y, estimator="ols").infer("hc3")[1]


def print_power(scale: float) -> None:
    """On the same normal samples, for a slope of 2.9 standard errors."""
    tests = {
        "least squares, HC3": least_squares,
        "`correlation`": partial(rr.correlation, n_resamples=RESAMPLES),
        "`correlation(bootstrap=True)`": partial(
            rr.correlation, bootstrap=True, n_resamples=RESAMPLES
        ),
        '`correlation(method="percentage_bend")`': partial(
            rr.correlation, method="percentage_bend"
        ),
    }
    sizes = (25, 60)
    print(f"\n### Power\n\n| test | {' | '.join(f'n {n}' for n in sizes)} |\n|---|---|---|")
    for name, test in tests.items():
        run = partial(sim.run, procedure=test, n_replications=round(1500 * scale), workers=1)
        rates = (run(partial(correlated, n), rng=n).any_rejection_rate for n in sizes)
        print(f"| {name} | {' | '.join(f'{rate:.2f}'.removeprefix('0') for rate in rates)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", default="", help="only the rows whose call or setting matches")
    parser.add_argument("-s", default="", help="only the shapes that match")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of runs")
    options = parser.parse_args()
    warnings.simplefilter("ignore", rr.RobregWarning)  # Refused samples are counted instead.
    rows = [*sample_rows(), *factorial_rows(), *mostly_tied_rows(), *correlation_rows()]
    chosen = [row for row in rows if re.search(options.k, f"{row.call} {row.setting}")]
    results = []
    for table, members in itertools.groupby(chosen, key=lambda row: row.table):
        own = MOSTLY_TIED if table == TIED_TABLE else SHAPES
        if not (shapes := [shape for shape in own if re.search(options.s, shape)]):
            continue
        print(f"\n### {table}\n\n| call | setting | {' | '.join(shapes)} |")
        print("|---" * (2 + len(shapes)) + "|")
        for row in members:
            cells = [measure(row, shape, options.scale) for shape in shapes]
            print(markdown_row(cells), flush=True)
            results += cells
    if re.search(options.k, "power"):
        print_power(options.scale)
    if options.scale >= 1 and results:
        tables = [pd.read_csv(RESULTS)] * bool(options.k or options.s) + [pd.DataFrame(results)]
        merged = pd.concat(tables).drop_duplicates(["call", "setting", "shape"], keep="last")
        merged.to_csv(RESULTS, index=False)


if __name__ == "__main__":
    main()
