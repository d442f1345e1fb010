"""What each figure shows, as plain data. The numbers of the result's own table are not repeated."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from robreg_core._inference import Neighbourhoods, TrimmedGroup
from robreg_core._input import Floats, Group, Mask, Points

# The places of the remotest outliers among some rows, remotest first, each with its row's label.
Named: TypeAlias = Sequence[tuple[int, str]]


class Intervals(NamedTuple):
    """A row for each row of the table: its interval, or else its p-value."""

    marks_null: bool = True


class Distributions(NamedTuple):
    """Each sample as a column of dots, with bars at its estimates of `measure`."""

    response: str
    labels: Sequence[str]
    samples: Sequence[Floats]
    measure: str


class QuantileDifferences(NamedTuple):
    """The table's estimates and intervals, along their quantiles."""

    response: str
    quantiles: Sequence[float]


class CellMeans(NamedTuple):
    """The factor `across` along the axis, and a line for each combination of the others."""

    response: str
    factors: Sequence[str]
    across: int
    labels: Sequence[tuple[str, ...]]
    groups: Sequence[TrimmedGroup]
    alpha: float


class Scatter(NamedTuple):
    """Two variables, with the `skipped` rows crossed out and the remotest of them `named`."""

    title: str
    names: Sequence[str]
    x: Floats
    y: Floats
    skipped: Mask | None
    named: Named = ()


class Scatters(NamedTuple):
    """Several pairs of variables on the same axes, each with its correlation."""

    names: Sequence[str]
    labels: Sequence[str]
    pairs: Sequence[Floats]


class HeatMap(NamedTuple):
    """The table's estimates, a row for each pair of these variables."""

    names: Sequence[str]


class Lines(NamedTuple):
    """Each group's coefficients, and which of its rows have outlying residuals.

    `root` times its transpose is the covariance of all the coefficients in turn, for the bands.
    Without `named`, outliers are labelled by their row numbers.
    """

    coefs: Sequence[Floats]
    outliers: Sequence[Mask]
    root: Floats | None = None
    named: Sequence[Named] | None = None


class LocalMeans(NamedTuple):
    """Each group's trimmed mean near each point. It is slow, and so is worked out when drawn."""

    neighbourhoods: Neighbourhoods
    trim: float


class Curves(NamedTuple):
    """Each group's rows and curve along one variable, with the `dropped` rows crossed out.

    `grids` has the points of each curve, or is None if the model's one column is the variable.
    The table's design points are marked, by its estimates if they are `fitted_values`.
    """

    variable: str
    response: str
    groups: Sequence[Group]
    dropped: Sequence[Group]
    grids: Sequence[Points] | None
    model: Lines | LocalMeans
    fitted_values: bool = False
    group_column: str = ""


class Differences(NamedTuple):
    """The table's estimates and intervals, along their design points."""

    variable: str
    response: str


class Residuals(NamedTuple):
    """Residuals along `x`. Their lowess `trend` is flat if the model has the right form."""

    variable: str
    x: Floats
    residuals: Floats
    scale: float
    outliers: Mask
    trend: bool
    weights: Floats | None = None
    named: Named = ()


class TrendLines(NamedTuple):
    """Each row's series, which the result's law holds, with its line and band.

    Its times count in the unit `per` from the date `origin`, if they have them.
    """

    response: str
    time: str
    per: str
    origin: str


class Histogram(NamedTuple):
    """The table's estimates, with those of small adjusted p-values set apart."""


Figure: TypeAlias = (
    Intervals
    | Distributions
    | QuantileDifferences
    | CellMeans
    | Scatter
    | Scatters
    | HeatMap
    | Curves
    | Differences
    | Residuals
    | TrendLines
    | Histogram
)
