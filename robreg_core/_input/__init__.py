"""The one input layer: callers' options and data in; checked arrays and row numbers out."""

from robreg_core._input.arrays import Floats, Mask, Rows, as_floats, as_vector, library_of
from robreg_core._input.constraints import read_constraints
from robreg_core._input.contrasts import Compare, Contrasts, read_contrasts
from robreg_core._input.factorial import Factorial, Strata, read_factorial, read_strata
from robreg_core._input.group import Group, with_intercept
from robreg_core._input.hypotheses import Null, check_margin, check_null
from robreg_core._input.labels import locate
from robreg_core._input.options import (
    ResamplingOptions,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_execution,
    check_flag,
    check_integer,
    check_number,
    check_quantiles,
    check_resampling,
    check_trim,
    check_workers,
    default_workers,
    seed_of,
)
from robreg_core._input.pieces import spelling
from robreg_core._input.predictors import Points, Predictors
from robreg_core._input.regression import (
    ModelOptions,
    RegressionData,
    number_clusters,
    read_grouped_regression,
    read_regression,
)
from robreg_core._input.rows import count_dropped, require_rows
from robreg_core._input.samples import (
    Multivariate,
    OneSample,
    TwoSamples,
    read_columns,
    read_sample,
    read_two_samples,
    read_two_variables,
    read_variables_with_gaps,
)
from robreg_core._input.series import Calendar, Panel, read_calendar, read_own_times, read_series
from robreg_core._input.tables import second_argument
from robreg_core._input.text import distinct_texts, listing
from robreg_core._input.ties import TIE_TOLERANCE, restore_ties, tie_counts
from robreg_core._input.times import DAYS, Times
