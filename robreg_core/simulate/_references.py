"""Runs whose data lack a factor's reference level, so that rows of one name mean another thing."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

_LEVEL = re.compile(r"((?:C\((\w+)[^)]*\))|[^:\[]+)\[T\.(.*?)\](?=:|$)")
_TERM = re.compile(r"(?:[^:\[]|\[.*?\])+")


def reference_labels(labels: Sequence[str], arguments: Sequence[Any]) -> tuple[str, ...]:
    """For each factor in `labels`, the label that its reference level would have, as `f[T.a]`.

    That is the one level without a row, in whichever of the procedure's `arguments` is its table.
    """
    named: dict[tuple[str, str], set[str]] = {}
    for label in labels:
        for factor, column, level in _LEVEL.findall(label) if "[T." in label else ():
            named.setdefault((factor, column or factor), set()).add(level)
    references = []
    for (factor, column), levels in named.items():
        for table in arguments:
            if column in (table if isinstance(table, Mapping) else getattr(table, "columns", ())):
                others = set(map(str, set(table[column]))) - levels
                references += [f"{factor}[T.{level}]" for level in others if len(others) == 1]
                break
    return tuple(references)


def displaced_rows(labels: Sequence[str], references: Sequence[str]) -> list[int]:
    """The rows of a study that a run measures from a level which has a row in other runs.

    They are the factor's rows, and those that hold at its reference: the intercept, and whatever
    interacts with it.
    """
    terms = [set(_TERM.findall(label)) - {"Intercept"} for label in labels]
    with_rows = set().union(*terms)
    factors = [label.partition("[T.")[0] + "[T." for label in references if label in with_rows]
    displaced = []
    for factor in factors:
        for row in terms:
            if (rest := {term for term in row if not term.startswith(factor)}) != row:
                displaced += [row, rest]
    return [j for j, row in enumerate(terms) if row in displaced]
