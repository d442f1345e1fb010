"""From the caller's variables to a model's columns, for the data and for new points alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input.arrays import (
    Floats,
    Rows,
    as_array,
    as_vector,
    holds_numbers,
    library_of,
    misread_numbers,
)
from robreg_core._input.expressions import Expression, as_table
from robreg_core._input.formulas import Formula
from robreg_core._input.labels import Labels, category_order, locate, read_labels
from robreg_core._input.model_matrix import (
    apply_model,
    column_names_of,
    frame_of,
    learn_model,
    learning_rows,
    require_finite,
)
from robreg_core._input.pieces import spelling
from robreg_core._input.rows import check_lengths
from robreg_core._input.tables import Table, as_matrix, column_names
from robreg_core._input.text import distinct_texts, listing
from robreg_core.errors import InputError


class Points(NamedTuple):
    """Rows of a model, and the caller's variables behind them (a factor as its level's number)."""

    x: Floats
    variables: Floats


class Term(NamedTuple):
    """A product of `pieces`, which read these `variables`. A factor has several `columns`."""

    name: str
    columns: list[int]
    pieces: frozenset[str]
    variables: frozenset[str]


class Predictors(NamedTuple):
    """The model's columns (`names`), and how they follow from the caller's `variables`.

    `factors` has the levels of the variables that are factors; those in `also_numbers` are numbers
    outside C(). `spec` is formulaic's model spec, or None for arrays. It takes the values of the
    `expressions`. The `booleans` are numbers that came as True and False.
    """

    names: tuple[str, ...]
    variables: tuple[str, ...]
    factors: Mapping[str, tuple[Any, ...]] = {}
    spec: Any = None
    by_name: bool = False
    expressions: tuple[Expression, ...] = ()
    also_numbers: tuple[str, ...] = ()
    intercept: bool = True
    booleans: tuple[str, ...] = ()

    @property
    def is_one_number(self) -> bool:
        """Whether the model is a function of one numeric variable."""
        return len(self.variables) == 1 and not self.factors

    @property
    def has_interactions(self) -> bool:
        return self.spec is not None and any(term.degree > 1 for term in self.spec.formula)

    @property
    def terms(self) -> list[Term]:
        """All but the intercept, in the order of the columns."""
        if self.spec is None:
            alone = [frozenset([name]) for name in self.names]
            return [Term(name, [j], alone[j], alone[j]) for j, name in enumerate(self.names)]
        sources = {expression.text: expression.columns for expression in self.expressions}
        terms = []
        for term, columns in self.spec.term_indices.items():
            if not term.degree:
                continue
            # formulaic would quote an expression that has a colon.
            name = ":".join(str(f) if f.expr in self.variables else f.expr for f in term.factors)
            pieces = frozenset(f.expr for f in term.factors)
            variables = frozenset(v for piece in pieces for v in sources.get(piece, [piece]))
            terms.append(Term(name, [j - self.intercept for j in columns], pieces, variables))
        return terms

    def level_order(self, factor: str) -> list[int]:
        """The positions of its levels, in the order of any `C(factor, levels=...)`."""
        levels = self.factors[factor]
        if (named := self._coding(factor).get("categories")) is None:
            return list(range(len(levels)))
        return [j for j in locate(list(named), levels) if j is not None]

    def reference(self, factor: str) -> int:
        """The position of the level that `C(factor, Treatment(...))` names, or of the first."""
        state = self._coding(factor).get("contrasts")
        base = getattr(state and state.contrasts, "base", None)
        levels = self.factors[factor]
        return levels.index(base) if base in levels else self.level_order(factor)[0]

    def _coding(self, factor: str) -> Mapping[str, Any]:
        """What formulaic learnt from a `C(factor, ...)`, if the formula has one."""
        for expression in self.expressions:
            if expression.code.startswith(f"C(_factors[{factor!r}],"):
                return dict(self.spec.encoder_state[expression.text][1])
        return {}

    def cuts_of(self, variable: str) -> list[Expression]:
        """The factors, such as `C(x > 5)`, that a number makes, if it enters in no other way."""
        own = [each for each in self.expressions if variable in each.columns]
        if not own or variable in self.factors or any(variable in t.pieces for t in self.terms):
            return []
        are_factors = all(each.levels or each.is_condition for each in own)
        return own if are_factors and all(each.columns == (variable,) for each in own) else []

    def level_examples(self, variable: str, values: Floats) -> dict[float, Any]:
        """The least of the values in each cell of those factors, and that cell's label."""
        import pandas as pd

        values = np.unique(values)
        frame = frame_of([variable], values[:, None], {})
        cuts = {each.text: as_table(each.at(frame))[:, 0] for each in self.cuts_of(variable)}
        cells = pd.DataFrame(cuts, index=values).drop_duplicates().convert_dtypes().astype(object)
        return {
            least: ", ".join(map(str, own)) if own[1:] else own[0]
            for least, *own in cells.itertuples(name=None)
        }

    def read(self, new: Any, argument: str, limit: int = _core.MAX_ROWS) -> Points:
        """New points, as a table or an array of the variables. An incomplete row is all NaN."""
        variables = self._read_variables(new.to_dict() if self._is_row(new) else new, argument)
        if len(variables) > limit:
            raise InputError(f"{argument} has {len(variables):,} points; the limit is {limit:,}")
        return self.expand(variables)

    def expand(self, variables: Floats) -> Points:
        if self.spec is None:
            return Points(variables, variables)
        x = np.full((len(variables), len(self.names)), np.nan)
        rows = np.flatnonzero(~np.isnan(variables).any(axis=1))
        if rows.size:
            frame = frame_of(self.variables, variables[rows], self.factors, self.also_numbers)
            x[rows] = apply_model(self.spec, self.expressions, frame)
            require_finite(x[rows], self.names, rows)
        return Points(x, variables)

    def labels(self, points: Points) -> list[str]:
        """Each point as text, such as "Temp = 4", with enough digits to tell points apart."""
        columns = []
        for name, values in zip(self.variables, points.variables.T.tolist(), strict=True):
            if name in self.factors:
                texts = [str(self.factors[name][int(value)]) for value in values]
            else:
                texts = distinct_texts(values)
            columns.append([f"{name} = {text}" for text in texts])
        return [", ".join(parts) for parts in zip(*columns, strict=True)]

    def coordinates(self, points: Points) -> Floats:
        """The points as numbers: the variables or, if one is a factor, the model's columns."""
        return points.x if self.factors else points.variables

    def _is_row(self, new: Any) -> bool:
        """Whether it is one row of a pandas table, to be read by name."""
        if library_of(new) != "pandas" or np.ndim(new) != 1 or not hasattr(new, "index"):
            return False
        if self.by_name and len(self.variables) > 1 and new.index.inferred_type == "string":
            return True
        return self.variables[0] in new.index

    def _read_variables(self, new: Any, argument: str) -> Floats:
        width = len(self.variables)
        keys = column_names(new)
        if keys is not None and (self.by_name or set(keys) >= set(self.variables)):
            table = Table(new, argument)
            columns = {name: self._read_column(table, name, argument) for name in self.variables}
            lists = {
                name: own for name, own in columns.items() if not _is_single(table.column(name))
            }
            rows = check_lengths(lists) if lists else 1
            return np.column_stack([np.broadcast_to(own, rows) for own in columns.values()])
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
        return values.copy()

    def _read_column(self, table: Table, name: str, argument: str) -> Floats:
        column = table.column(name)
        column = [column] if isinstance(column, str) or not np.iterable(column) else column
        if name not in self.factors:
            return as_vector(column, f"column {name!r} of {argument}")
        labels, known = read_labels(column, f"column {name!r}", keep_case=True), self.factors[name]
        positions = locate(labels.levels, known)
        for level, position in zip(labels.levels, positions, strict=True):
            if position is None:
                raise InputError(
                    f"column {name!r} of {argument} has the label {level!r}, "
                    f"but the model knows only {listing(known)}"
                )
        return np.array([*positions, np.nan])[labels.codes]


class Variables(NamedTuple):
    """The columns that the right side of a formula reads, each as numbers or as a factor."""

    columns: dict[str, Floats | Labels]
    also_numbers: tuple[str, ...]
    booleans: tuple[str, ...]


def read_variables(formula: Formula, table: Table) -> Variables:
    declared = formula.declared_factors
    undeclared = {name for piece in formula.pieces for name in piece.undeclared}
    columns: dict[str, Floats | Labels] = {}
    also_numbers, booleans = [], []
    for name in formula.columns:
        column, title = table.column(name), f"column {name!r}"
        numbers = None
        if name in undeclared and category_order(column) is None:
            array = as_array(column, title)
            if holds_numbers(array):
                numbers = as_vector(array, title)
                if numbers.size and isinstance(
                    array.flat[np.isnan(numbers).argmin()], bool | np.bool_
                ):
                    booleans.append(name)
            elif cause := misread_numbers(array, title):
                raise InputError(f"{cause}. If it is a factor, write C({spelling(name)})")
        if numbers is not None and name not in declared:
            columns[name] = numbers
            continue
        columns[name] = read_labels(column, title, keep_case=name in declared)
        if numbers is not None:
            also_numbers.append(name)
    return Variables(columns, tuple(also_numbers), tuple(booleans))


def build_predictors(
    formula: Formula, variables: Variables, rows: Rows, frequencies: Rows | None = None
) -> tuple[Predictors, Points]:
    """Evaluate a formula on `rows`, which also fix its factors' levels and transforms' state."""
    factors, columns = {}, []
    n = rows.size if frequencies is None else int(frequencies.sum())
    for name, variable in variables.columns.items():
        if isinstance(variable, Labels):
            used, codes = np.unique(variable.codes[rows], return_inverse=True)
            factors[name] = tuple(variable.levels[j] for j in used)
            _check_factor(variable.name, factors[name], n)
            columns.append(codes.astype(np.float64))
        else:
            columns.append(variable[rows])
    values, also_numbers = np.column_stack(columns), variables.also_numbers
    taken, firsts = learning_rows(formula.pieces, frequencies)
    frame = frame_of(variables.columns, values[taken], factors, also_numbers)
    x, spec, expressions = learn_model(formula, frame)
    x = x[firsts]
    names = column_names_of(spec)
    require_finite(x, names, rows)
    predictors = Predictors(
        names,
        tuple(variables.columns),
        factors,
        spec,
        True,
        expressions,
        also_numbers,
        formula.intercept,
        variables.booleans,
    )
    return predictors, Points(x, values)


def _is_single(value: Any) -> bool:
    return np.isscalar(value) or getattr(value, "ndim", 1) == 0


def _check_factor(name: str, levels: tuple[Any, ...], n: int) -> None:
    if len(levels) < 2:
        raise InputError(f"{name} is constant: it has only the label {listing(levels)}")
    if len(levels) == n > 2:
        raise InputError(
            f"{name} is read as a factor, but has another label in every row: {listing(levels[:3])}"
        )
