"""A formula's terms in; the model's columns out. formulaic codes and crosses the pieces."""

import itertools
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from robreg_core._input.arrays import LARGEST, Floats, Rows, as_vector
from robreg_core._input.expressions import Expression, Frame, as_table, learn
from robreg_core._input.formulas import Formula
from robreg_core._input.pieces import SYNTAX_LOCK, Piece
from robreg_core._input.rows import check_lengths
from robreg_core._input.tables import Table, check_width
from robreg_core._input.text import first_line
from robreg_core._input.weights import repeat_counts
from robreg_core.errors import InputError


def frame_of(
    names: Iterable[str],
    values: Floats,
    factors: Mapping[str, tuple[Any, ...]],
    also_numbers: Collection[str] = (),
) -> Frame:
    """From a column of `values` for each name, in which a factor is its level's position."""
    import pandas as pd

    columns, declared = dict(zip(names, values.T, strict=True)), {}
    for name, levels in factors.items():
        codes = columns[name].astype(np.int64)
        labels = pd.Categorical.from_codes(codes, pd.Index(levels))
        columns[name] = np.array(levels, np.float64)[codes] if name in also_numbers else labels
        declared[name] = pd.Series(labels)
    return Frame(pd.DataFrame(columns), declared)


def learn_model(formula: Formula, frame: Frame) -> tuple[Floats, Any, tuple[Expression, ...]]:
    """The columns but the intercept, and the model spec and expressions that repeat them."""
    expressions, values, levels, widths = [], {}, {}, {}
    for piece in formula.pieces:
        if not piece.is_column:
            expression, values[piece.text] = learn(piece, frame)
            expressions.append(expression)
            if expression.levels is None:
                widths[piece.text] = as_table(values[piece.text]).shape[1]
            elif len(expression.levels) == 1:
                raise InputError(f"{piece.text} is constant: it has only one label")
            else:
                levels[piece.text] = len(expression.levels)
        elif piece.text in frame.factors and frame.columns[piece.text].dtype == "category":
            levels[piece.text] = len(frame.factors[piece.text].dtype.categories)
    _check_model_width(formula, levels, widths)
    matrix, spec = _evaluate(formula.right, frame, values)
    return matrix, spec, tuple(expressions)


def apply_model(spec: Any, expressions: Sequence[Expression], frame: Frame) -> Floats:
    values = {each.text: each.at(frame) for each in expressions}
    terms = [term for term in spec.formula if term.degree]
    has_labels = frame.factors or any(each.levels for each in expressions)
    if not has_labels and all(len(term.factors) == 1 for term in terms):
        # With nothing to code or to cross, formulaic would take most of the time.
        texts = [term.factors[0].expr for term in terms]
        columns = np.hstack([as_table(values.get(t, frame.columns.get(t))) for t in texts])
        if columns.dtype.kind in "biuf" and columns.shape[1] == len(column_names_of(spec)):
            return columns.astype(np.float64)
    return _evaluate(spec, frame, values)[0]


def column_names_of(spec: Any) -> tuple[str, ...]:
    """Without the intercept's."""
    return tuple(spec.column_names[_has_intercept(spec) :])


def _has_intercept(spec: Any) -> bool:
    return bool(spec.formula[0].degree == 0)


def learning_rows(
    pieces: Iterable[Piece], frequencies: Rows | None
) -> tuple[Rows | slice, Rows | slice]:
    """The rows on which to evaluate pieces, so that they learn what repeated rows would teach
    them, and the place of each row's first copy among those."""
    if frequencies is None or not any(piece.learns for piece in pieces):
        return slice(None), slice(None)
    counts = repeat_counts(frequencies)
    return np.arange(counts.size).repeat(counts), counts.cumsum() - counts


def read_response(formula: Formula, table: Table, counts: Rows | None = None) -> Floats:
    """The outcome for every row of the table, with NaN where it is missing.

    `counts` says how many observations each row stands for, which may be none.
    """
    piece = formula.response
    columns = {name: as_vector(table.column(name), f"column {name!r}") for name in piece.columns}
    if piece.is_column:
        return columns[piece.text]
    if not columns:
        raise InputError(f"the outcome {piece.text} uses no column of data")
    y = np.full(
        check_lengths(columns if counts is None else {**columns, "weights": counts}), np.nan
    )
    given = np.column_stack(list(columns.values()))
    rows = np.flatnonzero(~np.isnan(given).any(axis=1) & (counts is None or counts > 0))
    if rows.size == 0:
        return y
    not_numbers = InputError(f"the outcome {piece.text} must be one column of numbers")
    if piece.declared_factors:
        raise not_numbers
    taken, firsts = learning_rows([piece], None if counts is None else counts[rows])
    expression, value = learn(piece, frame_of(columns, given[rows][taken], {}))
    values = as_table(value)[firsts]
    if expression.levels is not None or values.shape[1] != 1 or values.dtype.kind not in "biuf":
        raise not_numbers
    y[rows] = values[:, 0]
    require_finite(y[rows, None], [piece.text], rows)
    return y


def require_finite(matrix: Floats, names: Sequence[str], rows: Any) -> None:
    """Refuse a transform such as log(0), whose rows are not missing at random."""
    if not -LARGEST <= matrix.min(initial=0) <= matrix.max(initial=0) <= LARGEST:
        row, column = np.argwhere(~(np.abs(matrix) <= LARGEST))[0]
        raise InputError(f"{names[column]} is infinite or undefined in row {rows[row]}")


def _check_model_width(
    formula: Formula, levels: Mapping[str, int], widths: Mapping[str, int]
) -> None:
    """Count the columns in advance: a term spans its numbers times each set of its factors."""
    spanned: dict[frozenset[str], int] = {}
    for term in formula.terms:
        factors = [piece.text for piece in term if piece.text in levels]
        numbers = [piece.text for piece in term if piece.text not in levels]
        width = math.prod(widths.get(text, 1) for text in numbers)
        alone = width * math.prod(levels[text] for text in factors) - (not numbers)
        check_width(alone, f"the term {':'.join(piece.text for piece in term)}")
        for size in range(len(factors) + 1):
            for subset in itertools.combinations(factors, size):
                contrasts = math.prod(levels[text] - 1 for text in subset)
                spanned[frozenset([*numbers, *subset])] = width * contrasts
    spanned.pop(frozenset(), None)  # The intercept.
    check_width(sum(spanned.values()), "the model")


def _evaluate(model: Any, frame: Frame, values: Mapping[str, Any]) -> tuple[Floats, Any]:
    try:
        with SYNTAX_LOCK, np.errstate(all="ignore"):
            matrix = model.get_model_matrix(
                frame.columns, context=values, na_action="ignore", output="numpy"
            )
        spec = matrix.model_spec
        return np.asarray(matrix, dtype=np.float64)[:, int(_has_intercept(spec)) :], spec
    except Exception as error:
        raise InputError(f"cannot evaluate the formula: {first_line(error)}") from error
