"""What the tests of Spearman's and Kendall's correlations need beyond the estimate."""

import itertools
import math
from collections import defaultdict
from functools import lru_cache, partial

import numpy as np

from robreg_core import _core
from robreg_core._inference import evidence
from robreg_core._input import Floats, Rows, tie_counts

# The exact law is found up to 10 rows, and up to 20 where ties leave as little to count.
MOST_EXACT_ROWS = 20
_MOST_EXACT_STATES = 2**10


def _centred_ranks(ties: Rows) -> Rows:
    """Twice each distinct value's midrank, less their mean: whole numbers."""
    ranks: Rows = 2 * ties.cumsum() - ties - ties.sum()
    return ranks


def _levels(values: Floats) -> Rows:
    return np.unique(values, return_inverse=True)[1]


def kendall_z(x: Floats, y: Floats) -> float:
    """Kendall's score over its standard deviation under independence, given the ties."""
    n = len(x)
    ordered_pairs, ordered_triples = n * (n - 1.0), n * (n - 1.0) * (n - 2)
    untied_pairs = untied_triples = 1.0
    for counts in map(tie_counts, (x, y)):
        pairs = counts * (counts - 1.0)
        untied_pairs *= ordered_pairs - pairs.sum()
        untied_triples *= ordered_triples - pairs @ (counts - 2.0)
    variance = untied_pairs / (2 * ordered_pairs) + untied_triples / (9 * ordered_triples)
    return _core.kendall_score(x, y) / math.sqrt(variance)


@lru_cache(maxsize=256)
def _exact_law(method: str, first: tuple[int, ...], second: tuple[int, ...]) -> Floats:
    """The chance of each score from -m to m, over all pairings of variables with these ties.

    The first variable's distinct values take their partners in ascending order. What they add to
    the score depends only on the state: how many of each value of the second are already taken.
    """
    ranks_1, ranks_2 = (_centred_ranks(np.array(ties)).tolist() for ties in (first, second))
    n = sum(first)
    largest = n * (n - 1) // 2 if method == "kendall" else n * (n * n - 1) // 3
    nothing = partial(np.zeros, 2 * largest + 1)
    laws = {(0,) * len(second): np.eye(1, 2 * largest + 1, largest)[0]}
    for count, rank in zip(first, ranks_1, strict=True):
        following: dict[tuple[int, ...], Floats] = defaultdict(nothing)
        for taken, law in laws.items():
            free = [j for j, total in enumerate(second) if taken[j] < total]
            for partners in itertools.combinations_with_replacement(free, count):
                state, ways, gain = list(taken), 1, 0
                for j in set(partners):
                    times = partners.count(j)
                    state[j] += times
                    ways *= math.comb(second[j] - taken[j], times)
                    if method == "kendall":
                        gain += times * (sum(taken[:j]) - sum(taken[j + 1 :]))
                    else:
                        gain += times * rank * ranks_2[j]
                if ways:
                    low, high = max(gain, 0), len(law) + min(gain, 0)
                    following[tuple(state)][low:high] += ways * law[low - gain : high - gain]
        laws = following
    chances: Floats = laws[second] / laws[second].sum()
    return chances


def exact_pvalue(method: str, x: Floats, y: Floats, alternative: str) -> float | None:
    """The share of all pairings of x with y that are as extreme. None if there are too many."""
    if len(x) > MOST_EXACT_ROWS:
        return None
    ties = tie_counts(x), tie_counts(y)
    (states, second), (_, first) = sorted((int(np.prod(t + 1)), tuple(t.tolist())) for t in ties)
    if states > _MOST_EXACT_STATES:
        return None
    if method == "kendall":
        score = _core.kendall_score(x, y)
    else:
        score = float(_centred_ranks(ties[0])[_levels(x)] @ _centred_ranks(ties[1])[_levels(y)])
    law = _exact_law(method, first, second)
    scores = np.arange(len(law), dtype=np.float64) - len(law) // 2
    return min(float(law[evidence(scores, alternative) >= evidence(score, alternative)].sum()), 1.0)


def log_orders(counts: Rows) -> float:
    """The logarithm of the number of orders that ties of these sizes make alike."""
    from scipy import special

    return float(special.gammaln(counts[counts > 1] + 1).sum())


def least_pvalue(x: Floats, y: Floats, alternative: str) -> float:
    """The chance of the observed pairing itself, which no approximate p-value may fall below."""
    ties = tie_counts(x), tie_counts(y)
    log_chance = log_orders(ties[0]) + log_orders(ties[1]) - math.lgamma(len(x) + 1)
    if max(map(len, ties)) < len(x) and math.exp(min(log_chance, 0)) > 0:
        log_chance -= log_orders(np.unique(x + 1j * y, return_counts=True)[1])
    mirrored = alternative == "two-sided" and any((t == t[::-1]).all() for t in ties)
    return min((1 + mirrored) * math.exp(log_chance), 1.0)


def spearman_variance(x: Floats, y: Floats, r: float) -> float:
    """The sandwich variance of Spearman's r, which assumes no independence."""
    levels = _levels(x), _levels(y)
    ranks = [_centred_ranks(np.bincount(level))[level] / len(x) for level in levels]
    scales = [float(rank.std()) for rank in ranks]
    u, v = ranks[0] / scales[0], ranks[1] / scales[1]
    influence = u * v - r * (u * u + v * v) / 2
    # A row also moves the ranks of all the others.
    for level, scale, residual in zip(levels, scales, (v - r * u, u - r * v), strict=True):
        sums = np.bincount(level, residual)
        influence += (sums - 2 * sums.cumsum())[level] / (len(x) * scale)
    return float(influence.var()) / (len(x) - 3)
