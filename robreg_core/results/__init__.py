"""The result of every test, with its tables and figures."""

from robreg_core.results._figures import (
    CellMeans,
    Distributions,
    Figure,
    HeatMap,
    Histogram,
    Intervals,
    QuantileDifferences,
    Scatter,
    Scatters,
    TrendLines,
)
from robreg_core.results._inference import Inference
from robreg_core.results._load import load
from robreg_core.results._notes import SIMULTANEOUS_NOTE, LeverageNote, Note, note_texts

__all__ = [
    "SIMULTANEOUS_NOTE",
    "CellMeans",
    "Distributions",
    "Figure",
    "HeatMap",
    "Histogram",
    "Inference",
    "Intervals",
    "LeverageNote",
    "Note",
    "QuantileDifferences",
    "Scatter",
    "Scatters",
    "TrendLines",
    "load",
    "note_texts",
]
