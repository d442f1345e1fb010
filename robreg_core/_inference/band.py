"""A band about the difference of two lines that holds for all x at once."""

from typing import NamedTuple

import numpy as np

from robreg_core._inference.max_t import max_t_critical
from robreg_core._inference.split_t import Spreads, t_of_normal
from robreg_core._input import Floats, Points, with_intercept

_STEPS = 2001
# Neighbouring statistics are so alike that every fiftieth gives the law of the largest.
_LAW_STRIDE = 50


class Band(NamedTuple):
    """All that it takes to work the band out, which is left until it is shown.

    `curve` has the model's columns along the `variable`, unless that is its one column.
    `root` times its transpose is the covariance of `coef`. The margins, in standard errors, are
    interpolated between the `knots`. Their `spreads` have the degrees of freedom, unless all share
    one `df`.
    """

    variable: str
    curve: Points | None
    span: tuple[float, float]
    coef: Floats
    root: Floats
    knots: Floats
    spreads: Spreads
    df: float | None
    alpha: float
    alternative: str
    null: float

    def on_even_steps(self) -> "Band":
        """The same band, whose curve cannot be the caller's own rows."""
        if (curve := self.curve) is None:
            return self
        x = np.linspace(*self.span, _STEPS)
        design = np.column_stack([np.interp(x, curve.variables[:, 0], c) for c in curve.x.T])
        return self._replace(curve=Points(design, x[:, None]))

    def limits(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Points across the span, and there the difference, its lower and its upper limit."""
        x = np.linspace(*self.span, _STEPS)
        curve = self.on_even_steps().curve
        design = x[:, None] if curve is None else curve.x
        if design.shape[1] < self.coef.size:
            design = with_intercept(design)
        difference, root = design @ self.coef, design @ self.root
        se = np.hypot.reduce(root, axis=1)
        varying = root[::_LAW_STRIDE][se[::_LAW_STRIDE] > 0]
        critical: Floats | float = max_t_critical(varying, self.df, self.alpha, self.alternative)
        order = self.knots.argsort()
        at_knots, below, above, df = self.spreads
        if self.df is None:
            critical = t_of_normal(critical, df)
        below, above = (
            np.interp(x, self.knots[order], (critical * side / at_knots)[order])
            for side in (below, above)
        )
        low = difference - (np.inf if self.alternative == "less" else se * below)
        high = difference + (np.inf if self.alternative == "greater" else se * above)
        return x, difference, low, high

    def regions(self) -> list[tuple[float, float]]:
        """The stretches of the span in which the band excludes `null`, ascending."""
        x, _, low, high = self.limits()
        return sorted([*_positive(x, low - self.null), *_positive(x, self.null - high)])


def _positive(x: Floats, values: Floats) -> list[tuple[float, float]]:
    """Where a curve through these points is above 0."""
    inside = values > 0
    (before,) = (inside[1:] != inside[:-1]).nonzero()
    share = values[before] / (values[before] - values[before + 1])
    crossings = x[before] + share * (x[before + 1] - x[before])
    ends = [*x[:1][inside[:1]].tolist(), *crossings.tolist(), *x[-1:][inside[-1:]].tolist()]
    return list(zip(ends[::2], ends[1::2], strict=True))
