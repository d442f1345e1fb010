"""The test and the interval of a bootstrap-t whose replicates depend on the null value."""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval

from robreg_core._inference.rules import ResultColumns, evidence, standardize
from robreg_core._input import TIE_TOLERANCE, Floats

# The search for a limit, in standard errors.
_STEP = 0.1
_PRECISION = 1e-10
_FARTHEST = 1e6


class _WildTest(NamedTuple):
    """Each replicate's polynomials in the observed t statistic, lowest power first."""

    numerator: Floats
    variance: Floats
    alternative: str

    def replicates(self, t: float) -> Floats:
        variance = np.maximum(polyval(t, self.variance), sys.float_info.min)
        studentized: Floats = polyval(t, self.numerator) / np.sqrt(variance)
        return studentized

    def share(self, t: float) -> float:
        observed = evidence(t, self.alternative)
        reached = evidence(self.replicates(t), self.alternative) >= observed - TIE_TOLERANCE * abs(
            t
        )
        return float(np.mean(reached))


def _first_crossing(accepts: Callable[[float], bool], sign: int) -> float:
    """The nearest t, on the side of `sign`, at which the test starts to reject."""
    inside = accepts(0.0)
    sign = sign if inside else -sign
    near, far = 0.0, _STEP
    while accepts(sign * far) == inside:
        near, far = far, far + _STEP * max(1.0, far / 2)
        if far > _FARTHEST:
            return sign * math.inf
    while far - near > _PRECISION * max(1.0, far):
        middle = (near + far) / 2
        near, far = (middle, far) if accepts(sign * middle) == inside else (near, middle)
    return sign * far


def _limits(test: _WildTest, alpha: float) -> tuple[float, float]:
    """The t statistics at the lower and the upper limit."""

    def accepts(t: float) -> bool:
        return test.share(t) > alpha * (1 + TIE_TOLERANCE)

    return (
        math.inf if test.alternative == "less" else _first_crossing(accepts, 1),
        -math.inf if test.alternative == "greater" else _first_crossing(accepts, -1),
    )


def wild_rule(
    estimate: float, se: float, polynomials: Floats, alpha: float, alternative: str, null: float
) -> tuple[ResultColumns, Floats]:
    """One row, and its replicates of t under `null`.

    `polynomials` is 5 x B: each replicate's linear numerator, then its quadratic variance.
    """
    test = _WildTest(polynomials[:2], polynomials[2:], alternative)
    t = float(standardize(estimate, se, null))
    at_low, at_high = _limits(test, alpha)
    columns: ResultColumns = {
        "se": se,
        "statistic": t,
        "ci_low": estimate - at_low * se,
        "ci_high": estimate - at_high * se,
        "pvalue": max(test.share(t), 1 / polynomials.shape[1]),
    }
    return columns, test.replicates(t)
