"""What a piece of text from a spreadsheet looks like."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

_NUMBER = re.compile(
    r"[(<>~]?\s*[-+\u2212]?\s*[$€£¥]?\s*[-+\u2212]?"
    r"(\d[\d.,'\u2019\s]*|[.,]\d+)(e[-+]?\d+)?\s*[%$€£¥]?[-)]?"
)
_DATE = re.compile(
    r"(\d{1,4}([-/.])\d{1,2}\2\d{1,4}|\d{1,2}[- ][a-z]{3,9}[- ]\d{2,4}"
    r"|[a-z]{3,9} \d{1,2}, \d{4}|\d{1,2}:\d\d(:\d\d)?)([ t].*)?"
)
_NO_VALUE = frozenset(
    ("", "-", "--", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "missing")
)
_SHOWN = 12


def tidy(label: object) -> str:
    """Without outer spaces or a byte-order mark, and with one encoding of each accent."""
    return unicodedata.normalize("NFKC", str(label)).strip().strip("\ufeff\u200b")


def folded(label: object) -> str:
    return " ".join(tidy(label).casefold().split())


def looks_numeric(text: object) -> bool:
    return _NUMBER.fullmatch(folded(text)) is not None


def looks_like_date(text: object) -> bool:
    return _DATE.fullmatch(folded(text)) is not None


def means_no_value(text: object) -> bool:
    return folded(text) in _NO_VALUE


def listing(labels: Sequence[object]) -> str:
    """The labels for an error message, cut short if there are many."""
    shown = ", ".join(map(repr, labels[:_SHOWN]))
    return shown if len(labels) <= _SHOWN else f"{shown} and {len(labels) - _SHOWN} more"


def distinct_texts(values: Sequence[float]) -> list[str]:
    """Numbers with enough digits to tell them apart."""
    for digits in (6, 12, 17):
        texts = [f"{value:.{digits}g}" for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts


def text_index(values: Any) -> Any:
    """The names of a pandas Series, such as a model's parameters. None for anything else."""
    index = getattr(values, "index", None)
    return index if getattr(index, "inferred_type", None) == "string" else None


def by_label(values: Any) -> Mapping[Any, Any] | None:
    """A dict, or a pandas Series with text labels as one. None for anything else."""
    if isinstance(values, Mapping):
        return values
    return None if text_index(values) is None else dict(values.items())


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
