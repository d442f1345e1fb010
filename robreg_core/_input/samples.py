"""Readers for one sample, two samples and two variables."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input.arrays import Floats, Rows, as_vector, name_of
from robreg_core._input.factorial import read_factor, read_subjects
from robreg_core._input.formulas import factor_columns, parse_formula
from robreg_core._input.labels import require_groups
from robreg_core._input.model_matrix import read_response
from robreg_core._input.options import check_choice, check_flag
from robreg_core._input.regression import read_regression, row_index
from robreg_core._input.rows import (
    Dropped,
    check_indexes,
    complete_rows,
    count_dropped,
    require_rows,
    split_groups,
)
from robreg_core._input.tables import Table, as_matrix, column_names, second_argument
from robreg_core._input.ties import restore_ties
from robreg_core.errors import InputError


class OneSample(NamedTuple):
    """Complete values, in a copy of their own, and the input rows that they come from."""

    name: str
    values: Floats
    rows: Rows
    dropped: Dropped


class Multivariate(NamedTuple):
    """The complete rows of a numeric table. Any `index` labels all the rows that it had."""

    names: tuple[str, ...]
    values: Floats
    rows: Rows
    dropped: Dropped
    index: Any = None


class TwoSamples(NamedTuple):
    """Two groups. If `paired`, equal positions hold the same subject."""

    response: str
    labels: tuple[str, ...]
    values: tuple[Floats, ...]
    rows: tuple[Rows, ...]
    paired: bool
    dropped: Dropped


def read_sample(
    a: Any, *, nan_policy: str = "omit", minimum: int = 1, name: str = "a"
) -> OneSample:
    name = name_of(a, name)
    values = as_vector(a, name)
    rows, dropped = complete_rows({name: values}, (), nan_policy)
    require_rows(rows.size, minimum, name, dropped)
    return OneSample(name, values[rows], rows, dropped)


def read_columns(a: Any, *, nan_policy: str = "omit", minimum: int = 1) -> Multivariate:
    """A vector, a matrix or a numeric table, as n x p."""
    values, names = as_matrix(a, "a")
    rows, dropped = complete_rows({"a": values}, (), nan_policy)
    require_rows(rows.size, minimum, "a", dropped)
    return Multivariate(names, values[rows], rows, dropped, row_index(a))


def read_variables_with_gaps(data: Any, columns: Any, nan_policy: str) -> Multivariate:
    """Two or more numeric `columns`, or all, in the rows that have two values. Gaps stay NaN."""
    if columns is not None:
        if isinstance(columns, str | Mapping) or not np.iterable(columns):
            raise InputError(f"columns must be a list of column names, not {columns!r:.60}")
        if column_names(data) is None:
            raise InputError("columns= takes names, so data must be a table")
        table = Table(data)
        data = {table.key(name): table.column(name) for name in columns}
    try:
        values, names = as_matrix(data, "x" if column_names(data) is None else "data")
    except InputError as error:
        cure = "; or choose the variables with columns=" * (column_names(data) is not None)
        raise InputError(f"{error}{cure}") from None
    if len(names) < 2:
        raise InputError(f"data has the one variable {names[0]}; correlations need two")
    if check_choice("nan_policy", nan_policy, ("omit", "raise")) == "raise":
        complete_rows(
            {f"column {k!r}": v for k, v in zip(names, values.T, strict=True)}, (), "raise"
        )
    rows = np.flatnonzero(np.isnan(values).sum(axis=1) <= len(names) - 2)
    dropped = count_dropped({}, "missing", len(values) - rows.size)
    return Multivariate(names, values[rows], rows, dropped)


def read_two_variables(a: Any, b: Any, data: Any, nan_policy: str, minimum: int) -> Multivariate:
    """Complete pairs as n x 2, from two arrays, or from "y ~ x" and a table (x comes first)."""
    b = second_argument(a, b, data)
    if isinstance(a, str):
        model = read_regression(a, b, nan_policy=nan_policy)
        if len(model.predictors.names) != 1:
            raise InputError(f"the formula {a!r} must name two numeric columns, as in 'y ~ x'")
        names, dropped = (model.predictors.names[0], model.response), model.dropped
        (group,) = model.groups
        values, rows = np.column_stack([group.x, group.y]), group.rows
    else:
        names = (name_of(a, "a"), name_of(b, "b"))
        first, second = as_vector(a, "a"), as_vector(b, "b")
        check_indexes({"a": a, "b": b})
        rows, dropped = complete_rows({"a": first, "b": second}, (), nan_policy)
        values = np.column_stack([first[rows], second[rows]])
    require_rows(rows.size, minimum, f"the pair {names[0]}, {names[1]}", dropped)
    return Multivariate(names, values, rows, dropped, row_index(b, a))


def read_two_samples(
    a: Any,
    b: Any,
    data: Any = None,
    *,
    paired: bool = False,
    subject: Any = None,
    levels: Any = None,
    nan_policy: str = "omit",
) -> TwoSamples:
    """From two arrays, or "y ~ group" and a table. Ties that rounding has broken are restored."""
    b, paired = second_argument(a, b, data), check_flag("paired", paired)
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
        require_rows(values.size, 2, f"group {label!r}", samples.dropped)
    return samples


def _two_arrays(a: Any, b: Any, paired: bool, nan_policy: str) -> TwoSamples:
    labels = (name_of(a, "a"), name_of(b, "b"))
    if labels[0] == labels[1]:
        response, labels = labels[0], ("a", "b")
    else:
        response = "value"
    first, second = as_vector(a, "a"), as_vector(b, "b")
    if paired:
        check_indexes({"a": a, "b": b})
        rows_1, dropped = complete_rows({"a": first, "b": second}, (), nan_policy)
        rows_2 = rows_1
    else:
        rows_1, dropped = complete_rows({"a": first}, (), nan_policy)
        rows_2, _ = complete_rows({"b": second}, (), nan_policy)
        dropped = count_dropped(dropped, "missing", second.size - rows_2.size)
    values = restore_ties(first[rows_1], second[rows_2])
    return TwoSamples(response, labels, values, (rows_1, rows_2), paired, dropped)


def _two_groups(text: str, table: Table, subject: Any, levels: Any, nan_policy: str) -> TwoSamples:
    formula = parse_formula(text, table, [subject])
    names = factor_columns(formula)
    if len(names) != 1:
        raise InputError(f"the formula {text!r} must name one grouping column, as in 'y ~ group'")
    y = read_response(formula, table)
    group = read_factor(formula, table, names[0], levels)
    require_groups(group, exactly_two=True)
    ids = read_subjects(table, subject)
    rows, dropped = complete_rows(
        {f"column {formula.response.text!r}": y}, [group, ids] if ids else [group], nan_policy
    )
    members, dropped = split_groups(group, ids, rows, dropped)
    labels = tuple(map(str, group.levels))
    values = restore_ties(*(y[rows] for rows in members))
    return TwoSamples(formula.response.text, labels, values, tuple(members), bool(ids), dropped)
