"""The reference grid of adjusted means and slopes (Searle, Speed and Milliken 1980)."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input import (
    Compare,
    Floats,
    RegressionData,
    as_vector,
    distinct_texts,
    listing,
    locate,
    read_contrasts,
)
from robreg_core.errors import ExtrapolationWarning, InputError, warn
from robreg_core.regression._derivatives import derivatives
from robreg_core.regression._design_points import MAX_POINTS


class GridRows(NamedTuple):
    """Linear functions of the coefficients, and a remark on where the other variables are held."""

    labels: list[str]
    matrix: Floats
    note: str


class Grid:
    """Every variable's values: a factor's levels as their positions, and a number's mean."""

    def __init__(self, data: RegressionData, at: Any, named: Sequence[str]) -> None:
        """The `named` variables are to label the rows, and so need values of their own."""
        self._data, (group,), predictors = data, data.groups, data.predictors
        at = {} if at is None else at
        if not isinstance(at, Mapping):
            raise InputError(f"at must be a dict such as {{'age': 40}}, not {at!r:.60}")
        at = {variable_of(data, "at", name): values for name, values in at.items()}
        if repeated := [name for name in named if named.count(name) > 1]:
            raise InputError(f"the rows would be labelled by {repeated[0]!r} twice; name it once")
        self._named, self._given = named, set(at)
        self._values: dict[str, Floats] = {}
        self._cuts: dict[str, dict[float, Any]] = {}
        for name, column in zip(predictors.variables, group.variables.T, strict=True):
            if name in at:
                self._values[name] = self._read_values(name, at[name], column)
            elif name in predictors.factors:
                self._values[name] = np.array(predictors.level_order(name), np.float64)
            elif predictors.cuts_of(name):
                self._cuts[name] = predictors.level_examples(name, column)
                self._values[name] = np.array(list(self._cuts[name]))
            elif name not in named:
                self._values[name] = np.array([group.mean(column)])
            elif (distinct := np.unique(column)).size <= 2:
                self._values[name] = distinct
            else:
                raise InputError(
                    f"{name!r} is a number, not a factor: give its values, as in at={{{name!r}: "
                    f"[...]}}, or write C({name}) in the formula. {_factor_listing(data)}"
                )
        if (cells := math.prod(self._values[name].size for name in named)) > MAX_POINTS:
            raise InputError(f"the grid has {cells:,} cells; the limit is {MAX_POINTS:,}")

    def rows(
        self, inner: Sequence[str], outer: Sequence[str], compare: Compare | None, slope: str = ""
    ) -> GridRows:
        """A row for each cell of `inner`, or for each comparison of them, within those of `outer`.

        With `slope`, the rows are derivatives in that variable.
        """
        matrix, labels = self._averages([*outer, *inner], slope), self._cells(inner) or [slope]
        if compare is not None:
            title = " and ".join(inner)
            contrasts = read_contrasts(compare, self._levels(inner), title, self._control(inner))
            if len(contrasts.labels) * len(matrix) // len(labels) > MAX_POINTS:
                raise InputError(f"compare= gives more than the limit of {MAX_POINTS:,} rows")
            blocks = contrasts.weights @ matrix.reshape(-1, len(labels), matrix.shape[1])
            matrix, labels = np.concatenate(blocks), contrasts.labels
        if outer:
            labels = [
                f"{label} | {cell}" for cell in self._cells(outer, named=True) for label in labels
            ]
        if not (varies := matrix.any(axis=1)).all():
            terms = [term.name for term in self._data.predictors.terms]
            raise InputError(
                f"{labels[varies.argmin()]!r} is 0 by the form of the model, and so cannot be "
                f"estimated; it takes an interaction. The terms are {listing(terms)}"
            )
        return GridRows(labels, matrix, self._note())

    def _read_values(self, name: str, given: Any, column: Floats) -> Floats:
        given = [given] if isinstance(given, str) or not np.iterable(given) else list(given)
        if (levels := self._data.predictors.factors.get(name)) is not None:
            positions = locate(given, levels)
            if None in positions:
                raise InputError(
                    f"at names the level {given[positions.index(None)]!r} of {name!r}, "
                    f"whose levels are {listing(levels)}"
                )
            values = np.array(positions, np.float64)
        else:
            values = as_vector(given, f"at[{name!r}]")
        if values.size == 0 or np.isnan(values).any():
            raise InputError(f"at[{name!r}] is empty or has a missing value")
        if values.min() < column.min() or values.max() > column.max():
            warn(f"at[{name!r}] lies outside the range of the data.", ExtrapolationWarning)
        return values

    def _averages(self, named: Sequence[str], slope: str) -> Floats:
        """The design's mean in each cell of the named variables.

        A term's columns depend on its own variables alone, so only those need be crossed.
        """
        predictors, values = self._data.predictors, self._values
        columns: dict[tuple[str, ...], list[int]] = {}
        for term in predictors.terms:
            own = tuple(name for name in values if name in term.variables and values[name].size > 1)
            columns.setdefault(own, []).extend(term.columns)
        grids = [self._crossed(own) for own in columns]
        points = np.concatenate(grids)
        x = derivatives(self._data, points, slope) if slope else predictors.expand(points).x
        shape = [values[name].size for name in named]
        means = np.empty((*shape, len(predictors.names)))
        blocks = np.split(x, np.cumsum([len(grid) for grid in grids[:-1]]))
        for (own, used), block in zip(columns.items(), blocks, strict=True):
            table = block[:, used].reshape(*(values[name].size for name in own), -1)
            table = table.mean(axis=tuple(j for j, name in enumerate(own) if name not in named))
            kept = [name for name in own if name in named]
            table = table.transpose(*(kept.index(name) for name in named if name in kept), -1)
            sizes = [size if name in kept else 1 for name, size in zip(named, shape, strict=True)]
            means[..., used] = table.reshape(*sizes, -1)
        design = self._data.groups[0].design(means.reshape(-1, means.shape[-1]))
        if slope and predictors.intercept:
            design[:, 0] = 0
        return design

    def _crossed(self, names: Sequence[str]) -> Floats:
        axes = [values if name in names else values[:1] for name, values in self._values.items()]
        if (size := math.prod(axis.size for axis in axes)) > 100 * MAX_POINTS:
            raise InputError(f"a term's grid has {size:,} points; give fewer values in at=")
        return np.array(list(itertools.product(*axes)))

    def _own_levels(self, name: str) -> list[Any]:
        values = self._values[name].tolist()
        if name in self._cuts:
            return list(self._cuts[name].values())
        if (levels := self._data.predictors.factors.get(name)) is not None:
            return [levels[int(position)] for position in values]
        if name in self._data.predictors.booleans and set(values) <= {0, 1}:
            return list(map(bool, values))
        # A value of up to 12 digits is one that somebody typed, and is shown whole.
        shown = [
            value if float(f"{value:.12g}") == value or value.is_integer() else float(text)
            for value, text in zip(values, distinct_texts(values), strict=True)
        ]
        return [int(value) if value.is_integer() else value for value in shown]

    def _control(self, names: Sequence[str]) -> int:
        """The cell of each factor's reference level, and of the first value of all in `at`."""
        predictors, cell = self._data.predictors, 0
        for name in names:
            cell *= self._values[name].size
            if name in predictors.factors and name not in self._given:
                cell += self._values[name].tolist().index(predictors.reference(name))
        return cell

    def _levels(self, names: Sequence[str]) -> list[Any]:
        return self._own_levels(names[0]) if len(names) == 1 else self._cells(names)

    def _cells(self, names: Sequence[str], *, named: bool = False) -> list[str]:
        texts = []
        for name in names:
            prefix = f"{self._title(name)} = " if named else ""
            texts.append([f"{prefix}{level}" for level in self._own_levels(name)])
        return [", ".join(cell) for cell in itertools.product(*texts)] if names else []

    def _title(self, name: str) -> str:
        cuts = self._data.predictors.cuts_of(name) if name in self._cuts else []
        return ", ".join(cut.text for cut in cuts) or name

    def _note(self) -> str:
        others = [name for name in self._values if name not in self._named]
        held = [
            self._cells([name], named=True)[0] for name in others if self._values[name].size == 1
        ]
        averaged = [
            f"{name} = {listing(self._own_levels(name))}"
            if name in self._given
            else self._title(name)
            for name in others
            if self._values[name].size > 1
        ]
        parts = [f"At {', '.join(held)}."] * bool(held)
        return " ".join(parts + [f"Averaged equally over {', '.join(averaged)}."] * bool(averaged))


def read_names(data: RegressionData, argument: str, given: Any) -> list[str]:
    """None, one variable of the model, or several."""
    if given is None:
        return []
    names = [given] if isinstance(given, str) or not np.iterable(given) else given
    return [variable_of(data, argument, name) for name in names]


def variable_of(data: RegressionData, argument: str, name: Any) -> str:
    """A factor also goes by the name of its term, such as `C(k)`."""
    predictors = data.predictors
    if isinstance(name, str):
        if name in predictors.variables:
            return str(name)
        for term in predictors.terms:
            if name == term.name and len(term.variables) == 1:
                (variable,) = term.variables
                if variable in predictors.factors or predictors.cuts_of(variable):
                    return variable
    raise InputError(
        f"{argument} names {name!r:.60}, which is not in the model; its variables are "
        f"{listing(predictors.variables)}. {_factor_listing(data)}"
    )


def _factor_listing(data: RegressionData) -> str:
    factors = list(data.predictors.factors)
    return f"Its factors are {listing(factors)}" if factors else "It has no factor"
