"""The contents of an `Inference`, which its printed table and its figures read."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robreg_core._inference import Band, Law, Resampling
from robreg_core._input import Floats
from robreg_core._loader import __version__
from robreg_core.results._frozen import Frozen
from robreg_core.results._notes import Note, note_texts

COLUMNS = (
    "at",
    "n_1",
    "n_2",
    "estimate_1",
    "estimate_2",
    "estimate",
    "se",
    "ci_low",
    "ci_high",
    "statistic",
    "df",
    "df_den",
    "pvalue",
    "pvalue_adjusted",
    "effect_size",
)
COUNT_COLUMNS = ("n_1", "n_2")


class Findings(Frozen):
    """`Inference` describes each field."""

    method: str
    labels: NDArray[np.object_]
    at: Floats | None = None
    n_1: NDArray[np.int64] | None = None
    n_2: NDArray[np.int64] | None = None
    estimate_1: Floats | None = None
    estimate_2: Floats | None = None
    estimate: Floats | None = None
    se: Floats | None = None
    ci_low: Floats | None = None
    ci_high: Floats | None = None
    statistic: Floats | None = None
    df: Floats | None = None
    df_den: Floats | None = None
    pvalue: Floats | None = None
    pvalue_adjusted: Floats | None = None
    effect_size: Floats | None = None
    groups: tuple[str, ...]
    estimand: str
    null: Floats | float
    margin: Floats | None = None
    confidence_level: float | None
    alternative: str | None
    adjust: str | None
    n: int | None
    n_clusters: int | None = None
    weight_type: str | None = None
    replicates: Floats | None
    skipped_rows: NDArray[np.int64] | None
    _law: Law | None = None
    _band: Band | None = None
    _dropped: dict[str, int]
    _resampling: Resampling | None
    _notes: Sequence[Note]
    _model: str = ""
    _estimators: Sequence[str] = ()
    _made_by: str = __version__
    _unsaved: Sequence[str] = ()
    """The kinds of figure, and any `"equivalence"`, that a loaded result lacks the data for."""

    @property
    def dropped(self) -> Mapping[str, int]:
        """How many input rows were left out for each reason, such as `"missing"`."""
        return MappingProxyType(self._dropped)

    @property
    def n_dropped(self) -> int:
        """How many input rows were left out in all."""
        return sum(self._dropped.values())

    @property
    def notes(self) -> tuple[str, ...]:
        """The procedure's remarks, which are printed under the table."""
        return note_texts(self._notes)

    @cached_property
    def regions(self) -> list[tuple[float, float]] | None:
        """Where two lines in one variable differ, by a band that holds for all x at once.

        Each stretch is a pair `(low, high)`, inside the range that the groups share. It is None for
        any other result.
        """
        return self._band.regions() if self._band else None

    @property
    def seed(self) -> int | None:
        """Pass it as `rng` to repeat the resampling."""
        return self._resampling.seed if self._resampling else None

    @property
    def n_resamples(self) -> int | None:
        """How many resamples were drawn."""
        return self._resampling.n_resamples if self._resampling else None

    @property
    def n_failed(self) -> int | None:
        """How many resamples could not be computed."""
        return self._resampling.n_failed if self._resampling else None

    def __len__(self) -> int:
        return len(self.labels)

    def to_dict(self) -> dict[str, list[Any]]:
        """`labels` and the columns that apply, as lists of plain Python values."""
        names = ("labels", *COLUMNS)
        return {name: self.__dict__[name].tolist() for name in names if name in self.__dict__}
