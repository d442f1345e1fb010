"""Larger and wider models than the everyday one, through each interface."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl

import robreg_core as rr

from .everyday import MOST_YARDSTICKS
from .peers import Peers
from .sections import Row, best_time


class Shape(NamedTuple):
    rows: int
    levels: int = 5
    numbers: int = 4
    rated: bool = False

    def __str__(self) -> str:
        outcome = ", ratings" * self.rated
        return f"n = {self.rows:,}, {self.levels} levels, {self.numbers} numbers{outcome}"

    @property
    def formula(self) -> str:
        return "y ~ site + " + " + ".join(f"x{j}" for j in range(self.numbers))


@cache
def table_of(shape: Shape) -> pd.DataFrame:
    rng, n = np.random.default_rng(17), shape.rows
    site, x = rng.permutation(n) % shape.levels, rng.normal(size=(n, shape.numbers))
    y = rng.normal(0, 0.5, shape.levels)[site] + 0.2 * x.sum(axis=1) + rng.standard_t(3, n)
    return (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(
            y=(y + 3).round().clip(1, 5) if shape.rated else y,
            site=[f"site {code}" for code in site],
            arm=rng.choice(["a", "b"], n),
            region=rng.integers(12, size=n),
            family=rng.integers(n // 5, size=n),
            weight=rng.uniform(0.5, 3, n),
        )
    )


def arrays_of(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    x = np.c_[table.filter(like="x"), pd.get_dummies(table.site, drop_first=True)]
    return np.ascontiguousarray(x, float), table.y.to_numpy(copy=True)


@cache
def c_library() -> ctypes.CDLL:
    source = Path(__file__).with_name("default_inference.c")
    archive = next(Path(rr.get_cmake_dir()).parents[1].glob("librobreg.a"))
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/survey.so"
        flags = ["-shared", "-fPIC", "-fopenmp", f"-I{rr.get_include()}", "-lstdc++", "-lm"]
        subprocess.run(["cc", source, archive, *flags, "-o", library], check=True)
        return ctypes.CDLL(library)


def in_c(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    tests, sizes = np.empty((x.shape[1] + 1, 5)), map(ctypes.c_size_t, x.shape)
    if c_library().default_inference(x.ctypes, y.ctypes, *sizes, tests.ctypes):
        raise RuntimeError("robreg_infer failed")
    return tests


Call = Callable[[str, Any], object]


def infer(**options: Any) -> Call:
    return lambda model, data: rr.fit(model, data, **options).infer()


FACTOR, SMALL_FACTOR = Shape(5000, levels=50), Shape(500, levels=50)
WIDE, LONG = Shape(5000, numbers=50), Shape(50_000)
CASES: list[tuple[str, Shape, Call]] = [
    ("infer", SMALL_FACTOR, infer()),
    ("infer, clusters as a factor", SMALL_FACTOR, infer(cluster="site")),
    ("infer, huber", FACTOR, infer(estimator="huber")),
    ("infer, rank", FACTOR, infer(estimator="rank")),
    ("infer", FACTOR._replace(rated=True), infer()),
    ("means, pairwise", FACTOR, lambda *data: rr.fit(*data).means("site", compare="pairwise")),
    ("infer", Shape(500, numbers=50), infer()),
    ("summary", WIDE, lambda *data: rr.fit(*data).summary()),
    ("diagnostics", WIDE, lambda *data: rr.fit(*data).diagnostics()),
    ("infer, 12 clusters", LONG, infer(cluster="region")),
    ("infer, 10,000 clusters", LONG, infer(cluster="family")),
    ("infer, ols, 10,000 clusters", LONG, infer(estimator="ols", cluster="family")),
    ("infer, sampling weights", LONG, infer(weights="weight", weight_type="sampling")),
    (
        "infer_at 10,000 points",
        LONG,
        lambda model, data: rr.fit(model, data).infer_at(data[:10_000]),
    ),
    (
        "compare_slopes, one number",
        LONG,
        lambda _, data: rr.compare_slopes("y ~ x0", data, group="arm"),
    ),
]


def survey(peers: Peers) -> Iterator[Row]:
    """Many levels, predictors, clusters and points, at the defaults, on all cores and printed"""

    @cache
    def yardstick(shape: Shape) -> float:
        table = table_of(shape)
        x = np.c_[table.site.factorize()[0], table.filter(like="x")]
        return peers.fastest(["summary(lmrob), any model"], [(x, table.y.to_numpy())], 2).seconds

    def row(name: str, shape: Shape, call: Callable[[], object]) -> Row:
        ours, theirs = best_time(lambda: repr(call())), yardstick(shape)
        ratio = ours / theirs
        return Row(f"{name}, {shape}", ours, "summary(lmrob)", theirs, ratio, MOST_YARDSTICKS, True)

    for shape in (FACTOR, LONG):
        table = table_of(shape)
        arrays, polars = arrays_of(table), pl.DataFrame(table.to_dict("list"))
        yield row("infer, pandas", shape, partial(infer(), shape.formula, table))
        yield row("infer, Polars", shape, partial(infer(), shape.formula, polars))
        yield row("infer, arrays", shape, partial(infer(), *arrays))
        yield row("infer, C", shape, partial(in_c, *arrays))
    for name, shape, call in CASES:
        yield row(name, shape, partial(call, shape.formula, table_of(shape)))
