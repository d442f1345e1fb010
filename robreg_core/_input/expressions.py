"""Runs a formula's Python expressions: on the data, and then in the same way on new rows."""

import functools
from collections.abc import Callable, Mapping
from types import CodeType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robreg_core._input.pieces import Piece
from robreg_core._input.r_habits import cure_for
from robreg_core._input.text import first_line, listing
from robreg_core.errors import InputError

# One row and many rows can take different routes through NumPy, which round differently.
_SAME_VALUE = 1e-9


class Frame(NamedTuple):
    """Complete rows, as a pandas table. `factors` has the columns as C(name) sees them."""

    columns: Any
    factors: Mapping[str, Any]

    def take(self, rows: NDArray[Any]) -> "Frame":
        def part(values: Any) -> Any:
            return values.iloc[rows].reset_index(drop=True)

        return Frame(part(self.columns), {name: part(f) for name, f in self.factors.items()})


class Expression(NamedTuple):
    """An expression and what it learnt from the data.

    `state` has the statistics of columns, such as `x.mean()`, and the transforms' own state.
    `levels` are its labels, if it is a factor, and `is_condition` if it is True or False.
    Unless it is `rowwise`, as a rank is not, it has no value at a new row.
    """

    text: str
    code: str
    state: dict[int, Any]
    levels: tuple[Any, ...] | None
    rowwise: bool
    columns: tuple[str, ...]
    is_condition: bool

    def at(self, frame: Frame) -> Any:
        if not self.rowwise:
            raise InputError(
                f"{self.text} depends on the other rows of the data, so it has no value at new "
                "points; compute it as a column of the table, or use center(), scale() or a "
                "statistic such as x.mean(), which carry over"
            )
        value = _run(self.text, self.code, self.state, frame, learning=False)
        if self.levels is not None:
            _require_known(_levels(value, self.text) or (), self.levels, self.text)
        return value


def learn(piece: Piece, frame: Frame) -> tuple[Expression, Any]:
    """The expression, and its value on the data."""
    assert piece.code is not None
    state: dict[int, Any] = {}
    value = _run(piece.text, piece.code, state, frame, learning=True)
    levels, table = _levels(value, piece.text), as_table(value)
    is_condition = levels is None and table.dtype == bool
    expression = Expression(
        piece.text, piece.code, state, levels, True, piece.columns, is_condition
    )
    if piece.elementwise or _is_rowwise(expression, frame, table):
        return expression, value
    # The number of rows is a statistic in x.sum() / len(x), but not in np.zeros(len(x)).
    n = len(frame.columns)
    state = {slot: kept for slot, kept in state.items() if not (type(kept) is int and kept == n)}
    expression = expression._replace(state=state)
    return expression._replace(rowwise=_is_rowwise(expression, frame, table)), value


def as_table(value: Any) -> NDArray[Any]:
    """An expression's value, with a row for each row of the data."""
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, dict):
        return np.column_stack(list(value.values()))
    return np.asarray(value).reshape(len(value), -1)


def _run(text: str, code: str, state: dict[int, Any], frame: Frame, *, learning: bool) -> Any:
    n = len(frame.columns)

    def statistic(slot: int, compute: Callable[[], Any]) -> Any:
        if slot in state:
            return state[slot]
        value = compute()
        if learning and _is_statistic(value, n):
            state[slot] = value
        return value

    names = _functions() | {
        "_columns": frame.columns,
        "_factors": frame.factors,
        "_statistic": statistic,
        "_state": lambda slot: state.setdefault(slot, {}),
    }
    try:
        with np.errstate(all="ignore"):
            value = eval(_compiled(code), names)
    except Exception as error:
        message = f"cannot evaluate {text}: {first_line(error)}"
        raise InputError(". ".join(filter(None, (message, cure_for(text))))) from error
    if not isinstance(value, dict) and np.shape(value)[:1] != (n,):
        raise InputError(f"{text} must have a value for each row")
    if isinstance(value, np.ndarray) and value.dtype.kind == "U":
        return _functions()["C"](value.astype(object))
    return value


@functools.lru_cache(maxsize=256)
def _compiled(code: str) -> CodeType:
    return compile(code, "<formula>", "eval")


@functools.cache
def _functions() -> dict[str, Any]:
    from formulaic.transforms import TRANSFORMS, C

    def factor(data: Any, *arguments: Any, levels: Any = None, **options: Any) -> Any:
        value = C(data, *arguments, levels=levels, **options)
        if levels is not None:
            _require_known(_levels(value, "it") or (), tuple(levels), "it")
        return value

    # formulaic's exp10 is x**10.
    return {**TRANSFORMS, "C": factor, "exp10": functools.partial(np.power, 10.0)}


def _is_statistic(value: Any, n: int) -> bool:
    """Whether it is a value or a few, and not one for each of the n rows."""
    if np.isscalar(value):
        return True
    return (hasattr(value, "__array__") or isinstance(value, list)) and n not in np.shape(value)


def _is_rowwise(expression: Expression, frame: Frame, values: NDArray[Any]) -> bool:
    """Whether rows keep their values when alone, and in a part of the data in another order."""
    unlike_first = np.argmax(np.any(values != values[0], axis=1))
    for rows in (np.array([0]), np.array([unlike_first]), np.arange(len(values))[::-2]):
        try:
            again = as_table(expression.at(frame.take(rows)))
        except InputError:
            return False
        if values.dtype.kind == again.dtype.kind == "f" and again.shape == values[rows].shape:
            same = np.allclose(again, values[rows], rtol=_SAME_VALUE, atol=0)
        else:
            same = np.array_equal(again, values[rows])
        if not same:
            return False
    return True


def _levels(value: Any, text: str) -> tuple[Any, ...] | None:
    """The labels of a value that formulaic takes for a factor."""
    import pandas as pd

    if hasattr(value, "__formulaic_metadata__"):
        if value.__formulaic_metadata__.kind.value != "categorical":
            return None
        value = value.__wrapped__
    elif not isinstance(value, pd.Series | pd.Categorical) or value.dtype.kind != "O":
        return None
    if np.ndim(value) != 1:
        raise InputError(f"{text} must have one label in each row")
    labels = pd.Series(value).unique()
    if pd.isna(labels).any():
        raise InputError(f"{text} is undefined in some rows")
    return tuple(labels.tolist())


def _require_known(labels: tuple[Any, ...], known: tuple[Any, ...], text: str) -> None:
    """formulaic would code an unknown label as the reference level."""
    if unknown := set(labels).difference(known):
        raise InputError(
            f"{text} has the label {listing(sorted(unknown, key=str))}, "
            f"but the model knows only {listing(known)}"
        )
