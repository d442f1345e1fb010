"""`Summary`, the one report of a fit."""

from collections.abc import Callable, Sequence
from functools import partial

from robreg_core.results import Inference
from robreg_core.results._export import Exportable
from robreg_core.results._frozen import Frozen
from robreg_core.results._paper import Layout, paper_table
from robreg_core.results._report import printed_table
from robreg_core.results._table import PrintedTable


class Summary(Frozen, Exportable):
    """A fit's coefficients and tests of terms, as `Fit.summary` returns them.

    Attributes
    ----------
    coefficients : Inference
        As from `Fit.infer`.
    terms : Inference or None
        As from `Fit.anova`; None for a method that tests only one row at a time, or an exact fit.
    r_squared, scale : float
    n, n_outliers : int
        The observations used, and those of them that are outlying.
    """

    coefficients: Inference
    terms: Inference | None
    r_squared: float
    scale: float
    n: int
    n_outliers: int
    _remarks: Sequence[str]

    def __init__(self, **fields: object) -> None:
        self.__setstate__(fields)

    def describe(self) -> str:
        """The sentences of a methods section, as one paragraph of plain text."""
        sentences = [self.coefficients.describe()]
        if self.terms is not None:
            sentences += ["Terms were tested by Wald's F, of type II.", *self._notes_of_terms()]
        return " ".join(sentences)

    def _notes_of_terms(self) -> list[str]:
        notes = () if self.terms is None else self.terms.notes
        return [note for note in notes if note not in self.coefficients.notes]

    def _tables(
        self, table_of: Callable[[Inference], PrintedTable] = printed_table, terms: bool = True
    ) -> list[PrintedTable]:
        first = table_of(self.coefficients)
        notes = [*self._remarks, *first.notes]
        first = first._replace(heading=first.heading[:1], notes=[])
        if self.terms is None or not terms:
            return [first._replace(notes=notes)]
        second = table_of(self.terms)
        header = ["F" if name == "statistic" else name for name in second.header]
        notes += self._notes_of_terms()
        return [first, PrintedTable(["Tests of terms, type II"], header, second.rows, notes)]

    def _paper_tables(self, layout: Layout) -> list[PrintedTable]:
        """The tests of terms are left out if they have none of the columns."""
        tested = layout.columns is None or any(
            getattr(self.terms, name, None) is not None for name in layout.columns
        )
        return self._tables(partial(paper_table, layout=layout), tested)

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables())
