"""Effect sizes, contrasts and correlations, beside WRS2."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import robreg_core as rr

from .peers import Peers
from .sections import Row, against_peer, best_time


def toolbox(peers: Peers) -> Iterator[Row]:
    """Effect sizes, contrasts and correlations, on one thread"""
    rng, run = np.random.default_rng(1), {"workers": 1, "rng": 1}
    for n in (90, 3000):
        y, numbers = rng.standard_t(3, n), rng.standard_t(3, (n, 30))
        f, g = np.arange(n) % 2, np.arange(n) % 3
        table = {"y": y, "f": f, "g": g, "x": numbers[:, 0]}
        size = partial(rr.effect_size, "y ~ f", table, **run)
        two = partial(rr.compare_correlations, "y ~ x", table, group="f", **run)
        for case, call, peer_name, x in (
            ("effect_size", size, "akp.effect", [f]),
            ("effect_size, explanatory", partial(size, kind="explanatory"), "yuen.effect.ci", [f]),
            ("pairwise, 2 x 3", partial(rr.pairwise, "y ~ f * g", table), "mcp2atm", [f, g]),
            (
                "correlation_matrix of 30",
                partial(rr.correlation_matrix, numbers),
                "pball",
                numbers.T,
            ),
            ("compare_correlations", two, "twocor", [f, table["x"]]),
        ):
            peer = peers.fastest([peer_name], [(np.column_stack(x).astype(float), y)], 2)
            yield against_peer(f"{case}, n = {n:,}", best_time(call), peer, 2, "")
