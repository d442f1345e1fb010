"""An orthonormal basis of a design, and the rows on which a contrast rests."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group

# Keeps a column in the design when all its rows are rejected.
_LEAST_WEIGHT = 1e-24
_BLOCK_VALUES = 2**22
# A row whose hat value is this close to 1 alone fixes a coefficient.
LEAST_FREEDOM = 1e-10


class Basis(NamedTuple):
    """Orthonormal columns `q`, any intercept's first, with `design @ to_coef == q`.

    Each row of that design is multiplied by the root of its weight, of whichever type.
    """

    q: Floats
    to_coef: Floats


def orthonormal_basis(group: Group, weights: Floats | None = None) -> Basis:
    """`weights`, such as a fit's, multiply the group's own."""
    own = np.ones(len(group.y)) if weights is None else np.maximum(weights, _LEAST_WEIGHT)
    return Basis(*_core.hat_basis(group.to_core(), own))


def hat_values(group: Group, q: Floats) -> Floats:
    """For one copy of each row, from the group's orthonormal basis."""
    hat: Floats = np.einsum("ij,ij->i", q, q) / group.copies
    return hat


def residual_freedom(group: Group, q: Floats) -> Floats:
    """1 - h for one copy of each row, kept above 0."""
    return np.maximum(1 - hat_values(group, q), LEAST_FREEDOM)


def row_scores(group: Group, q: Floats, psi: Floats) -> Floats:
    """Rows whose outer products add up to the middle of a sandwich, given psi of each residual.

    The copies of a row add their variances, but a sampling weight multiplies the deviation.
    """
    scores: Floats = q * (np.sqrt(group.shares) * psi)[:, None]
    return scores


def variance_shares(
    group: Group, contrasts: Floats, weights: Floats | None = None
) -> Iterator[Floats]:
    """Each row's share of each contrast's least squares variance, in blocks of contrasts."""
    q, to_coef = orthonormal_basis(group, weights)
    directions = contrasts @ to_coef
    directions /= np.hypot.reduce(directions, axis=1, keepdims=True)
    step = max(1, _BLOCK_VALUES // len(q))
    for first in range(0, len(directions), step):
        block = np.square(directions[first : first + step] @ q.T)
        if group.weight_type == "sampling":
            block *= group.shares
            block /= block.sum(axis=1, keepdims=True)
        yield block


def effective_rows(group: Group, weights: Floats | None, contrasts: Floats) -> Floats:
    """For each contrast, Kish's count of the observations on which it rests."""
    blocks = variance_shares(group, contrasts, weights)
    squares = [np.einsum("ij,ij->i", block, block / group.copies) for block in blocks]
    counts: Floats = 1 / np.concatenate(squares)
    return counts
