"""Quantile regression beside quantreg, and the MCD and Qn beside robustbase."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import robreg_core as rr

from .data import Floats
from .peers import Peers
from .sections import Row, against_peer, best_time

# As in peers.R.
RESAMPLES = 499
PERCENTILES = np.arange(1, 100) / 100


def covariates_and_factors(n: int) -> tuple[Floats, Floats]:
    """A normal, a whole-number and a lognormal variable, and factors of two and five levels."""
    rng = np.random.default_rng(n)
    numbers = [rng.normal(size=n), rng.integers(18, 80, n), rng.lognormal(size=n)]
    factors = [rng.integers(2, size=n), rng.integers(5, size=(n, 1)) == range(1, 5)]
    x = np.column_stack([*numbers, *factors])
    return x, x @ [1, 0.05, 0.5, 0.5, 0.2, 0.4, 0.6, 0.8] + rng.standard_t(3, n)


def normal_predictors(n: int, p: int) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(n)
    x = rng.normal(size=(n, p))
    return x, x.sum(axis=1) + rng.standard_t(3, n)


def loss_note(x: Floats, y: Floats, q: Floats, objective: Floats, answers: Floats) -> str:
    theirs = []
    for level, coef in zip(q, answers.reshape(len(q), -1), strict=True):
        residuals = y - coef[0] - x @ coef[1:]
        theirs.append(residuals @ (level - (residuals < 0)))
    return f"objective ratio {np.max(objective / theirs):.9f}"


def quantiles(peers: Peers) -> Iterator[Row]:
    """Quantile regression"""
    for n in (300, 3000, 30_000):
        x, y = covariates_and_factors(n)
        infer = rr.fit(x, y, estimator="quantile").infer
        # Without a seed, the second try would reuse the replicates of the first.
        ours = best_time(partial(infer, "bootstrap", n_resamples=RESAMPLES, rng=1, workers=1))
        names = ["boot.rq(pwxy)", *(["boot.rq"] if n < 10_000 else [])]
        peer = peers.fastest(names, [(x, y)], repeats=3 if n < 1000 else 1)
        yield against_peer(f"{RESAMPLES} resamples, n = {n:,}, one thread", ours, peer, 10, "")

    x, y = normal_predictors(5000, 200)
    fit = partial(rr.fit, x, y, estimator="quantile")
    peer = peers.fastest(["rq.fit(fn)"], [(x, y)])
    note = loss_note(x, y, np.array([0.5]), np.array([fit().objective]), peer.answers)
    yield against_peer("one fit, 5,000 x 200", best_time(fit), peer, 2, note)

    x, y = normal_predictors(50_000, 19)
    grid = partial(rr.fit_quantiles, x, y, q=PERCENTILES)
    peer = peers.fastest(["rq.fit.pfnb"], [(x, y)], repeats=2)
    note = loss_note(x, y, PERCENTILES, grid().objective, peer.answers)
    yield against_peer("99 quantiles, 50,000 x 20", best_time(grid), peer, 5, note)


def scatter(peers: Peers) -> Iterator[Row]:
    """Robust covariance and scale"""
    rng = np.random.default_rng(0)
    for n, p, count, target in ((200, 5, 20, 10), (100_000, 10, 1, 5)):
        tables = rng.normal(size=(count, n, p))
        tables[:, : n // 10] += 5
        peer = peers.fastest(["covMcd"], [(table[:, :-1], table[:, -1]) for table in tables])
        ours = np.mean([best_time(partial(rr.mcd, table), 0.3 / count) for table in tables])
        gaps = [rr.mcd(table).objective for table in tables] - peer.answers.ravel()
        note = f"objective lower in {sum(gaps < -1e-9)}, higher in {sum(gaps > 1e-9)} of {count}"
        yield against_peer(f"mcd, {n:,} x {p}", float(ours), peer, target, note)
    values = rng.normal(size=1_000_000)
    peer = peers.fastest(["Qn"], [(values[:, None], values)], repeats=1)
    ours = best_time(partial(rr.qn_scale, values))
    yield against_peer("qn_scale, 1,000,000 values", ours, peer, 5, "")
