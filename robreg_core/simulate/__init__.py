"""Simulation studies: levels, power and accuracy, sample sizes, and advice on a method."""

from robreg_core.simulate._advice import Advice, advise
from robreg_core.simulate._design import Design
from robreg_core.simulate._distributions import GH, ContaminatedNormal, Distribution, Normal, T
from robreg_core.simulate._generator import Sample
from robreg_core.simulate._grids import Grid, grid
from robreg_core.simulate._power import SampleSize, sample_size
from robreg_core.simulate._runner import load, run
from robreg_core.simulate._structure import Clusters, Contamination, Factor
from robreg_core.simulate._study import Measure, Study

__all__ = [
    "GH",
    "Advice",
    "Clusters",
    "ContaminatedNormal",
    "Contamination",
    "Design",
    "Distribution",
    "Factor",
    "Grid",
    "Measure",
    "Normal",
    "Sample",
    "SampleSize",
    "Study",
    "T",
    "advise",
    "grid",
    "load",
    "run",
    "sample_size",
]
