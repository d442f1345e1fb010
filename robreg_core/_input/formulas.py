"""Formulas, parsed and evaluated by formulaic, which is imported on first use."""

import functools
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input.arrays import LARGEST, Floats, as_vector
from robreg_core._input.rows import check_lengths
from robreg_core._input.tables import Table
from robreg_core.errors import InputError

_AS_FACTOR = re.compile(r"\bC\(\s*(?:`([^`]+)`|Q\(['\"](.+?)['\"]\)|(\w+))\s*[,)]")
_QUOTED = re.compile(r"\bQ\(['\"](.+?)['\"]\)")


class Piece(NamedTuple):
    """A column or an expression in a formula, and the columns that it reads."""

    text: str
    columns: tuple[str, ...]
    is_column: bool

    @property
    def spelling(self) -> str:
        """As it is written in a formula."""
        return f"`{self.text}`" if self.is_column and not self.text.isidentifier() else self.text

    @property
    def declared_factors(self) -> list[str]:
        """The columns that it wraps in C()."""
        return [] if self.is_column else ["".join(m) for m in _AS_FACTOR.findall(self.text)]


class Formula(NamedTuple):
    """A parsed formula. A term is a product of pieces; `left` and `right` are formulaic's."""

    text: str
    response: Piece
    terms: tuple[tuple[Piece, ...], ...]
    left: Any
    right: Any

    @property
    def pieces(self) -> list[Piece]:
        return list(dict.fromkeys(piece for term in self.terms for piece in term))

    @property
    def declared_factors(self) -> set[str]:
        return {name for piece in self.pieces for name in piece.declared_factors}

    @property
    def columns(self) -> list[str]:
        """The columns that the right side reads, in order."""
        return list(dict.fromkeys(name for piece in self.pieces for name in piece.columns))


def parse_formula(text: str, table: Table, reserved: Sequence[object] = ()) -> Formula:
    """A dot on the right stands for every other column but the `reserved` ones."""
    taken = [name for name in reserved if isinstance(name, str)]
    free = [name for name in table.names if isinstance(name, str) and name not in taken]
    return _parse(text, tuple(free))


@functools.lru_cache(maxsize=256)
def _parse(text: str, available: tuple[str, ...]) -> Formula:
    import formulaic

    try:
        context = {"__formulaic_variables_available__": available}
        parsed: Any = formulaic.Formula.from_spec(text, context=context)
    except Exception as error:
        raise InputError(
            f"cannot read the formula {text!r}: {_first_line(error)} "
            "Put `back quotes` around a column name that has spaces or signs."
        ) from error
    left, right = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
    if not isinstance(left, formulaic.SimpleFormula) or len(left) != 1 or left[0].degree != 1:
        raise InputError(f"the formula {text!r} must have one outcome on its left, as in 'y ~ x'")
    if not isinstance(right, formulaic.SimpleFormula):
        raise InputError(f"the formula {text!r} has a '|'; use group= or subject= instead")
    if not any(term.degree == 0 for term in right):
        raise InputError(f"every model has an intercept; remove '- 1' or '+ 0' from {text!r}")
    _refuse_bare_power(text)
    terms = tuple(_pieces(term, available) for term in right if term.degree)
    formula = Formula(text, _pieces(left[0], available)[0], terms, left, right)
    if not formula.columns:
        raise InputError(f"the formula {text!r} needs at least one column on its right")
    if formula.response in formula.pieces:
        raise InputError(f"the formula {text!r} has {formula.response.text} on both sides")
    return formula


def _refuse_bare_power(text: str) -> None:
    """In a formula, x**2 crosses x with itself and so is just x, which nobody means."""
    rest, count = re.sub(r"`[^`]*`|\{[^}]*\}", "x", text), 1
    while count:  # Python code inside calls may take powers.
        rest, count = re.subn(r"\w\((?:[^()]|\([^()]*\))*\)", "x", rest)
    if re.search(r"\w\s*(\*\*|\^)", rest):
        raise InputError(f"in the formula {text!r}, write a power as I(x**2)")


def _pieces(term: Any, available: tuple[str, ...]) -> tuple[Piece, ...]:
    from formulaic.transforms import TRANSFORMS
    from formulaic.utils.variables import get_required_variables

    pieces = []
    for factor in term.factors:
        if factor.eval_method.value == "lookup":
            pieces.append(Piece(factor.expr, (factor.expr,), True))
        elif factor.eval_method.value == "python":
            quoted = re.findall(r"`([^`]+)`", factor.expr) + _QUOTED.findall(factor.expr)
            bare = re.sub(r"`[^`]+`", "(0)", factor.expr)
            used = [v for v in get_required_variables(bare) if "value" in v.roles or "." in v]
            roots = {str(variable).partition(".")[0] for variable in used}
            names = [name for name in roots if name in available or name not in TRANSFORMS]
            ordered = sorted({*names, *quoted}, key=lambda name: (factor.expr.find(name), name))
            pieces.append(Piece(factor.expr, tuple(ordered), False))
    return tuple(pieces)


def evaluate(side: Any, columns: Mapping[str, Any], text: str) -> tuple[Floats, Any]:
    """The matrix of one side of a formula, and the model spec that repeats it on new rows."""
    import pandas as pd

    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            # An unknown factor level would otherwise count as the reference level.
            warnings.filterwarnings("error", message=".*categories outside.*")
            matrix = side.get_model_matrix(
                pd.DataFrame(columns), context={}, na_action="ignore", output="numpy"
            )
        return np.asarray(matrix, dtype=np.float64), matrix.model_spec
    except Exception as error:
        raise InputError(f"cannot evaluate the formula {text!r}: {_first_line(error)}") from error


def read_response(formula: Formula, table: Table) -> Floats:
    """The outcome for every row of the table, with NaN where it is missing."""
    piece = formula.response
    columns = {name: as_vector(table.column(name), f"column {name!r}") for name in piece.columns}
    if piece.is_column:
        return columns[piece.text]
    if not columns:
        raise InputError(f"the outcome {piece.text} uses no column of data")
    y = np.full(check_lengths(columns), np.nan)
    rows = np.flatnonzero(~np.isnan(list(columns.values())).any(axis=0))
    values, _ = evaluate(formula.left, {k: v[rows] for k, v in columns.items()}, formula.text)
    if values.shape[1] != 1:
        raise InputError(f"the outcome {piece.text} must be one column of numbers")
    require_finite(values, [piece.text], rows)
    y[rows] = values[:, 0]
    return y


def require_finite(matrix: Floats, names: Sequence[str], rows: Any) -> None:
    """Refuse a transform such as log(0), whose rows are not missing at random."""
    if not (usable := np.abs(matrix) <= LARGEST).all():
        row, column = np.argwhere(~usable)[0]
        raise InputError(f"{names[column]} is infinite or undefined in row {rows[row]}")


def factor_columns(formula: Formula) -> list[str]:
    """The right side's columns, where each is a grouping: a name, or C(name)."""
    for piece in formula.pieces:
        if not piece.is_column and not _AS_FACTOR.fullmatch(piece.text):
            raise InputError(f"{piece.text} in {formula.text!r} must be a column of group labels")
    return formula.columns


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
