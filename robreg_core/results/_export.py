"""`to_markdown`, `to_latex` and `to_html`, for whatever has tables."""

from collections.abc import Sequence

import numpy as np

from robreg_core._input import check_choice, check_integer
from robreg_core.errors import InputError
from robreg_core.results._findings import COLUMNS
from robreg_core.results._markup import latex, markdown
from robreg_core.results._paper import Layout
from robreg_core.results._table import PrintedTable

_MOST_DECIMALS = 15


class Exportable:
    """A result with tables for a paper."""

    def _paper_tables(self, layout: Layout) -> list[PrintedTable]:
        raise NotImplementedError

    def _exported(
        self, columns: Sequence[str] | None, decimals: int | None, caption: str | None
    ) -> list[PrintedTable]:
        if columns is not None:
            names = columns if np.iterable(columns) and not isinstance(columns, str) else [columns]
            columns = [check_choice("columns", name, COLUMNS) for name in names]
        if decimals is not None:
            decimals = check_integer("decimals", decimals, 0, _MOST_DECIMALS)
        if not isinstance(caption, str | None):
            raise InputError(f"caption must be text, not a {type(caption).__name__}")
        first, *others = self._paper_tables(Layout(columns, decimals))
        return [first if caption is None else first._replace(heading=[caption]), *others]

    def to_markdown(
        self,
        *,
        columns: Sequence[str] | None = None,
        decimals: int | None = None,
        caption: str | None = None,
    ) -> str:
        """A table for a paper, with its caption and notes, as Markdown.

        Parameters
        ----------
        columns : sequence of str, optional
            The columns to show, in order, of those that the result has. `"ci_low"` or `"ci_high"`
            gives the interval.
        decimals : int, optional
            Of estimates, standard errors and limits. By default, each row has enough for two digits
            of its standard error.
        caption : str, optional
            Plain text, in place of the procedure's name and the estimand.
        """
        return "\n".join(map(markdown, self._exported(columns, decimals, caption)))

    def to_latex(
        self,
        *,
        columns: Sequence[str] | None = None,
        decimals: int | None = None,
        caption: str | None = None,
    ) -> str:
        """The table of `to_markdown`, with its options, as LaTeX. It needs booktabs."""
        return "\n".join(map(latex, self._exported(columns, decimals, caption)))

    def to_html(
        self,
        *,
        columns: Sequence[str] | None = None,
        decimals: int | None = None,
        caption: str | None = None,
    ) -> str:
        """The table of `to_markdown`, with its options, as a fragment of HTML."""
        return "\n".join(table.html() for table in self._exported(columns, decimals, caption))
