"""The reader for regressions, in one group or several."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from robreg_core._input.arrays import Floats, Rows, as_vector, library_of, name_of
from robreg_core._input.formulas import Formula, parse_formula
from robreg_core._input.group import Group
from robreg_core._input.labels import Labels, count_labels, read_labels, require_groups
from robreg_core._input.model_matrix import read_response
from robreg_core._input.options import check_flag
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
from robreg_core._input.weights import check_weight_type, read_weights
from robreg_core.errors import InputError


class RegressionData(NamedTuple):
    """Checked data. If `paired`, equal positions in the groups hold the same subject.

    `leverage` has, for each group, the rows that `drop_leverage` took out of it. `index` has the
    labels of all the caller's rows, if they came from pandas. `group_column` is empty for arrays.
    """

    response: str
    predictors: Predictors
    groups: tuple[Group, ...]
    paired: bool
    dropped: Dropped
    leverage: tuple[Group, ...] = ()
    index: Any = None
    group_column: str = ""

    @property
    def n(self) -> int:
        """The number of observations in all groups."""
        return sum(group.n for group in self.groups)

    @property
    def in_words(self) -> str:
        """The model's formula, and the groups that it is fitted to."""
        terms = [term.name for term in self.predictors.terms]
        formula = f"{self.response} ~ {' + '.join(['0'] * (not self.predictors.intercept) + terms)}"
        if len(self.groups) == 1:
            return formula
        labels = ", ".join(group.label for group in self.groups)
        return f"{formula}, within each {self.group_column or 'group'} ({labels})"

    @property
    def n_clusters(self) -> int | None:
        """A cluster that spans several groups counts once."""
        codes = [group.clusters for group in self.groups if group.clusters is not None]
        return int(np.concatenate(codes).max()) + 1 if codes else None


class ModelOptions(NamedTuple):
    """The caller's keywords of these names, for a procedure that takes them.

    `intercept` is None if the procedure always has one.
    """

    cluster: Any = None
    weights: Any = None
    weight_type: Any = None
    intercept: Any = None


_PLAIN = ModelOptions()
# The predictors, and for each group its model's columns and its variables.
_Model: TypeAlias = tuple[Predictors, list[tuple[Floats, Floats]]]


def read_regression(
    x: Any, y: Any, *, data: Any = None, nan_policy: str = "omit", model: ModelOptions = _PLAIN
) -> RegressionData:
    """One group, from `(x, y)` or a formula and a table."""
    return _read(x, second_argument(x, y, data), model, nan_policy)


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
    takes_compare: bool = False,
    model: ModelOptions = _PLAIN,
) -> RegressionData:
    """Two groups, or two or more. `group` and `subject` are column names with a formula."""
    y = second_argument(x, y, data)
    if group is None:
        if isinstance(x, str):
            table = Table(y)
            raise _misplaced_group(parse_formula(x, table, intercept=True), table, None)
        raise InputError("group= is required: an array with each row's label")
    if subject is not None and model.cluster is not None:
        raise InputError(
            "subject= and cluster= cannot be combined. A cluster may span the groups, so "
            f"cluster= alone allows for dependent groups: {_cluster_call(x, group, model.cluster)}"
        )
    return _read(x, y, model, nan_policy, group, subject, levels, exactly_two, takes_compare)


class _Values(NamedTuple):
    """The outcome, every column that a row needs, and how to get the predictors of some rows."""

    response: str
    outcome: Floats
    numbers: dict[str, Floats]
    factors: list[Labels]
    predictors_of: Callable[[list[Rows]], _Model]


def _read(
    x: Any,
    y: Any,
    model: ModelOptions,
    nan_policy: str,
    group: Any = None,
    subject: Any = None,
    levels: Any = None,
    exactly_two: bool = False,
    takes_compare: bool = False,
) -> RegressionData:
    cluster, weighted_by, weight_type, intercept = model
    table = Table(y) if isinstance(x, str) else None
    groups = None if group is None else read_labels(*_column("group", group, table), levels)
    ids = None if subject is None else _ids("subject", subject, table)
    clusters = None if cluster is None else _ids("cluster", cluster, table)
    if groups is not None:
        require_groups(groups, exactly_two=exactly_two, takes_compare=takes_compare)
    intercept = None if intercept is None else check_flag("intercept", intercept)
    weights, counts, named_weights = None, None, {}
    if weight_type := check_weight_type(weight_type, weighted_by):
        column, name = _column("weights", weighted_by, table)
        named_weights[name] = weights = read_weights(column, name, weight_type)
        copies = weights if weight_type == "frequency" else 1
        counts = np.where(weights > 0, copies, 0).astype(np.int64)
    beside = {"group": group, "subject": subject, "cluster": cluster, "weights": weighted_by}
    if table is None:
        values = _array_values(x, y, beside, intercept is not False)
    else:
        formula = parse_formula(x, table, list(beside.values()), intercept=intercept)
        if group in formula.columns:
            raise _misplaced_group(formula, table, group)
        values = _formula_values(formula, table, counts)

    labels = [*filter(None, (groups, ids, clusters)), *values.factors]
    rows, dropped = complete_rows(values.numbers | named_weights, labels, nan_policy, weights)
    require_rows(rows.size, 2, "the data", dropped)
    members, cure = [rows], ""
    if ids is not None:
        call = _cluster_call(x, group, subject)
        cure = f". For several rows per subject, compare lines or slopes with {call}"
        if counts is not None and counts[rows].max() > 1:
            raise InputError(f"a frequency above 1 would duplicate an id in {ids.name}{cure}")
    if groups is not None:
        members, dropped = split_groups(groups, ids, rows, dropped, cure)
    predictors, own = values.predictors_of(members)
    frequencies = None if counts is None else counts[np.concatenate(members)]
    outcomes = restore_ties(*[values.outcome[rows] for rows in members], frequencies=frequencies)
    parts = []
    for j, rows in enumerate(members):
        x_part, variables = own[j]
        parts.append(
            Group(
                str(groups.levels[j]) if groups else "",
                x_part,
                outcomes[j],
                variables,
                rows,
                predictors.intercept,
                None if weights is None else weights[rows],
                weight_type,
                None if clusters is None else clusters.codes[rows],
            )
        )
    numbered = tuple(parts) if clusters is None else number_clusters(tuple(parts))
    return RegressionData(
        values.response,
        predictors,
        numbered,
        ids is not None,
        dropped,
        index=row_index(y, x),
        group_column=group if isinstance(group, str) else "",
    )


def row_index(*given: Any) -> Any:
    """The row labels of the first argument that is from pandas, or None."""
    for values in given:
        if hasattr(values, "index") and library_of(values) == "pandas":
            return values.index
    return None


def _array_values(x: Any, y: Any, beside: Mapping[str, Any], intercept: bool) -> _Values:
    if isinstance(y, str):
        raise InputError("the formula comes first, then the table: ('y ~ x', data)")
    matrix, names = as_matrix(x, "x")
    by_name = column_names(x) is not None
    given = {f"column {k!r}": x[k] for k in x} if by_name and isinstance(x, Mapping) else {}
    check_indexes({"x": x, **given, "y": y, **beside})
    outcome = as_vector(y, "y")

    def predictors_of(members: list[Rows]) -> _Model:
        predictors = Predictors(names, names, by_name=by_name, intercept=intercept)
        return predictors, [(part := matrix.take(rows, 0), part) for rows in members]

    return _Values(name_of(y, "y"), outcome, {"x": matrix, "y": outcome}, [], predictors_of)


def _formula_values(formula: Formula, table: Table, counts: Rows | None) -> _Values:
    response, outcome = formula.response.text, read_response(formula, table, counts)
    variables = read_variables(formula, table)
    numbers, factors = {f"column {response!r}": outcome}, []
    for name, variable in variables.columns.items():
        if isinstance(variable, Labels):
            factors.append(variable)
        else:
            numbers[f"column {name!r}"] = variable

    def predictors_of(members: list[Rows]) -> _Model:
        # All groups share one evaluation, so that a coefficient means the same in each.
        used = np.sort(np.concatenate(members))
        frequencies = None if counts is None else counts[used]
        predictors, points = build_predictors(formula, variables, used, frequencies)
        places = (np.searchsorted(used, rows) for rows in members)
        return predictors, [(points.x[at], points.variables[at]) for at in places]

    return _Values(response, outcome, numbers, factors, predictors_of)


def number_clusters(groups: tuple[Group, ...]) -> tuple[Group, ...]:
    """The groups with their clusters numbered as they first occur, whatever their ids were."""
    ids = [group.clusters for group in groups if group.clusters is not None]
    if not ids:
        return groups
    for group, own in zip(groups, ids, strict=True):
        if own.size and own.min() == own.max():
            where = f"group {group.label!r}" if group.label else "the data"
            raise InputError(
                f"all rows of {where} are in one cluster, which shows nothing of how clusters "
                "vary; cluster= needs at least two"
            )
    _, firsts, codes = np.unique(np.concatenate(ids), return_index=True, return_inverse=True)
    numbers = np.split(firsts.argsort().argsort()[codes], np.cumsum([own.size for own in ids])[:-1])
    return tuple(group._replace(clusters=own) for group, own in zip(groups, numbers, strict=True))


def _cluster_call(x: Any, group: Any, ids: Any) -> str:
    if isinstance(x, str):
        return f'("{x}", data, group="{group}", cluster="{ids}")'
    return "(x, y, group=labels, cluster=ids)"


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


def _column(option: str, value: Any, table: Table | None) -> tuple[Any, str]:
    """The values that an option gives or names, and what to call them."""
    if table is not None:
        return table.named_column(option, value), f"column {value!r}"
    if isinstance(value, str):
        kind = "numbers" if option == "weights" else "labels"
        raise InputError(
            f"with arrays, {option} must be an array of {kind}, not the name {value!r}"
        )
    return value, option


def _ids(option: str, value: Any, table: Table | None) -> Labels:
    return read_labels(*_column(option, value, table), keep_case=True)
