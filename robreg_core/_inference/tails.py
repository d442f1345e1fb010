"""Bootstrapping a quantile that has few values beyond it.

A resample holds nothing beyond the sample's extreme, though the population's quantile may well lie
there. So in each resample the extreme is moved out, by the gap that an exponential tail would leave
to the next value.
"""

import math
from collections.abc import Sequence

import numpy as np

from robreg_core._input import Floats
from robreg_core.errors import InputError

# Counts of values beyond the quantile. With fewer no test holds; with more, the plain one does.
_FEWEST_BEYOND = 2
_ENOUGH_BEYOND = 6
_TAIL_VALUES = 4
# Keeps ceil(2 / (1 - 0.9)) at 20.
_QUOTIENT_ROUNDING = 1e-9


def size_needed(q: float) -> int:
    """The smallest group whose quantile `q` can be tested."""
    return math.ceil(min(_FEWEST_BEYOND / min(q, 1 - q), 2.0**53) * (1 - _QUOTIENT_ROUNDING))


def require_size(size: int, quantiles: Sequence[float], name: str) -> None:
    outermost = max(quantiles, key=size_needed)
    if size < (needed := size_needed(outermost)):
        raise InputError(
            f"too few values in {name}: a test of the {outermost:g} quantile needs at least "
            f"{needed:,}, and there are {size:,}"
        )


def _next_gap(descending: Floats) -> float:
    """The tail's mean excess, shared among the values that tie for the extreme."""
    tail = descending[: min(_TAIL_VALUES, len(descending) // 2) + 1]
    excess = float(np.sum(tail - tail[-1])) / (len(tail) - 1)
    return excess / int(np.count_nonzero(tail == tail[0]))


def extensions(values: Floats, quantiles: Sequence[float]) -> list[float]:
    """For each quantile, how far the nearer extreme moves: down if negative."""
    # The median has no nearer extreme.
    beyond = [math.inf if q == 0.5 else len(values) * min(q, 1 - q) for q in quantiles]
    if min(beyond) >= _ENOUGH_BEYOND:
        return [0.0] * len(quantiles)
    ordered = np.sort(values)
    down, up = -_next_gap(-ordered), _next_gap(ordered[::-1])
    shares = (max(_ENOUGH_BEYOND - m, 0) / (_ENOUGH_BEYOND - _FEWEST_BEYOND) for m in beyond)
    return [share * (down if q < 0.5 else up) for q, share in zip(quantiles, shares, strict=True)]
