"""From the caller's variables to a model's columns, for the data and for new points alike."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input.arrays import (
    Floats,
    Rows,
    as_array,
    as_vector,
    holds_numbers,
    library_of,
    misread_numbers,
)
from robreg_core._input.formulas import Formula, evaluate, require_finite
from robreg_core._input.labels import Labels, category_order, read_labels
from robreg_core._input.rows import check_lengths
from robreg_core._input.tables import Table, as_matrix, check_width, column_names
from robreg_core._input.text import listing
from robreg_core.errors import InputError


class Points(NamedTuple):
    """Rows of a model, and the caller's variables behind them (a factor as its level's number)."""

    x: Floats
    variables: Floats


class Predictors(NamedTuple):
    """The model's columns (`names`), and how they follow from the caller's `variables`.

    `factors` has the levels of the variables that are factors, and `spec` is formulaic's model
    spec, or None for arrays.
    """

    names: tuple[str, ...]
    variables: tuple[str, ...]
    factors: Mapping[str, tuple[Any, ...]] = {}
    spec: Any = None
    by_name: bool = False

    @property
    def is_one_number(self) -> bool:
        """Whether the model is a function of one numeric variable."""
        return len(self.variables) == 1 and not self.factors

    @property
    def has_interactions(self) -> bool:
        return self.spec is not None and any(term.degree > 1 for term in self.spec.formula)

    @property
    def terms(self) -> dict[str, list[int]]:
        """The columns of each term: a factor has several."""
        if self.spec is None:
            return {name: [j] for j, name in enumerate(self.names)}
        indices = self.spec.term_indices.items()
        return {str(term): [j - 1 for j in columns] for term, columns in indices if term.degree}

    def read(self, new: Any, argument: str) -> Points:
        """New points, as a table or an array of the variables. An incomplete row is all NaN."""
        width = len(self.variables)
        if (
            library_of(new) == "pandas"
            and np.ndim(new) == 1
            and self.variables[0] in getattr(new, "index", ())
        ):
            new = new.to_dict()  # One row of a table.
        keys = column_names(new)
        if keys is not None and (self.by_name or set(keys) >= set(self.variables)):
            table = Table(new, argument)
            columns = {name: self._read_column(table, name, argument) for name in self.variables}
            check_lengths(columns)
            return self.expand(np.column_stack(list(columns.values())))
        if self.factors:
            raise InputError(f"{argument} must be a table with columns {listing(self.variables)}")
        values, _ = as_matrix(np.ravel(new) if _is_single(new) else new, argument)
        if width > 1 and values.shape == (width, 1) and np.ndim(new) == 1:
            values = values.T
        if values.shape[1] != width:
            raise InputError(
                f"{argument} must have a row per point and a column for each of "
                f"{listing(self.variables)}, but has shape {values.shape}"
            )
        return self.expand(values.copy())

    def expand(self, variables: Floats) -> Points:
        if self.spec is None:
            return Points(variables, variables)
        x = np.full((len(variables), len(self.names)), np.nan)
        rows = np.flatnonzero(~np.isnan(variables).any(axis=1))
        if rows.size:
            columns = _frame(self.variables, self.factors, variables[rows])
            x[rows] = evaluate(self.spec, columns, str(self.spec.formula))[0][:, 1:]
            require_finite(x[rows], self.names, rows)
        return Points(x, variables)

    def labels(self, points: Points) -> list[str]:
        """Each point as text, such as "Temp = 4", with enough digits to tell points apart."""
        columns = []
        for name, values in zip(self.variables, points.variables.T.tolist(), strict=True):
            if name in self.factors:
                texts = [str(self.factors[name][int(value)]) for value in values]
            else:
                for digits in (6, 12, 17):
                    texts = [f"{value:.{digits}g}" for value in values]
                    if len(set(texts)) == len(set(values)):
                        break
            columns.append([f"{name} = {text}" for text in texts])
        return [", ".join(parts) for parts in zip(*columns, strict=True)]

    def coordinates(self, points: Points) -> Floats:
        """The points as numbers: the variables or, if one is a factor, the model's columns."""
        return points.x if self.factors else points.variables

    def _read_column(self, table: Table, name: str, argument: str) -> Floats:
        column = table.column(name)
        column = [column] if np.isscalar(column) else column
        if name not in self.factors:
            return as_vector(column, f"column {name!r} of {argument}")
        labels, known = read_labels(column, f"column {name!r}", keep_case=True), self.factors[name]
        for level in labels.levels:
            if level not in known:
                raise InputError(
                    f"column {name!r} of {argument} has the label {level!r}, "
                    f"but the model knows only {listing(known)}"
                )
        return np.array([*map(known.index, labels.levels), np.nan])[labels.codes]


def read_variables(formula: Formula, table: Table) -> dict[str, Floats | Labels]:
    """The columns that the right side of a formula reads, each as numbers or as a factor."""
    declared = formula.declared_factors
    variables: dict[str, Floats | Labels] = {}
    for name in formula.columns:
        column, title = table.column(name), f"column {name!r}"
        array = as_array(column, title)
        if name in declared or category_order(column) is not None:
            variables[name] = read_labels(column, title, keep_case=name in declared)
        elif holds_numbers(array):
            variables[name] = as_vector(array, title)
        elif cause := misread_numbers(array, title):
            raise InputError(f"{cause}. If it is a factor, write C({name})")
        else:
            variables[name] = read_labels(column, title)
    return variables


def build_predictors(
    formula: Formula, variables: Mapping[str, Floats | Labels], rows: Rows
) -> tuple[Predictors, Points]:
    """Evaluate a formula on `rows`, which also fix its factors' levels and transforms' state."""
    factors, columns = {}, []
    for name, variable in variables.items():
        if isinstance(variable, Labels):
            used, codes = np.unique(variable.codes[rows], return_inverse=True)
            factors[name] = tuple(variable.levels[j] for j in used)
            _check_factor(variable.name, factors[name], rows.size)
            columns.append(codes.astype(np.float64))
        else:
            columns.append(variable[rows])
    # Refuse a huge model before formulaic allocates it.
    sizes = {name: len(levels) - 1 for name, levels in factors.items()}
    widths = (math.prod(sizes.get(c, 1) for p in term for c in p.columns) for term in formula.terms)
    check_width(sum(widths), f"the model {formula.text!r}")

    values = np.column_stack(columns)
    matrix, spec = evaluate(formula.right, _frame(tuple(variables), factors, values), formula.text)
    names = tuple(spec.column_names[1:])
    check_width(len(names), f"the model {formula.text!r}")
    require_finite(matrix[:, 1:], names, rows)
    return Predictors(names, tuple(variables), factors, spec, True), Points(matrix[:, 1:], values)


def _is_single(value: Any) -> bool:
    return np.isscalar(value) or getattr(value, "ndim", 1) == 0


def _check_factor(name: str, levels: tuple[Any, ...], n: int) -> None:
    if len(levels) < 2:
        raise InputError(f"{name} is constant: it has only the label {listing(levels)}")
    if len(levels) == n > 2:
        raise InputError(
            f"{name} is read as a factor, but has another label in every row: {listing(levels[:3])}"
        )


def _frame(
    names: tuple[str, ...], factors: Mapping[str, tuple[Any, ...]], values: Floats
) -> dict[str, Any]:
    import pandas as pd

    return {
        name: pd.Categorical.from_codes(column.astype(np.int64), pd.Index(factors[name]))
        if name in factors
        else column
        for name, column in zip(names, values.T, strict=True)
    }
