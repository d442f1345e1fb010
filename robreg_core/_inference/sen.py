"""Distribution-free inference for a line: Sen's (1968), and Passing and Bablok's (1983)."""

import math

import numpy as np

from robreg_core import _core
from robreg_core._inference.rules import ResultColumns, critical_value, tail_area, without_noise
from robreg_core._input import Floats, restore_ties, tie_counts

# Sen's variance leaves out the ties in y, and so errs on the safe side. One this much too large
# would turn a level of .05 into .028.
_TIMID_VARIANCE = 1.25
# Of a slope between two close points, or of a residual as a share of its terms.
_ROUNDING = 1e-12


def _columns(statistic: float, low: float, high: float, alternative: str) -> ResultColumns:
    return {
        "statistic": statistic,
        "ci_low": -math.inf if alternative == "less" else low,
        "ci_high": math.inf if alternative == "greater" else high,
        "pvalue": tail_area(statistic, None, alternative),
    }


def sen_rule(
    x: Floats, y: Floats, alpha: float, alternative: str, null: float, *, exact: bool = False
) -> tuple[ResultColumns, bool]:
    """The test, and whether its variance allows for ties in the outcome.

    The published interval rounds its rank, and so may reach one slope further than the values
    that the test accepts. An `exact` one does not.
    """
    ties = tie_counts(x)
    (rest,) = restore_ties(y - null * x) if null else (y,)
    # Taking any other slope out of y breaks these ties, so they concern the test alone.
    sd, tied_sd = _core.kendall_sd(ties, np.ones(len(y))), _core.kendall_sd(ties, tie_counts(rest))
    corrected = not exact and sd**2 > _TIMID_VARIANCE * tied_sd**2
    statistic = _core.kendall_score(x, rest) / (tied_sd if corrected else sd) if tied_sd else 0.0
    margin = float(critical_value(None, alpha, alternative)) * sd - exact
    return _columns(statistic, *_core.slope_limits(x, y, margin), alternative), corrected


def passing_bablok_rule(
    x: Floats, y: Floats, alpha: float, alternative: str, null: float, *, intercept: bool
) -> ResultColumns:
    """The published interval of one coefficient, and the test that it inverts.

    The intercept's needs an x that is never negative, so that it falls as the slope rises.
    """
    ones = np.ones(len(y))
    sd = _core.kendall_sd(ones, ones)
    margin = float(critical_value(None, alpha, alternative)) * sd
    limits = np.array(_core.slope_limits(x, y, margin, shifted=True))
    angle, noise = math.atan(max(null, -1.0)), _ROUNDING * abs(null)
    if intercept:
        limits = np.array([np.median(y - b * x) if np.isfinite(b) else -b for b in limits[::-1]])
        angle, noise = _angle_through(x, y - null), _ROUNDING * float(np.median(np.abs(y)))
    # The pairs are in the order of their slopes on x + y.
    rounding = _ROUNDING * math.cos(angle) * _core.summarize("spread", y)[0]
    rest = restore_ties(_across(angle, x, y), noise=rounding)
    score = _core.kendall_score(*restore_ties(x + y), *rest)
    statistic = (score - np.sign(score)) / sd * (-1 if intercept else 1)
    low, high = without_noise(limits, noise, null)
    return _columns(statistic, low, high, alternative)


def _across(angle: float, x: Floats, y: Floats) -> Floats:
    """Residuals from a line at this angle, which may be vertical."""
    return math.cos(angle) * y - math.sin(angle) * x


def _angle_through(x: Floats, y: Floats) -> float:
    """That of the line through 0 whose median residual is 0, from a slope of -1 to the vertical."""
    from scipy.optimize import brentq

    def middle(angle: float) -> float:
        return float(np.median(_across(angle, x, y)))

    low, high = -math.pi / 4, math.pi / 2
    if middle(low) <= 0 or middle(high) >= 0:
        return low if middle(low) <= 0 else high
    return float(brentq(middle, low, high, xtol=_ROUNDING**2, disp=False))
