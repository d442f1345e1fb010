"""Sen's slope and the Mann-Kendall test for series in time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._inference.rules import Law, Numbers, ResultColumns, critical_value, tail_area
from robreg_core._input import Calendar, Floats


class Trends(NamedTuple):
    """A value for each series, NaN for one that is too short or constant. Both limits are given."""

    slope: Floats
    low: Floats
    high: Floats
    z: Floats
    tau: Floats
    tied_share: Floats
    correlation: Floats
    n: Floats


class TrendRule(NamedTuple):
    serial: str
    alpha: float
    alternative: str

    def run(
        self,
        values: Floats,
        calendar: Calendar,
        null: Numbers,
        workers: int = 1,
        progress: Callable[[float], None] | None = None,
    ) -> Trends:
        """For the values of a `Panel`."""
        critical = float(critical_value(None, self.alpha, self.alternative))
        options = (self.serial, critical, np.ravel(null), workers, progress)
        return Trends(*_core.trends(values, *calendar, *options))

    def columns(self, trends: Trends) -> ResultColumns:
        unbounded = np.where(np.isnan(trends.z), np.nan, np.inf)
        return {
            "estimate": trends.slope,
            "ci_low": -unbounded if self.alternative == "less" else trends.low,
            "ci_high": unbounded if self.alternative == "greater" else trends.high,
            "statistic": trends.z,
            "pvalue": tail_area(trends.z, None, self.alternative),
            "effect_size": trends.tau,
        }

    def law(self, values: Floats, calendar: Calendar) -> Law:
        """Its details are each series' values and times, then any seasons and steps."""
        order, stretches, *by_row = calendar
        places = stretches[:-1] + np.arange(np.diff(stretches).max())[:, None]
        rows = order[np.minimum(places, len(order) - 1)]
        own = values[:, rows]
        own[:, places >= stretches[1:]] = np.nan
        layers = [own, *(layer[rows, None] for layer in by_row if layer is not None)]
        details = np.stack(np.broadcast_arrays(*layers)).swapaxes(1, 2)
        return Law(f"trend {self.serial}", details.reshape(len(layers), len(rows), -1))

    def retest(self, details: Floats, null: float) -> ResultColumns:
        """One series of a `law`."""
        values, times, *labels = details[:, ~np.isnan(details[0])]
        codes = [np.unique(layer, return_inverse=True)[1] for layer in labels]
        calendar = Calendar(np.arange(len(times)), np.array([0, len(times)]), times, *codes)
        return self.columns(self.run(values.reshape(1, -1, 1), calendar, null))
