"""The compiled core. Arrays are finite float64, and `x` is n x p without a column of ones.

Every function checks its input, raises `InputError` and releases the GIL. `names` are the column
names that error messages use.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Final, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Rows: TypeAlias = NDArray[np.int64]
_Mask: TypeAlias = NDArray[np.bool_]

__version__: Final[str]
MAX_ROWS: Final[int]
MAX_OBSERVATIONS: Final[int]
"""The limit of the sum of frequency weights."""
MAX_PREDICTORS: Final[int]
MAX_RESAMPLES: Final[int]
MAX_REPLICATE_VALUES: Final[int]
MAX_QUADRATIC_ROWS: Final[int]
"""The limit of methods that take quadratic time."""

def use_avx2(enabled: bool) -> bool:
    """Switch the AVX2 kernels on or off, and return whether they are now in use."""

def usable_cores() -> int: ...

# Regression

@final
class Data:
    def __init__(
        self,
        x: _Floats,
        y: _Floats,
        names: Sequence[str] = ...,
        intercept: bool = True,
        weights: _Floats | None = None,
        weight_type: str | None = None,
        clusters: _Rows | None = None,
    ) -> None:
        """One group's rows and its model, as `Group.to_core` gives them."""

@final
class Estimator:
    def __init__(
        self, name: str, options: Mapping[str, bool | int | float | str | Estimator] = ...
    ) -> None:
        """A registered estimator. Options are named as the fields of its options class."""

    @staticmethod
    def from_function(function: Callable[[_Floats, _Floats], _Floats]) -> Estimator:
        """Adapt `(X, y) -> coefficients`. NaN marks a failure; an exception ends the call."""

@final
class OptionRule:
    name: str
    kind: str
    default: bool | float | str | None
    range: tuple[float, float, str]
    choices: list[str]

@final
class Abilities:
    resists_leverage: bool
    moves_in_steps: bool
    is_back_fitted: bool
    is_equivariant: bool
    is_quick: bool
    most_predictors: int
    needs_intercept: bool
    takes_sampling_weights: bool
    def __init__(self) -> None: ...

@final
class Entry:
    name: str
    abilities: Abilities
    options: list[OptionRule]

def registry() -> list[Entry]: ...
def estimator_names() -> list[str]: ...

@final
class FitResult:
    coef: _Floats
    fitted: _Floats
    residuals: _Floats
    weights: _Floats | None
    outliers: _Mask
    scale: float
    """Exactly 0 for an exact fit."""
    objective: float | None
    converged: bool
    details: dict[str, _Floats]
    """For `s` and `mm`: `start_residuals`, and `tuning`, which is (c0, c1, delta).
    For `mm`, tied or not: `last_scale`, `scale_influence` and `last_cutoff`, for its last stage."""

def fit(estimator: Estimator, data: Data, workers: int = 1) -> FitResult: ...
def fit_quantiles(
    data: Data,
    quantiles: Sequence[float],
    workers: int = 0,
    progress: Callable[[float], None] | None = None,
) -> tuple[_Floats, _Floats, bool]:
    """A row of coefficients and the check loss for each quantile, and whether all converged."""

def dependent_column(x: _Floats, intercept: bool = True) -> int | None:
    """The first column that is constant or a linear function of those before it."""

def coefficient_noise(groups: Sequence[Data]) -> _Floats:
    """For each coefficient of the groups, the size up to which it is rounding error."""

def slope_limits(
    x: _Floats, y: _Floats, margin: float, shifted: bool = False
) -> tuple[float, float]:
    """The slopes at which Kendall's score passes -+`margin`: Sen's, or Passing and Bablok's."""

def kendall_sd(x_counts: _Floats | _Rows, y_counts: _Floats | _Rows) -> float:
    """Of Kendall's score over all orders of y, from how often each distinct value occurs."""

def trends(
    values: _Floats,
    order: _Rows,
    stretches: _Rows,
    times: _Floats,
    seasons: _Rows | None,
    steps: _Rows | None,
    serial: str,
    critical: float,
    nulls: _Floats,
    workers: int,
    progress: Callable[[float], None] | None,
) -> _Floats:
    """A row for each field of `Trends`, and a column for each series of a `Panel`."""

def running_interval(
    x: _Floats,
    y: _Floats,
    at: _Floats,
    radius: float,
    statistic: str,
    parameters: Sequence[float],
    workers: int = 1,
) -> _Floats:
    """A `summarize` statistic of y within Euclidean `radius` of each row of `at`, or NaN."""

def lowess(
    x: _Floats, y: _Floats, span: float, at: _Floats | None = None, workers: int = 1
) -> _Floats:
    """The robust local plane at each row of `at` (of `x` if None), by Euclidean distance."""

# Samples

def restore_ties(
    samples: tuple[_Floats, ...], pooled: _Floats, noise: float, frequencies: _Rows | None = None
) -> tuple[_Floats, ...]:
    """The samples, with ties that rounding broke restored. `pooled` has all values, ascending."""

def without_noise(
    values: _Floats, noise: _Floats | float, null: _Floats | float
) -> _Floats | float:
    """Values within `noise` of `null` become it. The arguments broadcast."""

def summarize(name: str, values: _Floats, parameters: Sequence[float] = ...) -> _Floats:
    """A statistic of one sample, as a 1-d array.

    Names, with their parameters: `median`, `trimmed_mean` (trim), `harrell_davis` (one or more q,
    with a result for each), `onestep_m`, `modified_onestep_m`, `winsorized_variance` (trim),
    `trimmed_moments` (trim; gives the trimmed mean and the Winsorized standard deviation), `madn`,
    `spread`, `sn_scale`, `qn_scale`, `biweight_midvariance`, `percentage_bend_midvariance` (beta),
    `trimmed_outline` (trim, count; the trimmed mean, then evenly spaced order statistics), and
    `percentage_bend_scale` (beta), which is the root of the last and does not overflow.
    """

def correlation(method: str, a: _Floats, b: _Floats) -> float:
    """`pearson`, `spearman`, `kendall`, `winsorized`, `percentage_bend` or `skipped`; or NaN.

    `roughly_skipped` tries fewer directions, for resamples.
    """

def correlation_scores(method: str, values: _Floats) -> _Floats:
    """What the `spearman`, `winsorized` or `percentage_bend` correlation makes of a variable."""

def kendall_score(a: _Floats, b: _Floats) -> float:
    """Concordant less discordant pairs."""

def outliers(
    rule: str, table: _Floats, names: Sequence[str] = ..., frequencies: _Rows | None = None
) -> _Mask:
    """`mad_median` or `boxplot` for an n x 1 table; `projection` or `sn_cov` for any width.

    `far_projection` is quick, and flags a part of what `projection` flags.
    """

def mcd(
    table: _Floats, h: int, names: Sequence[str] = ...
) -> tuple[tuple[_Floats, _Floats, _Floats], tuple[_Floats, _Floats, _Floats], _Mask, float]:
    """Location, scatter and distances, reweighted and raw; the outliers; the log determinant."""

def sn_covariance(
    table: _Floats, names: Sequence[str] = ...
) -> tuple[_Floats, _Floats, _Floats, _Mask]:
    """Raw location, scatter and squared distances, in the table's units, and the rows kept."""

# Resampling

@final
class Prepared:
    """A statistic of one group's data, ready for the resampling loop."""

    @property
    def rows(self) -> int: ...
    @property
    def width(self) -> int: ...
    def evaluate(self, counts: NDArray[np.uint32] | None = None) -> _Floats:
        """The statistic with each row taken `counts` times (if None, as in the data), or NaN."""

def prepare_fit(estimator: Estimator, data: Data) -> Prepared:
    """The coefficients. `evaluate()` equals `fit(...).coef`, and raises what `fit` raises."""

def prepare_roughly(estimator: Estimator, data: Data, coef: _Floats) -> Prepared:
    """The same to a hundredth of a standard error, from the `coef` of a fit that is not exact."""

def prepare_quantiles(data: Data, quantiles: Sequence[float]) -> Prepared:
    """The coefficients of all the quantiles, by quantile and then by column."""

def prepare_summary(name: str, values: _Floats, parameters: Sequence[float] = ...) -> Prepared: ...
def prepare_extended_quantiles(
    values: _Floats, quantiles: Sequence[float], extensions: Sequence[float]
) -> Prepared:
    """Harrell-Davis quantiles, each with the lowest or the highest value moved by its extension."""

def prepare_paired_trimmed(a: _Floats, b: _Floats, trim: float) -> Prepared:
    """The difference of trimmed means, and the standard deviation of the Winsorized differences."""

def prepare_correlation(method: str, a: _Floats, b: _Floats) -> Prepared: ...
def prepare_function(function: Callable[[_Rows], _Floats], rows: int, width: int) -> Prepared:
    """Adapt a function of a resample's row numbers. It runs on the calling thread."""

def prepare_refit(estimator: Estimator, data: Data) -> Prepared:
    """The coefficients for a new response."""

def prepare_column_sums(table: _Floats) -> Prepared:
    """`table.T @ v` for a new response v."""

def prepare_linearity(estimator: Estimator, data: Data) -> tuple[Prepared, Sampler]:
    """The root of the cumulated-residual statistic, and the sampler of its wild bootstrap."""

@final
class Sampler:
    """How a resample is drawn: as counts of rows, or as a new response."""

def row_sampler() -> Sampler:
    """Each group's rows with replacement, independently of the other groups."""

def matched_row_sampler() -> Sampler:
    """The same rows in every group."""

def frequency_sampler(frequencies: Sequence[_Rows]) -> Sampler:
    """Each group's observations, as `row_sampler` would draw them from the repeated rows."""

def cluster_sampler(clusters: Sequence[_Rows], frequencies: Sequence[_Rows] = ...) -> Sampler:
    """Whole clusters. Groups that shared clusters link draw together from their common pool."""

def residual_sampler(fitted: _Floats, residuals: _Floats) -> Sampler:
    """A new response: `fitted` plus residuals drawn with replacement."""

def sign_sampler(rows: int) -> Sampler:
    """A new response: random signs."""

def resample(
    groups: Sequence[Prepared],
    n_resamples: int,
    seed: int,
    sampler: Sampler = ...,
    workers: int = 0,
    progress: Callable[[float], None] | None = None,
) -> list[_Floats]:
    """For each group, n_resamples x width replicates, with NaN rows for failures.

    `seed` is below 2**64, the default sampler is `row_sampler()`, and 0 `workers` means all usable
    cores. `progress` gets the share done about ten times a second, from a tenth of a second on.
    """

def resample_rows(
    rows: int, seed: int, replicate: int, group: int, sampler: Sampler = ...
) -> _Rows:
    """The sorted rows behind one replicate of a group."""

def discard_failures(replicates: Sequence[_Floats]) -> int:
    """Make a resample that failed in one group NaN in all, and count them. Too many are refused."""

def percentile_rule(
    replicates: _Floats, alpha: float, alternative: str, null: float = 0.0
) -> _Floats:
    """For B x m replicates, a 4 x m array: se, lower limit, upper limit, p. NaN is left out."""

@final
class SandwichRoot: ...

@final
class FittedGroup:
    def __init__(self, data: Data, solution: object, resists_leverage: bool = False) -> None: ...
    def sufficient_sandwich(self) -> SandwichRoot | None: ...
    def prepare_fixed_scale(self) -> Prepared: ...
    def cluster_jackknife(self) -> _Floats: ...

@final
class Uncertainty:
    @staticmethod
    def from_replicates(
        groups: Sequence[FittedGroup],
        paired: bool,
        replicates: Sequence[_Floats],
        sampler: Sampler,
        seed: int,
    ) -> Uncertainty: ...
    @staticmethod
    def from_deviations(
        groups: Sequence[FittedGroup], paired: bool, deviations: Sequence[_Floats]
    ) -> Uncertainty: ...
    @staticmethod
    def from_sandwiches(
        groups: Sequence[FittedGroup], known: Sequence[SandwichRoot]
    ) -> Uncertainty: ...
    def spreads(self, contrasts: _Floats) -> _Floats: ...
    def joint_law(self, contrasts: _Floats, least: float) -> tuple[float, float]: ...
    def deviations(self, contrast: _Floats) -> _Floats: ...
    def working_root(self, contrasts: _Floats) -> _Floats: ...
    def root(self) -> _Floats: ...

def hat_basis(data: Data, weights: _Floats) -> tuple[_Floats, _Floats]: ...
def triangular_factor(matrix: _Floats) -> _Floats: ...
def split_spread(deviations: _Floats) -> _Floats: ...
def has_ties(data: Data) -> bool:
    """Whether the outcome has enough to pin a median."""

def has_heavy_ties(data: Data) -> bool: ...
def moves_in_steps(data: Data, residuals: _Floats) -> bool: ...
def has_lumpy_replicates(data: Data, residuals: _Floats) -> bool: ...
def is_pinned(data: Data, residuals: _Floats) -> bool: ...
def choose_estimator(groups: Sequence[Data], for_slope: bool) -> str: ...
