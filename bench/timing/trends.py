"""Trends in many series, and Passing-Bablok regression."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import robreg_core as rr

from .peers import Peers
from .sections import Row, against_peer, best_time


def trends(peers: Peers) -> Iterator[Row]:
    """Trends and method comparison, at the defaults and on all cores"""
    from skyborn.calc import mann_kendall_multidim

    rng = np.random.default_rng(0)
    for count, n, target in ((20_000, 40, 5), (500, 500, 20), (5000, 120, None), (4, 10_000, None)):
        y = rng.normal(size=(n, count)) + np.linspace(0, 1, n)[:, None]
        theirs = best_time(partial(mann_kendall_multidim, y, axis=0))
        ours = best_time(lambda y=y: repr(rr.trend(y, progress=False)))
        case = f"trend, {count:,} series of {n:,}"
        yield Row(case, ours, "skyborn", theirs, theirs / ours, target)

    x, y = rng.lognormal(size=110) * (1 + 0.08 * rng.normal(size=(2, 110)))
    peer = peers.fastest(["mcreg"], [(x[:, None], y)], 2)
    ours = best_time(lambda: rr.fit(x, y, estimator="passing_bablok").infer(n_resamples=999, rng=1))
    yield against_peer("passing_bablok, 999 resamples of 110 rows", ours, peer, 100, "")
