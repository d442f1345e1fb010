"""The result of every test, with its tables and figures."""

from robreg_core.results._figures import (
    CellMeans,
    Distributions,
    Figure,
    Histogram,
    Intervals,
    QuantileDifferences,
    Scatter,
    TrendLines,
)
from robreg_core.results._inference import Inference
from robreg_core.results._load import load
from robreg_core.results._notes import LeverageNote, Note, note_texts

__all__ = [
    "CellMeans",
    "Distributions",
    "Figure",
    "Histogram",
    "Inference",
    "Intervals",
    "LeverageNote",
    "Note",
    "QuantileDifferences",
    "Scatter",
    "TrendLines",
    "load",
    "note_texts",
]
