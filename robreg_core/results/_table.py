"""A captioned table as plain text and as HTML."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple


def format_number(value: float, digits: int = 4) -> str:
    """So many significant digits, without an exponent in the everyday range."""
    if math.isnan(value):
        return "-"
    if 10**digits - 0.5 <= abs(value) < 1e10:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def used_note(n: int | None, n_clusters: int | None) -> str | None:
    clusters = f", in {n_clusters} clusters" if n_clusters else ""
    return None if n is None else f"{n} rows used{clusters}."


def dropped_note(dropped: Mapping[str, int]) -> str | None:
    """A sentence that counts the rows left out for each reason."""
    total = sum(dropped.values())
    reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.items() if count)
    return f"{total} row{'s' * (total > 1)} dropped: {reasons}." if total else None


class PrintedTable(NamedTuple):
    """Every piece is plain text. The first cell of a row is its label."""

    heading: Sequence[str]
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str]

    def text(self) -> str:
        cells = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in cells
        ]
        return "\n\n".join("\n".join(part) for part in (self.heading, lines, self.notes) if part)

    def html(self) -> str:
        def tagged(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        body = "".join(
            f"<tr>{tagged('th', row[:1])}{tagged('td', row[1:])}</tr>" for row in self.rows
        )
        # The classes stop MathJax from typesetting labels that contain dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"{tagged('strong', self.heading[:1])}{tagged('div', self.heading[1:])}"
            f"<table><thead><tr>{tagged('th', self.header)}</tr></thead>"
            f"<tbody>{body}</tbody></table>{tagged('div', self.notes)}</div>"
        )


class Printable:
    """A result that shows as its `_table`, in a terminal and in a notebook."""

    def _table(self) -> PrintedTable:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()
