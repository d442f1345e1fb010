"""The reader for factorial designs, with or without subjects."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from robreg_core._input.arrays import Floats, Mask, Rows
from robreg_core._input.formulas import Formula, factor_columns, parse_formula
from robreg_core._input.labels import NOT_CHOSEN, Labels, read_labels, require_groups
from robreg_core._input.model_matrix import read_response
from robreg_core._input.rows import (
    REPEATED_CURE,
    Dropped,
    complete_rows,
    count_dropped,
    match_subjects,
    require_rows,
)
from robreg_core._input.tables import Table
from robreg_core._input.text import listing
from robreg_core._input.ties import restore_ties
from robreg_core.errors import InputError

MAX_CELLS = 500

Term: TypeAlias = tuple[int, ...]


class Factorial(NamedTuple):
    """A crossed design. Cells run with the last factor fastest.

    `blocks` has a subjects x within-cells array for each cell of the between factors, and `rows`
    the matching row numbers. Without subjects, every factor is between and a block has one
    column. `terms` lists the factors, by position, of each term of the formula.
    """

    response: str
    factors: tuple[str, ...]
    levels: tuple[tuple[Any, ...], ...]
    within: tuple[bool, ...]
    terms: tuple[Term, ...]
    blocks: tuple[Floats, ...]
    rows: tuple[Rows, ...]
    dropped: Dropped

    def effects(self, term: Term) -> list[Term]:
        """The effects of the crossed design that a term tests: its own, and those within it that
        no earlier term tests. In `a + a:b`, which is `a / b`, the second has `b` and `a:b`."""
        earlier = self.terms[: self.terms.index(term)]
        return [
            effect
            for size in range(1, len(term) + 1)
            for effect in itertools.combinations(term, size)
            if not any(set(effect) <= set(other) for other in earlier)
        ]


def read_factor(formula: Formula, table: Table, name: str, levels: Any) -> Labels:
    declared = name in formula.declared_factors
    return read_labels(table.column(name), f"column {name!r}", levels, keep_case=declared)


def read_subjects(table: Table, subject: Any) -> Labels | None:
    if subject is None:
        return None
    return read_labels(
        table.named_column("subject", subject), f"column {subject!r}", keep_case=True
    )


def read_factorial(
    text: Any, data: Any, *, subject: Any = None, levels: Any = None, nan_policy: str = "omit"
) -> Factorial:
    """Of up to three factors. `levels` is a dict by factor, or the labels of the only one."""
    return _design(_read_columns(text, data, None, subject, levels, nan_policy, max_factors=3))


class Strata(NamedTuple):
    """A design for each level of `by`, without the factors' `levels` that it lacks."""

    names: list[str]
    designs: list[Factorial]
    levels: tuple[tuple[Any, ...], ...]
    dropped: Dropped


def read_strata(
    text: Any, data: Any, by: Any, *, subject: Any, levels: Any, nan_policy: str
) -> Strata:
    """A design of one or two factors in each level of the column `by`, or one if that is None."""
    columns = _read_columns(text, data, by, subject, levels, nan_policy, max_factors=2)
    all_levels = tuple(factor.levels for factor in columns.factors)
    if columns.by is None:
        design = _design(columns)
        return Strata([""], [design], all_levels, design.dropped)
    strata, ids, rows, dropped = columns.by, columns.ids, columns.rows, columns.dropped
    _check_cells([*columns.factors, strata], None, text)
    if ids is not None and _varying(strata, ids, rows).any():
        # With one row for each subject in each level, the groups there are independent.
        slots = ids.codes[rows] * len(strata.levels) + strata.codes[rows]
        if np.unique(slots).size == rows.size:
            columns = columns._replace(ids=None)
    names, designs = [], []
    for code, level in enumerate(strata.levels):
        own_rows = rows[strata.codes[rows] == code]
        try:
            factors = [_present(factor, own_rows) for factor in columns.factors]
            designs.append(_design(columns._replace(factors=factors, rows=own_rows, dropped={})))
        except InputError as error:
            raise InputError(f"where {by} = {level!r}, {error}") from None
        names.append(f"{by} = {level}")
        dropped = count_dropped(dropped, "unmatched", sum(designs[-1].dropped.values()))
    return Strata(names, designs, all_levels, dropped)


def _present(factor: Labels, rows: Rows) -> Labels:
    """The factor as these rows alone have it."""
    found, codes = np.unique(factor.codes[rows], return_inverse=True)
    recoded = np.full_like(factor.codes, NOT_CHOSEN)
    recoded[rows] = codes
    factor = Labels(factor.name, recoded, tuple(factor.levels[j] for j in found))
    require_groups(factor, exactly_two=False)
    return factor


class _Columns(NamedTuple):
    """The columns that a call names, and the `rows` that are complete in them."""

    text: str
    response: str
    y: Floats
    names: list[str]
    factors: list[Labels]
    terms: tuple[Term, ...]
    ids: Labels | None
    by: Labels | None
    rows: Rows
    dropped: Dropped


def _read_columns(
    text: Any, data: Any, by: Any, subject: Any, levels: Any, nan_policy: str, max_factors: int
) -> _Columns:
    if not isinstance(text, str):
        raise InputError(f"expected a formula such as 'y ~ group', not a {type(text).__name__}")
    table = Table(data)
    formula = parse_formula(text, table, [subject, by])
    names = factor_columns(formula)
    if len(names) > max_factors:
        raise InputError(f"{text!r} has {len(names)} factors; this call takes {max_factors}")
    if levels is not None and not isinstance(levels, Mapping):
        levels = {names[0]: levels} if len(names) == 1 else {None: levels}
    strata, known = None, names
    if by is not None:
        column, known = table.named_column("by", by), [*names, by]
        if table.key(by) in map(table.key, [*names, *formula.response.columns]):
            raise InputError(f"by={by!r} is also in the formula; leave it out of one of them")
        strata = read_labels(column, f"column {by!r}", (levels or {}).get(by))
    if not set(levels or ()) <= set(known):
        raise InputError(f"levels must be a dict from factor ({', '.join(known)}) to its labels")
    y = read_response(formula, table)
    factors = [read_factor(formula, table, name, (levels or {}).get(name)) for name in names]
    for factor in factors:
        require_groups(factor, exactly_two=False)
    ids = read_subjects(table, subject)
    labels = [column for column in (*factors, ids, strata) if column is not None]
    rows, dropped = complete_rows({f"column {formula.response.text!r}": y}, labels, nan_policy)
    positions = (sorted({names.index(piece.columns[0]) for piece in t}) for t in formula.terms)
    terms = tuple(sorted(dict.fromkeys(map(tuple, positions)), key=len))
    return _Columns(
        text, formula.response.text, y, names, factors, terms, ids, strata, rows, dropped
    )


def _design(columns: _Columns) -> Factorial:
    text, response, y, names, factors, terms, ids, _, rows, dropped = columns
    factors = _cross_nested(factors, terms, rows)
    _check_cells(factors, rows.size, text)

    within = [ids is not None and bool(_varying(factor, ids, rows).any()) for factor in factors]
    if ids is None:
        members = rows[:, None]
    else:
        if not any(within):
            cure = "; leave out subject= if the groups are independent"
            if np.bincount(ids.codes[rows]).max() > 1:
                cure = f", but ids are repeated{REPEATED_CURE}"
            raise InputError(f"no factor varies within an id of {ids.name}{cure}")
        if len(factors) > 1:
            for factor in itertools.compress(factors, within):
                _refuse_mislabelled(factor, ids)
        members = match_subjects(ids, *_cells(factors, names, within, rows), rows)
        dropped = count_dropped(dropped, "unmatched", rows.size - members.size)
    cells, cell_names = _cells(factors, names, [not flag for flag in within], members[:, 0])
    blocks = tuple(members[cells == j] for j in range(len(cell_names)))
    for name, block in zip(cell_names, blocks, strict=True):
        require_rows(len(block), 2, name or "the set of complete subjects", dropped)
    return Factorial(
        response,
        tuple(names),
        tuple(factor.levels for factor in factors),
        tuple(within),
        terms,
        restore_ties(*(y[block] for block in blocks)),
        blocks,
        dropped,
    )


def _check_cells(factors: Sequence[Labels], n: int | None, text: str) -> None:
    count = math.prod(len(factor.levels) for factor in factors)
    if count > MAX_CELLS:
        raise InputError(
            f"the design has {count:,} cells, and the limit is {MAX_CELLS}; "
            "every term of the formula is a factor, also a numeric one"
        )
    if n is not None and count > n:
        raise InputError(
            f"too few rows: {n} for the {count} cells of {text!r}, in which every term is a factor"
        )


def _cross_nested(factors: list[Labels], terms: Sequence[Term], rows: Rows) -> list[Labels]:
    """Number a nested factor's labels anew in each cell of the factors that it is nested in.

    Classes then cross schools, whether or not two schools use the same labels for them.
    """
    always_with = [
        set.intersection(*(set(term) for term in terms if j in term)) for j in range(len(factors))
    ]
    factors = factors.copy()
    for j in sorted(range(len(factors)), key=lambda j: len(always_with[j])):
        if outer := [factors[i] for i in sorted(always_with[j]) if j not in always_with[i]]:
            factors[j] = _renumbered(factors[j], outer, rows)
    return factors


def _renumbered(factor: Labels, outer: Sequence[Labels], rows: Rows) -> Labels:
    sizes = [len(each.levels) for each in outer]
    _, cells = np.unique(
        np.ravel_multi_index([each.codes[rows] for each in outer], sizes), return_inverse=True
    )
    width = len(factor.levels)
    pairs, positions = np.unique(cells * width + factor.codes[rows], return_inverse=True)
    counts = np.bincount(pairs // width)
    if counts.max() == width:
        return factor
    if not 2 <= counts.min() == counts.max():
        raise InputError(
            f"{factor.name} is nested in {' and '.join(each.name for each in outer)}, and needs "
            f"the same number of labels, at least 2, in each of its groups; it has from "
            f"{counts.min()} to {counts.max()}"
        )
    codes = factor.codes.copy()
    codes[rows] = positions % counts[0]
    merged = (pairs % width).reshape(counts.size, -1).T
    levels = ("/".join(dict.fromkeys(str(factor.levels[j]) for j in same)) for same in merged)
    return Labels(factor.name, codes, tuple(levels))


def _varying(factor: Labels, ids: Labels, rows: Rows) -> Mask:
    """For each subject, whether it has several of the factor's labels in `rows`."""
    subjects, codes = ids.codes[rows], factor.codes[rows]
    last = np.empty(len(ids.levels), dtype=np.int64)
    last[subjects] = codes
    return np.bincount(subjects[last[subjects] != codes], minlength=len(ids.levels)) > 0


def _refuse_mislabelled(factor: Labels, ids: Labels) -> None:
    """A factor that most subjects keep is a between factor, which none of them may change."""
    rows = np.flatnonzero((factor.codes >= 0) & (ids.codes >= 0))
    (changing,) = _varying(factor, ids, rows).nonzero()
    if 2 * changing.size < np.count_nonzero(np.bincount(ids.codes[rows]) > 1):
        raise InputError(
            f"{factor.name} is the same within most ids of {ids.name}, but changes within "
            f"{listing([ids.levels[j] for j in changing])}; correct the label or the id, or, if it "
            "is a within-subject factor, remove the subjects that lack one of its levels"
        )


def _cells(
    factors: list[Labels], names: list[str], used: list[bool], rows: Rows
) -> tuple[Rows, list[str]]:
    """Each row's cell among the `used` factors, and a description of each cell."""
    cells = np.zeros(rows.size, dtype=np.int64)
    parts = []
    for factor, name in itertools.compress(zip(factors, names, strict=True), used):
        cells = cells * len(factor.levels) + factor.codes[rows]
        parts.append([f"{name} = {level!r}" for level in factor.levels])
    return cells, [" and ".join(cell) for cell in itertools.product(*parts)]
