"""Fits, their inference, comparisons of regressions, and smoothers."""

from robreg_core.regression._ancova import ancova
from robreg_core.regression._equal_lines import equal_lines_test
from robreg_core.regression._fit import Fit, fit
from robreg_core.regression._linearity import linearity_test
from robreg_core.regression._lines import compare_lines
from robreg_core.regression._mediation import mediation
from robreg_core.regression._quantiles import QuantileFits, fit_quantiles
from robreg_core.regression._slopes import compare_slopes
from robreg_core.regression._smooth import Smooth, smooth
from robreg_core.regression._summary import Summary

__all__ = [
    "Fit",
    "QuantileFits",
    "Smooth",
    "Summary",
    "ancova",
    "compare_lines",
    "compare_slopes",
    "equal_lines_test",
    "fit",
    "fit_quantiles",
    "linearity_test",
    "mediation",
    "smooth",
]
