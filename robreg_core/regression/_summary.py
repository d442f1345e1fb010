"""`Summary`, the one report of a fit."""

from collections.abc import Sequence

from robreg_core.results import Inference
from robreg_core.results._frozen import Frozen
from robreg_core.results._report import describe
from robreg_core.results._table import PrintedTable


class Summary(Frozen):
    """A fit's coefficients and tests of terms, as `Fit.summary` returns them.

    Attributes
    ----------
    coefficients : Inference
        As from `Fit.infer`.
    terms : Inference or None
        As from `Fit.anova`; None for a method that tests only one row at a time.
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

    def _tables(self) -> list[PrintedTable]:
        first = describe(self.coefficients)
        notes = [*self._remarks, *first.notes]
        first = first._replace(heading=first.heading[:1], notes=[])
        if self.terms is None:
            return [first._replace(notes=notes)]
        second = describe(self.terms)
        header = ["F" if name == "statistic" else name for name in second.header]
        notes += [note for note in self.terms.notes if note not in notes]
        return [first, PrintedTable(["Tests of terms, type II"], header, second.rows, notes)]

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables())
