"""The one input layer: callers' options and data in; checked arrays and row numbers out."""

from robreg_core._input.arrays import Floats, Mask, Rows, as_floats, as_vector
from robreg_core._input.factorial import Factorial, read_factorial
from robreg_core._input.options import (
    ResamplingOptions,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_integer,
    check_number,
    check_resampling,
    check_trim,
    check_workers,
    seed_of,
)
from robreg_core._input.predictors import Points, Predictors
from robreg_core._input.regression import (
    Group,
    RegressionData,
    read_grouped_regression,
    read_regression,
)
from robreg_core._input.rows import Dropped, count_dropped, require_rows
from robreg_core._input.samples import (
    Multivariate,
    OneSample,
    TwoSamples,
    read_columns,
    read_sample,
    read_two_samples,
    read_two_variables,
)
from robreg_core._input.tables import second_argument
from robreg_core._input.ties import TIE_TOLERANCE, restore_ties, tie_counts
