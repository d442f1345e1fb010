"""Simulation studies: levels, power and accuracy, sample sizes, and advice on a method."""

from robreg_core.simulate.advice import Advice, advise
from robreg_core.simulate.design import Contamination, Design, Sample
from robreg_core.simulate.distributions import GH, ContaminatedNormal, Distribution, Normal, T
from robreg_core.simulate.grids import Grid, grid
from robreg_core.simulate.power import SampleSize, sample_size
from robreg_core.simulate.runner import load, run
from robreg_core.simulate.structure import Clusters, Factor
from robreg_core.simulate.study import Measure, Study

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
