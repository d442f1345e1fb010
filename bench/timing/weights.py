"""Weighted fits, models without an intercept, and tables of counts."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import robreg_core as rr

from .peers import Peers
from .sections import Row, against_peer, best_time

# The R side finds the weights in the last column of x.
_FITS = (
    ("mm", "precision", "lmrob.fit, scaled"),
    ("lts", "precision", "ltsReg, scaled"),
    ("huber", "sampling", "rlm, case weights"),
    ("quantile", "sampling", "rq.wfit"),
)


def weights(peers: Peers) -> Iterator[Row]:
    """Weights"""
    rng = np.random.default_rng(15)
    for n in (200, 20_000):
        x, w = rng.normal(size=(n, 3)), rng.lognormal(0, 0.5, n)
        y = x.sum(axis=1) + rng.standard_t(3, n) / np.sqrt(w)
        for name, weight_type, peer_name in _FITS:
            call = partial(rr.fit, x, y, estimator=name, weights=w, weight_type=weight_type)
            peer = peers.fastest([peer_name], [(np.column_stack([x, w]), y)])
            case = f"{name}, {weight_type} weights, n = {n:,}"
            yield against_peer(case, best_time(call), peer, 2, "")

    dose, rating = np.divmod(np.arange(70), 7)
    shares = np.exp(-((rating - 2 - dose / 5) ** 2) / 4)

    def seconds(total: float) -> float:
        counts = np.ceil(shares / shares.sum() * total)
        fit = partial(rr.fit, dose, rating, weights=counts, weight_type="frequency")
        return best_time(lambda: fit().infer(rng=1, workers=1))

    huge, small = seconds(1e8), seconds(1e3)
    case = "fit and infer, a table for 100 million rows"
    yield Row(case, huge, "one for 1,000", small, huge / small, 2, at_most=True)
