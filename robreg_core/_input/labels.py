"""Columns of labels (groups, factors, subject ids) in; integer codes out."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robreg_core._input.arrays import Rows, as_array, is_missing, library_of, one_column
from robreg_core._input.text import folded, listing, tidy
from robreg_core.errors import InputError

MISSING = -1
NOT_CHOSEN = -2


class Labels(NamedTuple):
    """For each row, its position in `levels`, or `MISSING` or `NOT_CHOSEN`."""

    name: str
    codes: Rows
    levels: tuple[Any, ...]


def category_order(values: Any) -> list[Any] | None:
    """The declared categories of a pandas, Polars or PyArrow column."""
    if library_of(values) == "pyarrow" and hasattr(values.type, "index_type"):
        values = values.to_pandas()
    dtype = getattr(values, "dtype", None)
    if type(dtype).__name__ in ("CategoricalDtype", "Enum"):
        return list(dtype.categories)  # type: ignore[union-attr]
    return None


def read_labels(values: Any, name: str, levels: Any = None, *, keep_case: bool = False) -> Labels:
    """Code a column. Levels stand as in `levels`, else in category order, else sorted.

    With `keep_case`, as for ids and declared factors, "aa" and "Aa" are taken to be distinct.
    """
    codes, found = _factorize(one_column(as_array(values, name), name), name)
    present = [label for label in found if not is_missing(label)]
    chosen = None if levels is None else _chosen(levels, present, name)
    _refuse_near_twins(present, chosen or (), name, tidy if keep_case else folded)
    if chosen is None:
        chosen = _ordered(present, category_order(values))
    if chosen != found:
        position = dict.fromkeys(present, NOT_CHOSEN) | {key: j for j, key in enumerate(chosen)}
        codes = np.array([position.get(label, MISSING) for label in found], dtype=np.int64)[codes]
    return Labels(name, codes, tuple(map(_plain, chosen)))


def require_groups(labels: Labels, *, exactly_two: bool) -> None:
    count = len(labels.levels)
    if count < 2:
        found = f"only one group, {labels.levels[0]!r}" if count else "no groups"
        raise InputError(f"{labels.name} has {found}; a comparison needs at least two")
    if exactly_two and count > 2:
        raise InputError(
            f"{labels.name} has {count} groups ({listing(labels.levels)}); "
            "choose two with levels=(first, second)"
        )


def _factorize(array: NDArray[Any], name: str) -> tuple[Rows, list[Any]]:
    if array.dtype.kind in "biuf" and len(array) > 200:
        unique, codes = np.unique(array, return_inverse=True)
        return codes.astype(np.int64, copy=False), unique.tolist()
    if array.dtype.kind == "M":
        array = array.astype("datetime64[us]")
    cells = array.tolist()
    try:
        position = {label: j for j, label in enumerate(dict.fromkeys(cells))}
    except TypeError:
        raise InputError(f"{name} must hold one label in each row") from None
    return np.fromiter(map(position.__getitem__, cells), np.int64, len(cells)), list(position)


def _ordered(labels: list[Any], categories: list[Any] | None) -> list[Any]:
    if categories is not None:
        position = {label: j for j, label in enumerate(categories)}
        return sorted(labels, key=lambda label: position.get(label, len(position)))
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=str)


def _plain(label: Any) -> Any:
    """A column of integers turns float when it has a gap; show its labels as they were."""
    label = label.item() if isinstance(label, np.generic) else label
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _chosen(levels: Any, present: list[Any], name: str) -> list[Any]:
    if isinstance(levels, str | set | frozenset) or not isinstance(levels, Iterable):
        raise InputError(f"levels must be a sequence of labels, not {levels!r}")
    chosen: list[Any] = []
    for level in levels:
        matches = [label for label in present if np.isscalar(level) and label == level]
        matches = matches or [label for label in present if tidy(label) == tidy(level)]
        if not matches:
            raise InputError(
                f"levels names {level!r}, which is not in {name}; "
                f"its labels are {listing(_ordered(present, None))}"
            )
        if matches[0] in chosen:
            raise InputError(f"levels names {level!r} twice")
        chosen.append(matches[0])
    return chosen


def _refuse_near_twins(
    labels: list[Any], chosen: Sequence[Any], name: str, key: Callable[[object], str]
) -> None:
    """Labels such as "aa" and "Aa" are distinct only if `levels` names them both."""
    if not any(isinstance(label, str) for label in labels):
        return
    first: dict[str, Any] = {}
    for label in labels:
        twin = first.setdefault(key(label), label)
        if twin is not label and not (twin in chosen and label in chosen):
            raise InputError(
                f"{name} has the labels {twin!r} and {label!r}, which differ only in case, spaces "
                "or encoding; spell them alike (.str.strip().str.lower()), or, if they are "
                "distinct, name them all in levels= (in a formula, write C(column))"
            )
