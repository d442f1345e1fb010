"""The columns and Python expressions of which a formula's terms are products."""

import ast
import keyword
import re
import threading
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from robreg_core._input.tables import check_width
from robreg_core.errors import InputError

# Held wherever we or formulaic call ast.parse: CPython 3.11 keeps one count of a tree's depth for
# all threads, and raises a SystemError if two build trees at once.
SYNTAX_LOCK = threading.RLock()

_STRING_OR_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`([^`]*)`""")
_STAND_IN = re.compile(r"\b_quoted_\d+\b")
_MODULES = ("np", "contr")
_TYPES = ("bool", "float", "int", "str")
# R's flags are not taken for columns, so that they fail with their cure.
_R_FLAGS = ("TRUE", "FALSE")
_R_SHORT_FLAG = re.compile(r"(raw|center|scale)=[TF]")
_BASES = ("bs", "cc", "cr", "cs", "hashed", "poly")


class Piece(NamedTuple):
    """A column or an expression in a formula. `expressions.py` runs its `code`.

    It reads `columns`: the `declared_factors` as C(name), and the `undeclared` in any other way.
    It is `elementwise` if its form shows that a row's value follows from that row alone.
    """

    text: str
    code: str | None
    columns: tuple[str, ...]
    declared_factors: tuple[str, ...]
    undeclared: tuple[str, ...]
    elementwise: bool

    @property
    def is_column(self) -> bool:
        return self.code is None

    @property
    def learns(self) -> bool:
        """Whether its values may depend on the whole column, as those of center(x) do."""
        return not self.elementwise or "_state=_state(" in (self.code or "")

    @property
    def is_grouping(self) -> bool:
        """Whether it is a column, or C(column) with no options."""
        return self.is_column or any(self.code == f"C(_factors[{c!r}])" for c in self.columns)

    @property
    def spelling(self) -> str:
        """As it is written in a formula."""
        return spelling(self.text) if self.is_column else self.text


def column_piece(name: str) -> Piece:
    return Piece(name, None, (name,), (), (name,), True)


def expression_piece(source: str, shadowing: Collection[str]) -> Piece:
    """`shadowing` are the table's columns that are named as a transform or a type."""
    stand_ins: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        stand_ins[name := f"_quoted_{match.start()}"] = match[1]
        return f" {name} "

    tree = ast.parse(_STRING_OR_QUOTED.sub(stand_in, source).strip(), mode="eval")
    text = _STAND_IN.sub(lambda name: f"`{stand_ins.get(name[0])}`", ast.unparse(tree))
    rewriter = _Rewriter(stand_ins, shadowing)
    code = ast.unparse(rewriter.visit(tree))
    uses = dict.fromkeys(rewriter.uses)
    return Piece(
        text,
        code,
        tuple(dict.fromkeys(name for name, _ in uses)),
        tuple(name for name, declared in uses if declared),
        tuple(name for name, declared in uses if not declared),
        rewriter.elementwise,
    )


def known_names() -> set[str]:
    """What a name in an expression can be, other than a column."""
    from formulaic.transforms import TRANSFORMS

    return {*TRANSFORMS, *_TYPES, *_R_FLAGS}


def spelling(name: str) -> str:
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"`{name}`"


class _Rewriter(ast.NodeTransformer):
    """Turns columns into look-ups, and gives a slot to all that must be kept for new rows.

    `center(x) / x.std()` becomes
    `center(_columns['x'], _state=_state(1)) / _statistic(2, lambda: _columns['x'].std())`.
    """

    def __init__(self, stand_ins: dict[str, str], shadowing: Collection[str]) -> None:
        self.uses: list[tuple[str, bool]] = []
        self.elementwise = True
        self._stand_ins = stand_ins
        self._not_columns = known_names().difference(shadowing)
        self._slots = 0

    def visit_Name(self, node: ast.Name) -> ast.expr:
        name = self._column_name(node)
        return node if name is None else self._look_up(name, declared=False)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if (name := self._column_name(node)) is not None:
            return self._look_up(name, declared=False)
        before, called = len(self.uses), ast.unparse(node.func)
        if isinstance(node.func, ast.Attribute):
            node.func.value = self._owner(node.func)
        if called == "C" and node.args and (name := self._column_name(node.args[0])) is not None:
            node.args = [self._look_up(name, declared=True), *map(self.visit, node.args[1:])]
        else:
            node.args = [*map(self.visit, node.args)]
        node.keywords = [*map(self.visit, node.keywords)]
        if called in _BASES:
            _check_basis(node, called)
        function = _transform(called)
        if getattr(function, "__is_stateful_transform__", False):
            node.keywords.append(ast.keyword("_state", _parsed(f"_state({self._slot()})")))
            return node
        if called in ("C", "I", "abs") or (
            isinstance(function, np.ufunc) and not function.signature
        ):
            return node
        return self._perhaps_statistic(node, before)

    def visit_keyword(self, node: ast.keyword) -> ast.AST:
        return node if _R_SHORT_FLAG.fullmatch(ast.unparse(node)) else self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        before = len(self.uses)
        node.value = self._owner(node)
        return self._perhaps_statistic(node, before)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        before = len(self.uses)
        self.generic_visit(node)
        return self._perhaps_statistic(node, before)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        _check_operator(node)
        before = len(self.uses)
        self.generic_visit(node)
        return self._perhaps_statistic(node, before) if isinstance(node.op, ast.MatMult) else node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        return node  # The names in it are its own.

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.expr:
        node.generators[0].iter = self.visit(node.generators[0].iter)
        return node

    visit_GeneratorExp = visit_ListComp

    def _column_name(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name(name) if name not in self._not_columns:
                return self._stand_ins.get(name, name)
            case ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
                return name
        return None

    def _look_up(self, name: str, *, declared: bool) -> ast.expr:
        self.uses.append((name, declared))
        return _parsed(f"{'_factors' if declared else '_columns'}[{name!r}]")

    def _owner(self, node: ast.Attribute) -> Any:
        is_module = isinstance(node.value, ast.Name) and node.value.id in _MODULES
        return node.value if is_module else self.visit(node.value)

    def _perhaps_statistic(self, node: ast.expr, uses_before: int) -> ast.expr:
        if len(self.uses) == uses_before:
            return node
        self.elementwise = False
        return _parsed(f"_statistic({self._slot()}, lambda: {ast.unparse(node)})")

    def _slot(self) -> int:
        self._slots += 1
        return self._slots


def _parsed(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body


def _transform(called: str) -> Any:
    from formulaic.transforms import TRANSFORMS

    return getattr(np, called[3:], None) if called.startswith("np.") else TRANSFORMS.get(called)


def _check_operator(node: ast.BinOp) -> None:
    """Refuse what Python would compute, but not as R does."""
    compares = isinstance(node.left, ast.Compare) and isinstance(node.right, ast.Compare)
    if isinstance(node.op, ast.BitXor) and not compares:
        raise InputError("in a formula, write a power with ** and not ^, as in I(x**2)")
    if isinstance(node.op, ast.Add) and compares:
        raise InputError(
            "in a formula, + between comparisons would mean 'or'. For that, write |; "
            "to count them, write I(1 * (x > 0) + (z > 0))"
        )


def _check_basis(call: ast.Call, called: str) -> None:
    """Refuse a huge spline or polynomial before it is computed."""
    named = [option.value for option in call.keywords if option.arg in ("degree", "df", "levels")]
    for size in [*call.args[1:2], *named]:
        if isinstance(size, ast.Constant) and isinstance(size.value, int) and size.value > 0:
            check_width(size.value, f"{called}()")
