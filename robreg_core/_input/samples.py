"""Readers for one sample, two samples, two variables and factorial designs."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input.arrays import Floats, Rows, as_vector, name_of
from robreg_core._input.formulas import factor_columns, parse_formula, read_response
from robreg_core._input.labels import Labels, read_labels, require_groups
from robreg_core._input.options import check_flag
from robreg_core._input.regression import read_regression
from robreg_core._input.rows import (
    Dropped,
    complete_rows,
    count_dropped,
    match_subjects,
    require_rows,
    split_groups,
)
from robreg_core._input.tables import Table, as_matrix
from robreg_core.errors import InputError


class Sample(NamedTuple):
    """Complete values, in a copy of their own, and the input rows that they come from."""

    name: str
    values: Floats
    rows: Rows
    dropped: Dropped


class Columns(NamedTuple):
    """The complete rows of a numeric table that had `n_input` rows."""

    names: tuple[str, ...]
    values: Floats
    rows: Rows
    dropped: Dropped
    n_input: int


class TwoSamples(NamedTuple):
    """Two groups. If `paired`, equal positions hold the same subject."""

    response: str
    labels: tuple[str, ...]
    values: tuple[Floats, ...]
    rows: tuple[Rows, ...]
    paired: bool
    dropped: Dropped


class Factorial(NamedTuple):
    """A crossed design. Cells run with the last factor fastest.

    `blocks` has a subjects x within-cells array for each cell of the between factors, and `rows`
    the matching row numbers. Without subjects, every factor is between and a block has one
    column. `terms` lists the factors, by position, of each term of the formula.
    """

    response: str
    factors: tuple[str, ...]
    levels: tuple[tuple[Any, ...], ...]
    within: tuple[bool, ...]
    terms: tuple[tuple[int, ...], ...]
    blocks: tuple[Floats, ...]
    rows: tuple[Rows, ...]
    dropped: Dropped


def read_sample(a: Any, *, nan_policy: str = "omit", minimum: int = 1, name: str = "a") -> Sample:
    name = name_of(a, name)
    values = as_vector(a, name)
    rows, dropped = complete_rows({name: values}, (), nan_policy)
    require_rows(rows.size, minimum, name, dropped)
    return Sample(name, values[rows], rows, dropped)


def read_columns(a: Any, *, nan_policy: str = "omit", minimum: int = 1, name: str = "a") -> Columns:
    """A vector, a matrix or a numeric table, as n x p."""
    values, names = as_matrix(a, name)
    rows, dropped = complete_rows({name: values}, (), nan_policy)
    require_rows(rows.size, minimum, name, dropped)
    return Columns(names, values[rows], rows, dropped, len(values))


def read_two_variables(a: Any, b: Any, *, nan_policy: str = "omit", minimum: int = 1) -> Columns:
    """Complete pairs as n x 2, from two arrays, or from "y ~ x" and a table (x comes first)."""
    if isinstance(a, str):
        data = read_regression(a, b, nan_policy=nan_policy)
        if len(data.predictors.names) != 1:
            raise InputError(f"the formula {a!r} must name two numeric columns, as in 'y ~ x'")
        names, dropped = (data.predictors.names[0], data.response), data.dropped
        (group,) = data.groups
        values, rows = np.column_stack([group.x, group.y]), group.rows
    else:
        names = (name_of(a, "a"), name_of(b, "b"))
        first, second = as_vector(a, "a"), as_vector(b, "b")
        rows, dropped = complete_rows({"a": first, "b": second}, (), nan_policy)
        values = np.column_stack([first[rows], second[rows]])
    require_rows(rows.size, minimum, f"the pair {names[0]}, {names[1]}", dropped)
    return Columns(names, values, rows, dropped, rows.size + sum(dropped.values()))


def read_two_samples(
    a: Any,
    b: Any,
    *,
    paired: bool = False,
    subject: Any = None,
    levels: Any = None,
    nan_policy: str = "omit",
    minimum: int = 1,
) -> TwoSamples:
    """Two groups of at least `minimum` values, from two arrays or "y ~ group" and a table."""
    paired = check_flag("paired", paired)
    if isinstance(a, str):
        if paired:
            raise InputError(
                "paired=True is for two arrays; with a formula, name the id column in subject="
            )
        samples = _two_groups(a, Table(b), subject, levels, nan_policy)
    elif subject is not None or levels is not None:
        raise InputError(
            "subject= and levels= need a formula and a table; "
            "for two arrays in matching order, use paired=True"
        )
    else:
        samples = _two_arrays(a, b, paired, nan_policy)
    for label, values in zip(samples.labels, samples.values, strict=True):
        require_rows(values.size, minimum, f"group {label!r}", samples.dropped)
    return samples


def _two_arrays(a: Any, b: Any, paired: bool, nan_policy: str) -> TwoSamples:
    labels = (name_of(a, "a"), name_of(b, "b"))
    if labels[0] == labels[1]:
        response, labels = labels[0], ("a", "b")
    else:
        response = "value"
    first, second = as_vector(a, "a"), as_vector(b, "b")
    if paired:
        rows_1, dropped = complete_rows({"a": first, "b": second}, (), nan_policy)
        rows_2 = rows_1
    else:
        rows_1, dropped = complete_rows({"a": first}, (), nan_policy)
        rows_2, _ = complete_rows({"b": second}, (), nan_policy)
        dropped = count_dropped(dropped, "missing", second.size - rows_2.size)
    values = (first[rows_1], second[rows_2])
    return TwoSamples(response, labels, values, (rows_1, rows_2), paired, dropped)


def _two_groups(text: str, table: Table, subject: Any, levels: Any, nan_policy: str) -> TwoSamples:
    formula = parse_formula(text, table, [subject])
    names = factor_columns(formula)
    if len(names) != 1:
        raise InputError(f"the formula {text!r} must name one grouping column, as in 'y ~ group'")
    y = read_response(formula, table)
    group = read_labels(
        table.column(names[0]),
        f"column {names[0]!r}",
        levels,
        keep_case=names[0] in formula.declared_factors,
    )
    require_groups(group, exactly_two=True)
    ids = _subjects(table, subject)
    rows, dropped = complete_rows(
        {f"column {formula.response.text!r}": y}, [group, ids] if ids else [group], nan_policy
    )
    members, dropped = split_groups(group, ids, rows, dropped)
    labels = tuple(map(str, group.levels))
    values = tuple(y[rows] for rows in members)
    return TwoSamples(formula.response.text, labels, values, tuple(members), bool(ids), dropped)


def _subjects(table: Table, subject: Any) -> Labels | None:
    if subject is None:
        return None
    return read_labels(
        table.named_column("subject", subject), f"column {subject!r}", keep_case=True
    )


def read_factorial(
    text: Any,
    data: Any,
    *,
    subject: Any = None,
    levels: Any = None,
    nan_policy: str = "omit",
    minimum: int = 1,
    max_factors: int = 3,
) -> Factorial:
    """Every cell has at least `minimum` values. `levels` is a dict by factor, or one's labels."""
    if not isinstance(text, str):
        raise InputError(f"expected a formula such as 'y ~ group', not a {type(text).__name__}")
    table = Table(data)
    formula = parse_formula(text, table, [subject])
    names = factor_columns(formula)
    if len(names) > max_factors:
        raise InputError(f"{text!r} has {len(names)} factors; this call takes {max_factors}")
    if levels is not None and not isinstance(levels, Mapping):
        levels = {names[0]: levels} if len(names) == 1 else {None: levels}
    if not set(levels or ()) <= set(names):
        raise InputError(f"levels must be a dict from factor ({', '.join(names)}) to its labels")
    y = read_response(formula, table)
    factors = [
        read_labels(
            table.column(f),
            f"column {f!r}",
            (levels or {}).get(f),
            keep_case=f in formula.declared_factors,
        )
        for f in names
    ]
    for factor in factors:
        require_groups(factor, exactly_two=False)
    ids = _subjects(table, subject)
    rows, dropped = complete_rows(
        {f"column {formula.response.text!r}": y}, [*factors, ids] if ids else factors, nan_policy
    )
    if (n_cells := math.prod(len(factor.levels) for factor in factors)) > rows.size:
        raise InputError(
            f"too few rows: {rows.size} for the {n_cells} cells of {text!r}, "
            "in which every term is a factor"
        )

    within = [ids is not None and _varies_within(factor, ids, rows) for factor in factors]
    if ids is None:
        members = rows[:, None]
    else:
        if not any(within):
            raise InputError(
                f"no factor varies within an id of {ids.name}; "
                "leave out subject= if the groups are independent"
            )
        members = match_subjects(ids, *_cells(factors, names, within, rows), rows)
        dropped = count_dropped(dropped, "unmatched", rows.size - members.size)
    cells, cell_names = _cells(factors, names, [not flag for flag in within], members[:, 0])
    blocks = tuple(members[cells == j] for j in range(len(cell_names)))
    for name, block in zip(cell_names, blocks, strict=True):
        require_rows(len(block), minimum, name or "the set of complete subjects", dropped)
    return Factorial(
        formula.response.text,
        tuple(names),
        tuple(factor.levels for factor in factors),
        tuple(within),
        tuple(tuple(sorted(names.index(p.columns[0]) for p in term)) for term in formula.terms),
        tuple(y[block] for block in blocks),
        blocks,
        dropped,
    )


def _varies_within(factor: Labels, ids: Labels, rows: Rows) -> bool:
    last = np.empty(len(ids.levels), dtype=np.int64)
    last[ids.codes[rows]] = factor.codes[rows]
    return bool(np.any(last[ids.codes[rows]] != factor.codes[rows]))


def _cells(
    factors: list[Labels], names: list[str], used: list[bool], rows: Rows
) -> tuple[Rows, list[str]]:
    """Each row's cell among the `used` factors, and a description of each cell."""
    cells = np.zeros(rows.size, dtype=np.int64)
    parts = []
    for factor, name in itertools.compress(zip(factors, names, strict=True), used):
        cells = cells * len(factor.levels) + factor.codes[rows]
        parts.append([f"{name} = {level!r}" for level in factor.levels])
    return cells, [" and ".join(cell) for cell in itertools.product(*parts)]
