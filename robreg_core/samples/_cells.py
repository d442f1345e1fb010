"""The cells of a factorial design, as the ANOVA and the pairwise comparisons see them."""

import itertools
from typing import NamedTuple

from robreg_core._inference import TrimmedGroup, trimmed_group
from robreg_core._input import Factorial, check_flag
from robreg_core.results import CellMeans
from robreg_core.samples._reporting import trimmed_name


class Cells(NamedTuple):
    """Cells run through the between factors, then the within factors, the last fastest."""

    order: tuple[int, ...]
    """The factors' positions in the formula, in that order."""
    labels: list[tuple[str, ...]]
    """Each cell's level of each factor, in formula order."""
    groups: list[TrimmedGroup]


def summarize_cells(design: Factorial, trim: float, tie_correction: bool) -> Cells:
    ties = check_flag("tie_correction", tie_correction)
    columns = [column for block in design.blocks for column in block.T]
    order = tuple(sorted(range(len(design.factors)), key=design.within.__getitem__))
    labels = [
        tuple(str(level) for _, level in sorted(zip(order, cell, strict=True)))
        for cell in itertools.product(*(design.levels[factor] for factor in order))
    ]
    names = (" and ".join(map("{} = {!r}".format, design.factors, cell)) for cell in labels)
    groups = [
        trimmed_group(column, trim, name, tie_correction=ties)
        for column, name in zip(columns, names, strict=True)
    ]
    return Cells(order, labels, groups)


def cell_figure(design: Factorial, cells: Cells, trim: float, alpha: float) -> CellMeans:
    response = f"{design.response} ({trimmed_name(trim)})"
    return CellMeans(response, design.factors, cells.order[-1], cells.labels, cells.groups, alpha)
