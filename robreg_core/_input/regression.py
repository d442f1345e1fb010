"""The reader for regressions, in one group or several."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input.arrays import Floats, Mask, Rows, as_vector, name_of
from robreg_core._input.formulas import Formula, parse_formula
from robreg_core._input.labels import Labels, count_labels, read_labels, require_groups
from robreg_core._input.model_matrix import read_response
from robreg_core._input.predictors import Predictors, build_predictors, read_variables
from robreg_core._input.rows import (
    Dropped,
    check_indexes,
    complete_rows,
    require_rows,
    split_groups,
)
from robreg_core._input.tables import Table, as_matrix, column_names, second_argument
from robreg_core._input.ties import restore_ties
from robreg_core.errors import InputError


class Group(NamedTuple):
    """One group's complete rows: the model's columns, the outcome and the caller's variables."""

    label: str
    x: Floats
    y: Floats
    variables: Floats
    rows: Rows

    def take(self, keep: Mask) -> "Group":
        return Group(self.label, self.x[keep], self.y[keep], self.variables[keep], self.rows[keep])


class RegressionData(NamedTuple):
    """Checked data. If `paired`, equal positions in the groups hold the same subject.

    `leverage` has, for each group, the rows that `drop_leverage` took out of it.
    """

    response: str
    predictors: Predictors
    groups: tuple[Group, ...]
    paired: bool
    dropped: Dropped
    leverage: tuple[Group, ...] = ()


def read_regression(
    x: Any, y: Any, *, data: Any = None, nan_policy: str = "omit"
) -> RegressionData:
    """One group, from `(x, y)` or a formula and a table."""
    return _read(x, second_argument(x, y, data), None, None, None, nan_policy, exactly_two=False)


def read_grouped_regression(
    x: Any,
    y: Any,
    group: Any,
    *,
    data: Any = None,
    subject: Any = None,
    levels: Any = None,
    nan_policy: str = "omit",
    exactly_two: bool = True,
) -> RegressionData:
    """Two groups, or two or more. `group` and `subject` are column names with a formula."""
    y = second_argument(x, y, data)
    if group is None:
        if isinstance(x, str):
            table = Table(y)
            raise _misplaced_group(parse_formula(x, table), table, None)
        raise InputError("group= is required: an array with each row's label")
    return _read(x, y, group, subject, levels, nan_policy, exactly_two=exactly_two)


def _read(
    x: Any, y: Any, group: Any, subject: Any, levels: Any, nan_policy: str, *, exactly_two: bool
) -> RegressionData:
    table = Table(y) if isinstance(x, str) else None
    groups = _labels("group", group, table, levels)
    ids = _labels("subject", subject, table, None)
    labels = [column for column in (groups, ids) if column is not None]
    if groups is not None:
        require_groups(groups, exactly_two=exactly_two)

    if table is None:
        if isinstance(y, str):
            raise InputError("the formula comes first, then the table: ('y ~ x', data)")
        matrix, names = as_matrix(x, "x")
        by_name = column_names(x) is not None
        given = {f"column {k!r}": x[k] for k in x} if by_name and isinstance(x, Mapping) else {}
        check_indexes({"x": x, **given, "y": y, "group": group, "subject": subject})
        response, outcome = name_of(y, "y"), as_vector(y, "y")
        numbers = {"x": matrix, "y": outcome}
    else:
        formula = parse_formula(x, table, [group, subject])
        if group in formula.columns:
            raise _misplaced_group(formula, table, group)
        response, outcome = formula.response.text, read_response(formula, table)
        variables = read_variables(formula, table)
        numbers = {f"column {response!r}": outcome}
        for name, variable in variables.columns.items():
            if isinstance(variable, Labels):
                labels.append(variable)
            else:
                numbers[f"column {name!r}"] = variable

    rows, dropped = complete_rows(numbers, labels, nan_policy)
    require_rows(rows.size, 2, "the data", dropped)
    members, dropped = split_groups(groups, ids, rows, dropped) if groups else ([rows], dropped)
    titles = map(str, groups.levels) if groups else [""]
    outcomes = restore_ties(*(outcome[rows] for rows in members))
    parts = []
    if table is None:
        predictors = Predictors(names, names, by_name=by_name)
        for title, rows, own in zip(titles, members, outcomes, strict=True):
            values = matrix.take(rows, axis=0)
            parts.append(Group(title, values, own, values, rows))
    else:
        # All groups share one evaluation, so that a coefficient means the same in each.
        used = np.sort(np.concatenate(members))
        predictors, points = build_predictors(formula, variables, used)
        for title, rows, own in zip(titles, members, outcomes, strict=True):
            at = np.searchsorted(used, rows)
            parts.append(Group(title, points.x[at], own, points.variables[at], rows))
    return RegressionData(response, predictors, tuple(parts), ids is not None, dropped)


def _misplaced_group(formula: Formula, table: Table, group: str | None) -> InputError:
    """Shows the right call to those who write "y ~ group + x", as one does in R."""
    if group is None and len(formula.columns) > 1:
        counts = {name: count_labels(table.column(name), name) for name in formula.columns}
        group = min(counts, key=counts.__getitem__)
    others = [piece for piece in formula.pieces if group not in piece.columns]
    right = " + ".join(piece.spelling for piece in others) or "x"
    return InputError(
        "name the grouping column in group=, and only the predictors in the formula: "
        f'("{formula.response.spelling} ~ {right}", data, group="{group or "..."}")'
    )


def _labels(option: str, value: Any, table: Table | None, levels: Any) -> Labels | None:
    if value is None:
        return None
    name = option
    if table is not None:
        value, name = table.named_column(option, value), f"column {value!r}"
    elif isinstance(value, str):
        raise InputError(
            f"with arrays, {option} must be an array of labels, not the name {value!r}"
        )
    return read_labels(value, name, levels, keep_case=option == "subject")
