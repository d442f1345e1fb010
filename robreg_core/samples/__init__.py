"""Procedures for one sample, two samples and many groups, and correlations."""

from robreg_core.samples._anova import trimmed_anova
from robreg_core.samples._association import correlation
from robreg_core.samples._correlations import compare_correlations, correlation_matrix
from robreg_core.samples._covariance import RobustCovariance, mcd, sn_covariance
from robreg_core.samples._dominance import superiority
from robreg_core.samples._effect_size import effect_size
from robreg_core.samples._outlier_rules import outliers
from robreg_core.samples._percentile_tests import (
    compare_locations,
    compare_quantiles,
    location_test,
)
from robreg_core.samples._post_hoc import pairwise
from robreg_core.samples._summaries import (
    biweight_midvariance,
    harrell_davis,
    madn,
    modified_onestep_m,
    onestep_m,
    percentage_bend_midvariance,
    qn_scale,
    sn_scale,
    trimmed_mean,
    winsorized_variance,
)
from robreg_core.samples._trimmed_tests import trimmed_t_test, yuen

__all__ = [
    "RobustCovariance",
    "biweight_midvariance",
    "compare_correlations",
    "compare_locations",
    "compare_quantiles",
    "correlation",
    "correlation_matrix",
    "effect_size",
    "harrell_davis",
    "location_test",
    "madn",
    "mcd",
    "modified_onestep_m",
    "onestep_m",
    "outliers",
    "pairwise",
    "percentage_bend_midvariance",
    "qn_scale",
    "sn_covariance",
    "sn_scale",
    "superiority",
    "trimmed_anova",
    "trimmed_mean",
    "trimmed_t_test",
    "winsorized_variance",
    "yuen",
]
