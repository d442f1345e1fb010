"""What fitted models have in common."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from robreg_core._input import Floats, RegressionData, Rows
from robreg_core.regression._model import strength
from robreg_core.results._frozen import Frozen
from robreg_core.results._table import Printable, dropped_note, used_note


class ModelOfRows(Frozen, Printable):
    """An immutable model of one group's outcome."""

    rows: Rows
    _data: RegressionData

    def __init__(self, data: RegressionData, **fields: Any) -> None:
        self.__setstate__({"_data": data, "rows": data.groups[0].rows, **fields})

    @property
    def n(self) -> int:
        """How many rows were used, each as often as its frequency weight says."""
        return self._data.n

    @property
    def n_clusters(self) -> int | None:
        """How many clusters those rows form, if `cluster=` was given."""
        return self._data.n_clusters

    @property
    def dropped(self) -> Mapping[str, int]:
        """How many input rows were left out for each reason, such as `"missing"`."""
        return MappingProxyType(self._data.dropped)

    @property
    def n_dropped(self) -> int:
        """How many input rows were left out in all."""
        return sum(self._data.dropped.values())

    def _rows_note(self) -> str:
        return " ".join(
            filter(None, [used_note(self.n, self.n_clusters), dropped_note(self.dropped)])
        )


class FittedModel(ModelOfRows):
    """One with a fitted value for each row."""

    fitted: Floats
    residuals: Floats

    @property
    def strength(self) -> float:
        """The explanatory strength of association, a robust |r|; NaN where it is undefined."""
        (group,) = self._data.groups
        return strength(group.repeat(self.fitted), group.repeat(group.y))
