"""What a result says of its series, beside their numbers."""

import numpy as np

from robreg_core._inference import Trends
from robreg_core._input import DAYS, Calendar, Mask, Times
from robreg_core.errors import TiesWarning, warn

METHODS = {
    "ar1": "Sen's slope and the Mann-Kendall test, allowing for serial correlation",
    "none": "Sen's slope and the Mann-Kendall test, for independent values",
    "hamed_rao": "Sen's slope and the Mann-Kendall test, with Hamed and Rao's correction",
}
UNUSABLE = "constant or too short: a trend needs 3 values, not counting those alone in a season"
NO_VARIANCE = "Hamed and Rao's variance is not positive; leave serial= out"
# From here on, the level study holds the default to its level.
_ENOUGH_VALUES = 30
# As when half of the values are 0.
_HEAVY_TIES = 0.24


def estimand(response: str, times: Times, calendar: Calendar) -> str:
    unit = times.per or ("step" if times.name == "step" else f"unit of {times.name}")
    if DAYS.get(times.per, 0) > 1:
        unit += f" ({DAYS[unit]:g} days)"
    return f"change in {response} per {unit}{', within seasons' * (calendar.seasons is not None)}"


def _count(series: Mask) -> str:
    return f"{np.count_nonzero(series):,} of {series.size:,} series"


def _ties(trends: Trends) -> str:
    """A median of slopes sticks to 0 where many pairs are tied, whatever the others do."""
    on_zero = (trends.slope == 0) & ((trends.low == 0) | (trends.high == 0))
    pinned = on_zero & (trends.tied_share > 0)
    drawn = pinned | (trends.tied_share >= _HEAVY_TIES)
    if not drawn.any():
        return ""
    share = f"{trends.tied_share[drawn].mean():.0%} of the pairs of values are equal"
    effect = "holds Sen's slope and its interval at 0" if pinned.all() else "draws Sen's slope to 0"
    text = (
        f"Ties: {f'in {_count(drawn)}, on average ' * (drawn.size > 1)}{share}, as with many "
        f"zeros. That {effect}, and it can hide a change in the mean. The test and tau still "
        "show the direction; for the size, sum over longer periods, or use fit."
    )
    if pinned.any():
        warn(text, TiesWarning)
    return text


def notes(trends: Trends, calendar: Calendar, serial: str) -> list[str]:
    """It also warns of a slope that ties hold at 0."""
    unusable = np.isnan(trends.slope)
    untested = np.isnan(trends.z) & ~unusable
    texts = ["The statistic is z, and the effect is Kendall's tau-b.", _ties(trends)]
    if unusable.any():
        texts.append(f"No result for {_count(unusable)}, which are {UNUSABLE}.")
    if untested.any():
        texts.append(f"No test for {_count(untested)}: {NO_VARIANCE}.")
    if serial == "ar1":
        if unusable.size == 1 and not np.isnan(correlation := trends.correlation[0]):
            texts.append(
                f"The residuals vary as if their lag-1 correlation were {correlation:.2f}."
            )
        if ((trends.n < _ENOUGH_VALUES) & ~unusable).any():
            texts.append(
                f"Under {_ENOUGH_VALUES} values show their correlation poorly, which costs power; "
                "serial='none' suits values that are known to be independent."
            )
        if calendar.pools_seasons:
            texts.append(
                "The seasons have no order, so those of one time were pooled to judge the "
                "correlation. Numbered seasons, or dates, give more power."
            )
    return list(filter(None, texts))
