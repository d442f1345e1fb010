"""An orthonormal basis of a design, and the rows on which a contrast rests."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robreg_core._input import Floats, with_intercept

# Keeps a column in the design when all its rows are rejected.
_LEAST_WEIGHT = 1e-24
_BLOCK_VALUES = 2**22
# A row whose hat value is this close to 1 alone fixes a coefficient.
LEAST_FREEDOM = 1e-10


class Basis(NamedTuple):
    """Orthonormal columns `q`, the first constant, with `design @ to_coef == q`."""

    q: Floats
    to_coef: Floats


def orthonormal_basis(x: Floats, weights: Floats | None = None) -> Basis:
    """With `weights`, that of the design whose rows are scaled by their roots."""
    centre = x.mean(axis=0) if weights is None else weights @ x / weights.sum()
    design = with_intercept(x - centre)
    if weights is not None:
        design *= np.sqrt(np.maximum(weights, _LEAST_WEIGHT))[:, None]
    q, r = np.linalg.qr(design)
    to_coef = np.linalg.inv(r)
    to_coef[0] -= centre @ to_coef[1:]
    return Basis(q, to_coef)


def residual_freedom(q: Floats) -> Floats:
    """1 - h for each row of an orthonormal basis, kept above 0."""
    freedom: Floats = np.maximum(1 - np.einsum("ij,ij->i", q, q), LEAST_FREEDOM)
    return freedom


def variance_shares(
    x: Floats, contrasts: Floats, weights: Floats | None = None
) -> Iterator[Floats]:
    """Each row's share of each contrast's least squares variance, in blocks of contrasts."""
    q, to_coef = orthonormal_basis(x, weights)
    directions = contrasts @ to_coef
    directions /= np.hypot.reduce(directions, axis=1, keepdims=True)
    step = max(1, _BLOCK_VALUES // len(q))
    for first in range(0, len(directions), step):
        yield np.square(directions[first : first + step] @ q.T)


def effective_rows(x: Floats, weights: Floats | None, contrasts: Floats) -> Floats:
    """For each contrast, Kish's count of the rows on which it rests."""
    blocks = variance_shares(x, contrasts, weights)
    squares: Floats = np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])
    return 1 / squares
