"""The cells of a factorial design, as the ANOVA and the pairwise comparisons see them."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from robreg_core._inference import (
    TrimmedGroup,
    borrow_spread,
    trimmed_group,
    widen_if_skewed,
    winsorize,
)
from robreg_core._input import Factorial, Floats
from robreg_core.results import CellMeans
from robreg_core.samples._reporting import trimmed_name
from robreg_core.samples._trimmed_tests import rounding_noise

# The error of a decomposition, as a share of the covariance root's largest entry.
_ROOT_ROUNDING = 1e-14

# Three or more groups give more chances than two of a standard error that is too small.
_LARGEST_TO_WIDEN = 29


class Cells(NamedTuple):
    """Cells run through the between factors, then the within factors, the last fastest."""

    order: tuple[int, ...]
    """The factors' positions in the formula, in that order."""
    labels: list[tuple[str, ...]]
    """Each cell's level of each factor, in formula order."""
    groups: list[TrimmedGroup]


def summarize_cells(design: Factorial, trim: float, tie_correction: bool) -> Cells:
    columns = [column for block in design.blocks for column in block.T]
    order = tuple(sorted(range(len(design.factors)), key=design.within.__getitem__))
    labels = [
        tuple(str(level) for _, level in sorted(zip(order, cell, strict=True)))
        for cell in itertools.product(*(design.levels[factor] for factor in order))
    ]
    names = (" and ".join(map("{} = {!r}".format, design.factors, cell)) for cell in labels)
    groups = [
        trimmed_group(column, trim, name, tie_correction=tie_correction)
        for column, name in zip(columns, names, strict=True)
    ]
    return Cells(order, labels, groups)


def borrow_among_cells(design: Factorial, cells: Cells) -> Cells:
    return cells if any(design.within) else cells._replace(groups=borrow_spread(cells.groups))


def widen_skewed_cells(design: Factorial, cells: Cells, *, floors_only: bool = False) -> Cells:
    """For independent cells."""
    sizes = {} if len(cells.groups) == 2 else {"largest": _LARGEST_TO_WIDEN}

    def widen(group: TrimmedGroup, block: Floats) -> TrimmedGroup:
        values = block[:, 0]
        if floors_only and not _has_floor_or_ceiling(group, values):
            return group
        return widen_if_skewed(group, values, **sizes)

    return cells._replace(groups=list(map(widen, cells.groups, design.blocks)))


def _has_floor_or_ceiling(group: TrimmedGroup, values: Floats) -> bool:
    """Whether the least or the greatest value outlasts the trimming."""
    ends = values.min(), values.max()
    return any(np.count_nonzero(values == end) > group.pulled_in for end in ends)


def relative_means(cells: Cells) -> Floats:
    """The trimmed means less the first, so that a large offset costs no accuracy."""
    return np.array([group.mean - cells.groups[0].mean for group in cells.groups])


def covariance_roots(design: Factorial, cells: Cells) -> Floats:
    """For each independent group, a square L such that L L' is its trimmed means' covariance."""
    width = design.blocks[0].shape[1]
    if width == 1:
        return np.array([group.se for group in cells.groups]).reshape(-1, 1, 1)
    roots = np.zeros((len(design.blocks), width, width))
    for index, (root, block) in enumerate(zip(roots, design.blocks, strict=True)):
        groups = cells.groups[index * width : (index + 1) * width]
        winsorized = winsorize(block, [group.pulled_in for group in groups])
        winsorized -= winsorized[0].copy()
        triangle = np.asarray(np.linalg.qr(winsorized - winsorized.mean(axis=0), mode="r"))
        root[:, : len(triangle)] = triangle.T / math.sqrt(groups[0].kept * (groups[0].kept - 1))
    return roots


def contrast_noise(cells: Cells, roots: Floats) -> float:
    """The standard error that rounding alone can give to a contrast."""
    width = roots.shape[1]
    return _ROOT_ROUNDING * float(np.abs(roots).max()) + (
        rounding_noise(*cells.groups) / width if width > 1 else 0
    )


def cell_figure(design: Factorial, cells: Cells, trim: float, alpha: float) -> CellMeans:
    response = f"{design.response} ({trimmed_name(trim)})"
    return CellMeans(response, design.factors, cells.order[-1], cells.labels, cells.groups, alpha)
