"""Factor levels with so few rows that their sampling error can hardly be estimated from them."""

import numpy as np

from robreg_core._inference import two_valued
from robreg_core._input import Floats, Group, Mask
from robreg_core.regression._basis import hat_values, orthonormal_basis, variance_shares

_RARE = 3
# In a smaller sample every level is small, and the caller has been warned of that.
_ROWS_TO_BE_RARE_AMONG = 20
# A level's only row shows nothing of its error. Missing this share of a variance turns a level of
# .05 into .07.
_UNSEEN_SHARE = 0.15
# What two levels of three rows give to their difference.
_ENOUGH_DF = 4
_ROUNDING = 1e-9
RARE_LEVEL = (
    f"a factor level or dummy with at most {_RARE} rows; merge it with another, or leave it out"
)


def may_have_dummies(x: Floats) -> bool:
    """The first rows usually show at once that there is none."""
    return any(len(set(column)) <= 2 for column in x[:6].T.tolist())


def _rare_levels(group: Group) -> set[tuple[int, ...]]:
    """The sets of at most `_RARE` observations that have a mean of their own in the model.

    Such a set's indicator is a sum of dummies, so that the dummies' hat matrix sums over the set
    to its size. That finds reference levels and the cells of interactions too. A row stands in
    its set as often as its frequency says.
    """
    if not may_have_dummies(group.x) or not (dummies := two_valued(group.x)).any():
        return set()
    levels_only = group._replace(x=group.x[:, dummies])
    if group.frequencies is None:
        levels_only = levels_only._replace(weights=None, weight_type=None)
    q = orthonormal_basis(levels_only).q
    (rows,) = (hat_values(group, q) > 1 / _RARE - _ROUNDING).nonzero()
    if group.frequencies is not None:
        q /= np.sqrt(group.frequencies)[:, None]
        rows = rows.repeat(group.frequencies[rows])
    hat = q[rows] @ q[rows].T
    levels = set()
    for nearest in np.argsort(-hat, axis=1)[:, :_RARE]:
        for size in range(1, nearest.size + 1):
            if hat[np.ix_(nearest[:size], nearest[:size])].sum() > size - _ROUNDING:
                levels.add(tuple(sorted(rows[nearest[:size]].tolist())))
                break
    return levels


def _rare_level_df(group: Group, contrasts: Floats) -> Floats:
    """For each contrast, Welch's degrees of freedom from the rare levels' shares of its variance.

    They are infinite if it rests on none, and 0 if it rests on a level's only row.
    """
    inverse, unseen = np.zeros((2, len(contrasts)))
    if not (levels := _rare_levels(group)):
        return np.full(len(contrasts), np.inf)
    shares = np.concatenate(
        [
            np.column_stack([block[:, np.unique(level)].sum(axis=1) for level in levels])
            for block in variance_shares(group, contrasts)
        ]
    )
    for level, share in zip(levels, shares.T, strict=True):
        if len(level) == 1:
            unseen += share
        else:
            inverse += share**2 / (len(level) - 1)
    with np.errstate(divide="ignore"):
        return np.where(unseen > _UNSEEN_SHARE, 0.0, 1 / inverse)


def rests_on_rare_levels(group: Group, contrasts: Floats) -> Mask:
    """The contrasts that a method without degrees of freedom of their own cannot test."""
    df = _rare_level_df(group, contrasts)
    return df == 0 if group.n < _ROWS_TO_BE_RARE_AMONG else df < _ENOUGH_DF - _ROUNDING
