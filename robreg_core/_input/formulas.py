"""Formulas in; terms out. formulaic, which is imported on first use, does the terms' algebra."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from robreg_core import _core
from robreg_core._input.pieces import (
    SYNTAX_LOCK,
    Piece,
    column_piece,
    expression_piece,
    known_names,
)
from robreg_core._input.r_habits import cure_for
from robreg_core._input.tables import Table
from robreg_core._input.text import first_line
from robreg_core.errors import InputError

Tokens: TypeAlias = tuple[Piece | str, ...]

# formulaic tells factors apart by their text, and a column may be named "1".
_ONE = "0x1"
_FIRST_TRIAL_PIECES = 16
# The columns of these splines add up to 1.
_UNCENTRED_SPLINE = re.compile(r"c[crs]\((?!.*constraints=).*\)")
_RANDOM_EFFECT = re.compile(r"(?:\s?\+)?\s?\((?:[^()|]|\([^()]*\))*\|+([^()|]+)\)")


class Formula(NamedTuple):
    """A parsed formula. A term is a product of pieces.

    `right` is formulaic's right side, which looks each piece's value up by its text.
    """

    text: str
    response: Piece
    terms: tuple[tuple[Piece, ...], ...]
    right: Any
    intercept: bool

    @property
    def pieces(self) -> list[Piece]:
        return list(dict.fromkeys(piece for term in self.terms for piece in term))

    @property
    def declared_factors(self) -> set[str]:
        return {name for piece in self.pieces for name in piece.declared_factors}

    @property
    def columns(self) -> list[str]:
        """The columns that the right side reads, in order."""
        return _columns_of(self.pieces)


def parse_formula(
    text: str, table: Table, reserved: Sequence[object] = (), *, intercept: bool | None = None
) -> Formula:
    """A dot on the right stands for every other column but the `reserved` ones.

    `intercept` is None if the procedure always has one. If it is True, the formula may remove it.
    """
    with SYNTAX_LOCK:
        tokens = _tokenize(text, frozenset(known_names().intersection(table.names)))
        others = _other_columns(tokens, table, reserved) if "." in tokens else ()
        formula = _parse(text, tokens, others, intercept is not False)
    if intercept is None and not formula.intercept:
        raise InputError(f"this procedure needs an intercept; remove '- 1' or '+ 0' from {text!r}")
    return formula


def factor_columns(formula: Formula) -> list[str]:
    """The right side's columns, where each is a grouping: a name, or C(name)."""
    for piece in formula.pieces:
        if not piece.is_grouping:
            raise InputError(f"{piece.text} in {formula.text!r} must be a column of group labels")
    return formula.columns


def _columns_of(tokens: Iterable[Piece | str]) -> list[str]:
    return list(dict.fromkeys(name for t in tokens if isinstance(t, Piece) for name in t.columns))


def _left_side(tokens: Tokens) -> Tokens:
    return tuple(itertools.takewhile(lambda t: isinstance(t, Piece) or "~" not in t, tokens))


@functools.lru_cache(maxsize=256)
def _tokenize(text: str, shadowing: frozenset[str]) -> Tokens:
    """The formula's pieces, and the operators, brackets and numbers between them."""
    from formulaic.errors import FormulaicError
    from formulaic.parser.algos.tokenize import tokenize

    tokens: list[Piece | str] = []
    try:
        for token in tokenize(text):
            kind = token.kind and token.kind.value
            if kind == "python":
                tokens.append(expression_piece(token.token, shadowing))
            elif kind == "name":
                tokens.append(column_piece(token.token))
            else:
                tokens.append("%in%" if token.token == "in" else token.token)
    except (FormulaicError, SyntaxError, RecursionError) as error:
        raise _unreadable(text, first_line(error)) from error
    if "|" in tokens or "||" in tokens:
        raise _bar_error(text)
    for before, operator in itertools.pairwise(tokens):
        # In a formula, x**2 crosses x with itself and so is just x, which nobody means.
        if isinstance(before, Piece) and operator in ("**", "^"):
            raise InputError(f"in the formula {text!r}, write a power as I(x**2)")
    # Each "+" adds a term and each "*" doubles a product's, which is quicker to count than to do.
    operators = "".join(token for token in tokens if token in ("+", "-", "*"))
    products = operators.partition("-")[0].split("+")
    _check_terms(max(len(products) - 1, *(2 ** len(product) for product in products)))
    return tuple(tokens)


def _other_columns(tokens: Tokens, table: Table, reserved: Sequence[object]) -> tuple[str, ...]:
    """What a dot stands for. A column that the formula also names is spelled as it is there."""
    spelled = {table.key(name): name for name in _columns_of(tokens)}
    _check_terms(len(table.names) - len(spelled) - len(reserved))
    named = [*_columns_of(_left_side(tokens)), *reserved]
    taken = {table.key(name) for name in named if isinstance(name, str)}
    others = [spelled.get(key, str(key)) for key in table.names if key not in taken]
    for name, count in Counter(others).most_common(1):
        if count > 1:
            raise InputError(f"data has {count} columns named {name!r}")
    return tuple(others)


def _expand(
    text: str, tokens: Tokens, dot: Sequence[Piece], symbols: Mapping[Piece, str]
) -> tuple[Piece, list[Tokens], bool]:
    """The outcome, each term on the right as pieces and numbers, and whether there is an intercept.

    formulaic sees a plain symbol for each piece, so that no name can confuse it.
    """
    import formulaic

    pieces = {symbol: piece for piece, symbol in symbols.items()}
    plain = " ".join(symbols[token] if isinstance(token, Piece) else token for token in tokens)
    try:
        context = {"__formulaic_variables_available__": [symbols[piece] for piece in dot]}
        parsed: Any = formulaic.Formula.from_spec(plain, context=context)
    except Exception as error:
        cause = re.sub(r"\b_\d+\b", lambda match: pieces[match[0]].text, first_line(error))
        raise _unreadable(text, cause) from error
    left, right = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
    # The algebra of terms would take a - b for a, and a * a too.
    outcome = [token for token in _left_side(tokens) if token not in ("(", ")")]
    if len(outcome) != 1 or str(left) not in pieces:
        raise InputError(
            f"the formula {text!r} must have one outcome on its left, as in 'y ~ x'. "
            "Put any arithmetic inside I(), as in 'I(after - before) ~ x'"
        )
    if not isinstance(right, formulaic.SimpleFormula):
        raise _bar_error(text)
    terms = (tuple(pieces.get(f.expr, f.expr) for f in t.factors) for t in right if t.degree)
    return pieces[str(left)], list(terms), any(term.degree == 0 for term in right)


@functools.lru_cache(maxsize=256)
def _parse(text: str, tokens: Tokens, others: tuple[str, ...], intercept: bool) -> Formula:
    import formulaic
    from formulaic.parser.types import Factor, Term

    def factor(part: Piece | str) -> Any:
        if isinstance(part, Piece):
            return Factor(part.text, eval_method="lookup")
        return Factor(part, eval_method="literal")

    dot = list(map(column_piece, others))
    pieces = dict.fromkeys(token for token in [*tokens, *dot] if isinstance(token, Piece))
    # Terms can grow as a power of the pieces. Too many show early if only the first are told apart.
    distinct = _FIRST_TRIAL_PIECES
    while True:
        symbols = {piece: f"_{min(j, distinct)}" for j, piece in enumerate(pieces)}
        response, products, keeps_intercept = _expand(text, tokens, dot, symbols)
        _check_terms(len(products))
        if distinct >= len(pieces):
            break
        distinct *= 2
    intercept = intercept and keeps_intercept
    ones: list[Tokens] = [(_ONE,)] * intercept
    right = formulaic.SimpleFormula([Term(map(factor, term)) for term in [*ones, *products]])
    terms = tuple(tuple(part for part in term if isinstance(part, Piece)) for term in products)
    formula = Formula(text, response, terms, right, intercept)
    if not formula.columns:
        raise InputError(f"the formula {text!r} needs at least one column on its right")
    _check_outcome(formula)
    for piece in (term[0] for term in terms if len(term) == 1 and not term[0].is_column):
        if intercept and _UNCENTRED_SPLINE.fullmatch(piece.text):
            raise InputError(
                f"{piece.text} is collinear with the intercept; "
                f"write {piece.text[:-1]}, constraints='center')"
            )
    return formula


def _check_outcome(formula: Formula) -> None:
    """Refuse a right side that gives the outcome away. Of several columns it may hold some, as in
    I(post - pre) ~ pre, and it may hold the outcome of other rows."""
    response, pieces = formula.response, formula.pieces
    repeated = response.text if response in pieces else None
    if response.elementwise and len(response.columns) == 1:
        given = {piece.columns[0] for piece in pieces if len(piece.columns) == 1}
        (outcome,) = response.columns
        given.discard(outcome)
        if any(p.elementwise and set(p.columns) - given == {outcome} for p in pieces):
            repeated = outcome
    if repeated is not None:
        raise InputError(f"the formula {formula.text!r} has {repeated} on both sides")


def _check_terms(at_least: int) -> None:
    if at_least > _core.MAX_PREDICTORS:
        raise InputError(f"the model has too many columns; the limit is {_core.MAX_PREDICTORS:,}")


def _bar_error(text: str) -> InputError:
    """Shows the call with cluster= to those who write a random effect, as one does in R."""
    if not (effect := _RANDOM_EFFECT.search(text)):
        return InputError(
            f"the formula {text!r} has a '|'; use group=, subject= or cluster= instead"
        )
    fixed = re.sub(r"~\s*\+", "~", _RANDOM_EFFECT.sub("", text)).strip()
    ids = effect[1].partition("/")[0].strip().strip("`")  # Of nested ones, the outermost.
    return InputError(
        f"the formula {text!r} has a random effect. In a regression, name the dependent rows "
        f'apart: ("{fixed}", data, cluster="{ids}"). A comparison of samples takes subject="{ids}"'
    )


def _unreadable(text: str, cause: str) -> InputError:
    quotes = "Put `back quotes` around a column name that has spaces or signs."
    other = f"Put arithmetic or a comparison inside I(), as in I(100 * y) or I(z > 3). {quotes}"
    cure = quotes if cause.startswith("Missing operator") else cure_for(text) or other
    cause = re.split(r" \((?:tip:|<unknown>)", cause)[0].rstrip(".")
    return InputError(f"cannot read the formula {text!r}: {cause}. {cure}")
