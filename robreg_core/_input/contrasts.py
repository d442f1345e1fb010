"""The reader of `compare=`: a factor's levels in; labelled weights over them out."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from robreg_core._input.arrays import Floats, as_vector
from robreg_core._input.labels import keyed, locate
from robreg_core._input.text import listing
from robreg_core.errors import InputError

Compare: TypeAlias = str | Mapping[Any, Any]


@dataclass(frozen=True)
class Contrasts:
    """Linear functions of a factor's levels.

    Where each is one level less another, `pairs` has their positions, and otherwise it is empty.
    """

    labels: list[str]
    n_levels: int
    pairs: Sequence[tuple[int, int]] = ()
    given: Floats | None = None

    @cached_property
    def weights(self) -> Floats:
        """A row per contrast and a column per level. For all pairs of many levels it is large."""
        if self.given is not None:
            return self.given
        first, second = np.array(self.pairs).T
        unit = np.eye(self.n_levels)
        return np.asarray(unit[first] - unit[second])


def read_contrasts(
    compare: object, levels: Sequence[Any], name: str, control: int = 0
) -> Contrasts:
    """`"pairwise"`, `"control"`, or a dict from a label to weights: a list, or a dict by level.

    `name` is what errors call the factor, and `control` is that level's position.
    """
    count = len(levels)
    if isinstance(compare, Mapping) and compare:
        rows = [_weights(label, given, levels, name) for label, given in compare.items()]
        return Contrasts(list(map(str, compare)), count, given=np.array(rows))
    if not isinstance(compare, str) or compare not in ("pairwise", "control"):
        raise InputError(
            "compare must be 'pairwise', 'control' or a dict from a label to weights over the "
            f"levels of {name} ({listing(levels)}), not {compare!r:.60}"
        )
    if count < 2:
        raise InputError(f"{name} has only the level {listing(levels)}; compare= needs two")
    if compare == "pairwise":
        pairs = list(itertools.combinations(range(count), 2))
    else:
        pairs = [(other, control) for other in range(count) if other != control]
    return Contrasts([f"{levels[i]} - {levels[j]}" for i, j in pairs], count, pairs)


def _weights(label: object, given: Any, levels: Sequence[Any], name: str) -> Floats:
    what, available = f"the contrast {label!r}", f"the levels of {name} are {listing(levels)}"
    if (named := keyed(given, levels)) is not None:
        weights = np.zeros(len(levels))
        values = as_vector(list(named.values()), what)
        for level, position, value in zip(named, locate([*named], levels), values, strict=True):
            if position is None:
                raise InputError(f"{what} names {level!r}, which is not a level; {available}")
            weights[position] += value
    elif not np.iterable(given) or isinstance(given, str):
        raise InputError(
            f"{what} must be a list of weights or a dict from level to weight, not {given!r:.60}; "
            f"{available}"
        )
    elif len(weights := as_vector(given, what)) != len(levels):
        raise InputError(f"{what} has {len(weights)} weights for {len(levels)} levels; {available}")
    if np.isnan(weights).any():
        raise InputError(f"{what} has a missing weight")
    if not weights.any():
        raise InputError(f"{what} has no weight other than 0; {available}")
    return weights
