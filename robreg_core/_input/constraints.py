"""The reader of linear hypotheses about coefficients, as a matrix or as text."""

import ast
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input.arrays import Floats, as_vector
from robreg_core._input.pieces import SYNTAX_LOCK
from robreg_core._input.tables import column_names
from robreg_core._input.text import by_label, listing
from robreg_core.errors import InputError

_MOST_CHARACTERS = 20_000
_WORD = re.compile(r"(?:\[[^][]*\]|[^\s=+*/,-])+")


class Constraints(NamedTuple):
    """Each row of `matrix` times the coefficients is held against its `null`."""

    labels: list[str]
    matrix: Floats
    null: Floats


def read_constraints(spec: Any, names: Sequence[str]) -> Constraints:
    """From text, weights, or a list of either; or from a dict or a table of them by label."""
    if isinstance(spec, Mapping):
        given = [(str(label), row) for label, row in spec.items()]
        given = [(a, f"{a} = {b}" if isinstance(b, Real) else b) for a, b in given]
    elif isinstance(spec, str) or not np.iterable(spec):
        given = [("", spec)]
    elif (columns := column_names(spec)) is not None:
        given = _table_rows(spec, columns)
    else:
        rows = list(spec)
        alone = spec if by_label(spec) else rows
        given = [("", row) for row in (rows if any(map(np.iterable, rows)) else [alone])]
    labels, forms = [], []
    for label, row in given:
        found = _from_text(row, names) if isinstance(row, str) else [_from_weights(row, names)]
        for form in found:
            if not (np.isfinite(form).all() and form[:-1].any()):
                raise _malformed(row, "must give some coefficient a finite weight", names)
            labels.append(label if label and len(found) == 1 else _spelling(form[:-1], names))
            forms.append(form)
    if not forms:
        raise _malformed(spec, "is empty", names)
    table = np.array(forms)
    return Constraints(labels, table[:, :-1], 0.0 - table[:, -1])


def _malformed(spec: Any, cause: str, names: Sequence[str]) -> InputError:
    return InputError(f"the contrast {spec!r:.80} {cause}; the coefficients are {listing(names)}")


def _table_rows(table: Any, columns: list[Any]) -> list[tuple[str, Any]]:
    """Each row's weights by name, or in order under the headers that pandas and Polars make up."""
    if len(set(columns)) < len(columns):
        raise InputError(f"the table of contrasts names a column twice: {listing(columns)}")
    rows = np.array([as_vector(table[c], f"column {c!r} of the contrasts") for c in columns]).T
    named = any(isinstance(c, str) and c != f"column_{j}" for j, c in enumerate(columns))
    labels = getattr(table, "index", [""] * len(rows))
    return [
        (
            label if isinstance(label, str) else "",
            dict(zip(columns, row, strict=True)) if named else row,
        )
        for label, row in zip(labels, rows.tolist(), strict=True)
    ]


def _from_weights(row: Any, names: Sequence[str]) -> Floats:
    if (named := by_label(row)) is not None:
        if unknown := [name for name in named if name not in names]:
            raise _malformed(named, f"names {unknown[0]!r}, which is unknown", names)
        if len(named) < len(row):
            raise _malformed(list(row.index), "names a coefficient twice", names)
        row = [named.get(name, 0.0) for name in names]
    if not np.iterable(row):
        raise _malformed(row, "must be text such as 'a = 2 * b', or weights", names)
    weights = as_vector(row, "a contrast's weights")
    if weights.size != len(names):
        cause = f"has {weights.size} weights, and needs a column for each of {len(names)}"
        raise _malformed(weights.tolist(), cause, names)
    return np.append(weights, 0.0)


def _from_text(text: str, names: Sequence[str]) -> list[Floats]:
    """Each equation's left side less its right, as weights and then a constant.

    Names such as `arm[T.low]:age` are no Python, so each is first replaced by its position.
    """
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"a contrast's text is limited to {_MOST_CHARACTERS:,} characters")
    spellings = sorted(map(re.escape, names), key=len, reverse=True)
    pattern = rf"`?(?<![\w.])({'|'.join(spellings)})(?![\w.\[])`?"
    plain = re.sub(pattern, lambda match: f" _{names.index(match[1])} ", text)
    if ":" in plain:  # What is left of an interaction would read as bad syntax.
        for word in _WORD.findall(text):
            if ":" in (name := word.strip("()`")) and not any(name in known for known in names):
                name += ")" * (name.count("(") - name.count(")"))
                raise _malformed(text, f"names {name!r}, which is unknown", names)
    units = np.eye(len(names) + 1)

    def form(node: ast.expr) -> Floats:
        match node:
            case ast.Name(id=name) if re.fullmatch(r"_\d+", name) and int(name[1:]) < len(names):
                return np.asarray(units[int(name[1:])])
            case ast.Constant(value=int() | float() as value):
                return np.asarray(value * units[-1])
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return -form(operand) if isinstance(sign, ast.USub) else form(operand)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                return form(left) + (-form(right) if isinstance(sign, ast.Sub) else form(right))
            case ast.BinOp(left, ast.Mult() | ast.Div() as operator, right):
                a, b = form(left), form(right)
                if not b[:-1].any():
                    return a * b[-1:] if isinstance(operator, ast.Mult) else a / b[-1:]
                if not a[:-1].any() and isinstance(operator, ast.Mult):
                    return a[-1:] * b
            case ast.Name() | ast.Subscript() | ast.Call() | ast.Attribute():
                raise _malformed(text, f"names {ast.unparse(node)!r}, which is unknown", names)
        raise _malformed(text, "is not linear in the coefficients", names)

    forms: list[Floats] = []
    for equation in filter(str.strip, plain.split(",")):
        try:
            with SYNTAX_LOCK:
                sides = [ast.parse(side.strip(), mode="eval") for side in re.split("==?", equation)]
            with np.errstate(all="ignore"):
                first, *others = (form(side.body) for side in sides)
        except (SyntaxError, RecursionError, MemoryError, OverflowError):
            raise _malformed(text, "is not an equation such as 'a + b = 1'", names) from None
        # In a chain such as a = b = 0, each side is held against the last.
        forms += [side - others[-1] for side in (first, *others[:-1])] if others else [first]
    return forms


def _spelling(weights: Floats, names: Sequence[str]) -> str:
    """Such as "a - 2 * b"."""
    text = "".join(
        f" {'-' if weight < 0 else '+'} {f'{abs(weight):g} * ' * (abs(weight) != 1)}{name}"
        for weight, name in zip(weights.tolist(), names, strict=True)
        if weight
    )
    return text[3:] if text[1] == "+" else f"-{text[3:]}"
