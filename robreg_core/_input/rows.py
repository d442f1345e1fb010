"""Which rows a procedure uses, and why it leaves the others out."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from robreg_core._input.arrays import Floats, Mask, Rows
from robreg_core._input.labels import MISSING, NOT_CHOSEN, Labels
from robreg_core._input.options import check_choice
from robreg_core.errors import InputError

Dropped: TypeAlias = dict[str, int]
"""Rows left out, by reason: "missing", "zero weight", "unmatched", "leverage" or "other groups".
Never 0."""

REPEATED_CURE = (
    ". A subject's rows are not independent: average them, add the factor in which they differ "
    "to trimmed_anova or pairwise, or use fit(cluster=)"
)


def count_dropped(dropped: Dropped, reason: str, count: int) -> Dropped:
    return {**dropped, reason: dropped.get(reason, 0) + count} if count else dropped


def check_lengths(columns: Mapping[str, Sized]) -> int:
    lengths = set(map(len, columns.values()))
    if len(lengths) > 1:
        sizes = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
        raise InputError(f"the columns must have the same length, but {sizes} rows")
    return lengths.pop()


def check_indexes(columns: Mapping[str, Any]) -> None:
    """Refuse to pair pandas objects by position if their indexes pair them otherwise.

    To align them would be a guess too: one index may be left over from a sort, and another new.
    """
    first = None
    for name, column in columns.items():
        index: Any = getattr(column, "index", None)
        if index is None or not hasattr(index, "equals"):
            continue
        first = first or (name, index)
        if not first[1].equals(index):
            raise InputError(
                f"{first[0]} and {name} have different indexes, so their rows may not belong "
                "together; to match them by index, put them in one table (pandas.concat with "
                "axis=1), or, to match them by position, pass .to_numpy() of each"
            )


def complete_rows(
    numbers: Mapping[str, NDArray[Any]],
    labels: Sequence[Labels],
    nan_policy: str,
    weights: Floats | None = None,
) -> tuple[Rows, Dropped]:
    """The rows in chosen groups that have a value in every column, and no weight of 0."""
    check_choice("nan_policy", nan_policy, ("omit", "raise"))
    columns, uncoded = {**numbers}, []
    for column in labels:
        columns[column.name] = column.codes
        if np.count_nonzero(column.codes < 0):
            uncoded.append(column)
    n = check_lengths(columns)
    gaps: dict[str, Mask] = {}
    for name, values in numbers.items():
        if np.count_nonzero(missing := np.isnan(values)):
            gaps[name] = missing if missing.ndim == 1 else np.any(missing, axis=1)
    if not gaps and not uncoded and (weights is None or weights.all()):
        return np.arange(n, dtype=np.int64), {}

    chosen = np.ones(n, dtype=bool)
    for column in uncoded:
        chosen &= column.codes != NOT_CHOSEN
        gaps[column.name] = column.codes == MISSING
    in_groups = int(np.count_nonzero(chosen))
    if weights is not None:
        chosen &= weights != 0
        if in_groups and not chosen.any():
            raise InputError("no rows are left: every weight in the chosen groups is zero")
    keep = chosen.copy()
    for name, gap in gaps.items():
        if nan_policy == "raise" and np.any(gap & chosen):
            raise InputError(
                f"{name} has a missing value in row {np.argmax(gap & chosen)}, "
                "and nan_policy is 'raise'"
            )
        keep &= ~gap
    rows = np.flatnonzero(keep)
    if rows.size == 0:
        empty = [name for name, gap in gaps.items() if gap.all()]
        where = empty[0] if empty else " or ".join(name for name in gaps if gaps[name].any())
        raise InputError(f"no rows are left: every row has a missing value in {where}")
    n_chosen = int(np.count_nonzero(chosen))
    dropped = count_dropped({}, "missing", n_chosen - rows.size)
    dropped = count_dropped(dropped, "zero weight", in_groups - n_chosen)
    return rows, count_dropped(dropped, "other groups", n - in_groups)


def match_subjects(
    subject: Labels, cells: Rows, names: Sequence[str], rows: Rows, cure: str = REPEATED_CURE
) -> Rows:
    """A subjects x cells table of row numbers, for the subjects that have a row in every cell.

    `cells` gives the cell of each of `rows`, and `names` describes each cell. `cure` ends
    the message for a subject with two rows in one cell.
    """
    slots = subject.codes[rows] * len(names) + cells
    unique, counts = np.unique(slots, return_counts=True)
    if unique.size < slots.size:
        slot = unique[np.argmax(counts > 1)]
        who, cell = divmod(int(slot), len(names))
        first, second = rows[slots == slot][:2]
        raise InputError(
            f"{subject.name} has a duplicate id: {subject.levels[who]!r} appears more than once "
            f"in {names[cell]} (rows {first} and {second}){cure}"
        )
    complete = np.bincount(subject.codes[rows])[subject.codes[rows]] == len(names)
    if not complete.any():
        raise InputError(
            f"no id in {subject.name} has a complete row in each of {', '.join(names[:12])}; "
            "leave out subject= if the groups are independent"
        )
    ordered: Rows = rows[complete][np.argsort(slots[complete])]
    return ordered.reshape(-1, len(names))


def split_groups(
    group: Labels, subject: Labels | None, rows: Rows, dropped: Dropped, cure: str = REPEATED_CURE
) -> tuple[list[Rows], Dropped]:
    """The rows of each group. With subjects, equal positions hold the same subject."""
    codes = group.codes[rows]
    if subject is None:
        return [rows[codes == j] for j in range(len(group.levels))], dropped
    table = match_subjects(subject, codes, [f"group {key!r}" for key in group.levels], rows, cure)
    return list(table.T.copy()), count_dropped(dropped, "unmatched", rows.size - table.size)


def require_rows(count: int, minimum: int, what: str, dropped: Dropped | None = None) -> None:
    if count < minimum:
        reasons = ", ".join(f"{n} {reason}" for reason, n in (dropped or {}).items())
        raise InputError(
            f"too few rows: {what} has {count} and needs at least {minimum}"
            + (f" (left out: {reasons})" if reasons else "")
        )
