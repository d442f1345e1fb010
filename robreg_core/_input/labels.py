"""Columns of labels (groups, factors, subject ids) in; integer codes out."""

import datetime
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robreg_core._input.arrays import Rows, as_array, is_missing, library_of, one_column
from robreg_core._input.label_checks import (
    EXACT_INTEGERS,
    refuse_missing_marks,
    refuse_near_twins,
    refuse_rounded_twins,
)
from robreg_core._input.text import by_label, folded, listing, tidy
from robreg_core.errors import InputError

MISSING = -1
NOT_CHOSEN = -2

# Beyond so many numbers, sorting finds the distinct ones faster than a dict.
_FEW_ROWS = 200


class Labels(NamedTuple):
    """For each row, its position in `levels`, or `MISSING` or `NOT_CHOSEN`."""

    name: str
    codes: Rows
    levels: tuple[Any, ...]


def category_order(values: Any) -> list[Any] | None:
    """The categories of a pandas, Polars or PyArrow column; None unless it is categorical."""
    if type(values) is np.ndarray:
        return None
    dtype: Any = getattr(values, "dtype", None)
    kind = type(dtype).__name__
    if kind in ("CategoricalDtype", "Enum"):
        return list(dtype.categories)
    if kind == "Categorical":
        return []  # Polars sorts these, and shares their categories between columns.
    if kind == "ArrowDtype":
        values = getattr(values, "array", values).__arrow_array__()
    if library_of(values) == "pyarrow" and hasattr(getattr(values, "type", None), "index_type"):
        chunks = getattr(values, "chunks", [values])
        return list(dict.fromkeys(key for chunk in chunks for key in chunk.dictionary.to_pylist()))
    return None


def read_labels(values: Any, name: str, levels: Any = None, *, keep_case: bool = False) -> Labels:
    """Code a column. Levels stand as in `levels`, else in category order, else sorted.

    With `keep_case`, as for ids and declared factors, "aa" and "Aa" are taken to be distinct.
    """
    codes, found = _factorize(values, name)
    present = [label for label in found if not is_missing(label)]
    chosen = None if levels is None else _chosen(levels, present, name)
    if not set(map(type, present)) <= {int, bool}:  # These have no near twins.
        refuse_near_twins(present, chosen or (), name, tidy if keep_case else folded)
        refuse_rounded_twins(present, chosen or (), name)
    if chosen is None:
        categories = category_order(values)
        if categories is None and not keep_case:
            refuse_missing_marks(present, name)
        chosen = _ordered(present, categories)
    if chosen != found:
        position = dict.fromkeys(present, NOT_CHOSEN) | {key: j for j, key in enumerate(chosen)}
        codes = np.array([position.get(label, MISSING) for label in found], dtype=np.int64)[codes]
    return Labels(name, codes, tuple(map(_plain, chosen)))


def count_labels(values: Any, name: str) -> int:
    return sum(not is_missing(label) for label in _factorize(values, name)[1])


def locate(wanted: Sequence[Any], labels: Sequence[Any]) -> list[int | None]:
    """The position of each among `labels`, whichever type it was given in. None if it is absent."""
    exact = {label: j for j, label in enumerate(labels)}
    positions = [exact.get(each) if isinstance(each, Hashable) else None for each in wanted]
    if None not in positions:
        return positions
    alike = {_typeless(label): j for j, label in enumerate(labels)}
    pairs = zip(wanted, positions, strict=True)
    return [alike.get(_typeless(_in_utc(each))) if j is None else j for each, j in pairs]


def keyed(values: Any, labels: Sequence[Any]) -> Mapping[Any, Any] | None:
    """As `by_label`, but also a Series whose index holds some of these labels and nothing else."""
    if (named := by_label(values)) is not None:
        return named
    is_series = library_of(values) == "pandas" and hasattr(values, "index") and values.ndim == 1
    if is_series and None not in locate(list(values.index), labels):
        return dict(values.items())
    return None


def require_groups(labels: Labels, *, exactly_two: bool, takes_compare: bool = False) -> None:
    count = len(labels.levels)
    if count < 2:
        found = f"only one group, {labels.levels[0]!r}" if count else "no groups"
        raise InputError(f"{labels.name} has {found}; a comparison needs at least two")
    if exactly_two and count > 2:
        raise InputError(
            f"{labels.name} has {count} groups ({listing(labels.levels)}); "
            "choose two with levels=(first, second)"
            + ", or compare them all with compare='pairwise' or 'control'"
            * takes_compare
        )


def _factorize(values: Any, name: str) -> tuple[Rows, list[Any]]:
    array = one_column(as_array(values, name), name)
    converted = array.dtype.kind == "f" and not isinstance(values, np.ndarray)
    if converted and np.any(np.abs(array) >= EXACT_INTEGERS):
        array = _as_objects(values)  # NumPy rounds integers to floats if one of them is null.
    if array.dtype.kind in "biuf" and len(array) > _FEW_ROWS:
        unique, codes = np.unique(array, return_inverse=True)
        return codes.astype(np.int64, copy=False), unique.tolist()
    if array.dtype.kind in "mM":
        array = array.astype(f"{array.dtype.kind}8[us]")
    cells = array.tolist()
    try:
        position = {label: j for j, label in enumerate(dict.fromkeys(cells))}
    except TypeError:
        raise InputError(f"{name} must hold one label in each row") from None
    found = list(position)
    if array.dtype.kind in "OUT" and any(isinstance(s, str) and not s.isascii() for s in found):
        position, found = _merge_encodings(found)
    return np.fromiter(map(position.__getitem__, cells), np.int64, len(cells)), found


def _as_objects(values: Any) -> NDArray[Any]:
    if hasattr(values, "columns"):  # A table of one column.
        values = values[getattr(values, "column_names", values.columns)[0]]
    cells = values.to_pylist() if library_of(values) == "pyarrow" else list(values)
    return np.array(cells, dtype=object).ravel()


def _merge_encodings(labels: list[Any]) -> tuple[dict[Any, int], list[Any]]:
    """Each label's position among those that are left if an accent's two encodings are one."""
    first: dict[Any, tuple[int, Any]] = {}
    position = {}
    for label in labels:
        text = unicodedata.normalize("NFC", label) if isinstance(label, str) else label
        position[label], _ = first.setdefault(text, (len(first), label))
    return position, [label for _, label in first.values()]


def _in_utc(label: Any) -> Any:
    """A time with a zone as NumPy holds it."""
    if isinstance(label, datetime.datetime) and label.tzinfo:
        return label.astimezone(datetime.UTC).replace(tzinfo=None)
    return label


def _typeless(label: Any) -> str:
    """One text for a value, in whichever type a table or a caller holds it."""
    if isinstance(label, np.datetime64 | np.timedelta64):
        label = label.astype(f"{label.dtype.kind}8[us]").item()
    if isinstance(label, datetime.datetime):
        return str(label).removesuffix(" 00:00:00")
    if isinstance(label, datetime.timedelta):
        return f"{label.total_seconds()} s"
    label = _plain(label)
    if isinstance(label, float) and float(np.float32(label)) == label:
        return repr(float(str(np.float32(label))))
    return tidy(label)


def _ordered(labels: list[Any], categories: list[Any] | None) -> list[Any]:
    if categories:
        positions = dict(zip(labels, locate(labels, categories), strict=True))
        return sorted(labels, key=lambda label: positions[label] or 0)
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
    wanted = list(levels)
    chosen: dict[int, Any] = {}
    for level, position in zip(wanted, locate(wanted, present), strict=True):
        if position is None:
            raise InputError(
                f"levels names {level!r}, which is not in {name}; "
                f"its labels are {listing(_ordered(present, None))}"
            )
        if position in chosen:
            raise InputError(f"levels names {level!r} twice")
        chosen[position] = present[position]
    return list(chosen.values())
