"""Each regression call at its defaults on a model of nine coefficients, and single large fits."""

import os
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

import robreg_core as rr

from .peers import Peers
from .quantiles import covariates_and_factors
from .sections import Row, against_peer, best_time

MODEL = "y ~ x + age + z + sex + site"
# For each number of rows, how many times faster than the yardstick the default fit must be.
SIZES = {300: 1, 3000: 2, 30_000: 5}
MOST_YARDSTICKS = 5

CALLS: dict[str, Callable[[pd.DataFrame], object]] = {
    **{
        f"infer, {name}": lambda data, name=name: rr.fit(MODEL, data, estimator=name).infer()
        for name in ("rank", "quantile", "ols", "huber")
    },
    "compare_slopes, three predictors": partial(rr.compare_slopes, "y ~ x + age + z", group="sex"),
    "compare_lines, one predictor": partial(rr.compare_lines, "y ~ x", group="sex"),
    "equal_lines_test, five groups": partial(rr.equal_lines_test, "y ~ x + age", group="site"),
    "linearity_test, one predictor": partial(rr.linearity_test, "y ~ x"),
    "linearity_test": partial(rr.linearity_test, MODEL),
    "smooth, one predictor": partial(rr.smooth, "y ~ x"),
    "smooth, two predictors": partial(rr.smooth, "y ~ x + age"),
    "smooth": partial(rr.smooth, MODEL),
    "correlation": lambda data: rr.correlation(data.x, data.y),
    "fit, drop_leverage": partial(rr.fit, MODEL, drop_leverage=True),
    "fit, rank": partial(rr.fit, MODEL, estimator="rank"),
}


def everyday_table(n: int) -> pd.DataFrame:
    x, y = covariates_and_factors(n)
    table = pd.DataFrame({"x": x[:, 0], "age": x[:, 1].astype(int), "z": x[:, 2]})
    return table.assign(sex=x[:, 3].astype(int), site=(x[:, 4:] @ range(1, 5)).astype(int), y=y)


def printed(call: Callable[[pd.DataFrame], object], data: pd.DataFrame) -> float:
    return best_time(lambda: repr(call(data)))


def everyday(peers: Peers) -> Iterator[Row]:
    """A model of nine coefficients, at the defaults, on all cores and printed"""
    for n, target in SIZES.items():
        codes = everyday_table(n)
        x, y = codes.drop(columns="y").to_numpy(float), codes.y.to_numpy()
        data = codes.assign(
            sex=codes.sex.map("fm".__getitem__), site=codes.site.map("abcde".__getitem__)
        )
        peer = peers.fastest(["summary(lmrob)"], [(x, y)])
        ours = printed(lambda table: rr.fit(MODEL, table).infer(), data)
        yield against_peer(f"infer, n = {n:,}", ours, peer, target, "")
        for name, call in CALLS.items():
            ours = printed(call, data)
            case, ratio = f"{name}, n = {n:,}", ours / peer.seconds
            yield Row(case, ours, peer.name, peer.seconds, ratio, MOST_YARDSTICKS, at_most=True)
        ours = best_time(partial(rr.smooth, x[:, 0].copy(), y, method="lowess"))
        yield against_peer(f"lowess, n = {n:,}", ours, peers.fastest(["lowess"], [(x, y)]), 2, "")


def on_cores(count: int, call: Callable[[], object]) -> float:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        return best_time(call)
    finally:
        os.sched_setaffinity(0, allowed)


def fit_threads(_: Peers) -> Iterator[Row]:
    """One fit of nine coefficients, on two cores against one"""
    for n in (100_000, 1_000_000):
        x, y = covariates_and_factors(n)
        for name in ("mm", "huber", "ols", "rank"):
            two, one = (on_cores(count, partial(rr.fit, x, y, estimator=name)) for count in (2, 1))
            yield Row(f"{name}, n = {n:,}", two, "one core", one, one / two, 1.6)
