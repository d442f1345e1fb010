"""`smooth` and its result."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from robreg_core import _core
from robreg_core._input import (
    Floats,
    Group,
    RegressionData,
    alpha_of,
    check_choice,
    check_number,
    check_trim,
    read_regression,
    require_rows,
)
from robreg_core.errors import InputError
from robreg_core.regression import _figures, _smoothers
from robreg_core.regression._default import with_gross_values_pulled_in
from robreg_core.regression._fitted import FittedModel
from robreg_core.regression._leverage import apply_leverage_rule
from robreg_core.results._plotting import new_axes, set_title
from robreg_core.results._table import PrintedTable, format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TRIM = 0.2
_STATISTICS = {
    "trimmed_mean": "{trim:g}% trimmed mean",
    "median": "median",
    "harrell_davis": "Harrell-Davis {q:g} quantile",
    "onestep_m": "one-step M-estimate",
    "modified_onestep_m": "modified one-step M-estimate",
}


def smooth(
    x: Any,
    y: Any = None,
    *,
    data: Any = None,
    method: str = "running_interval",
    span: float = 0.8,
    statistic: str = "trimmed_mean",
    trim: float | None = None,
    q: float = 0.5,
    drop_leverage: bool = False,
    nan_policy: str = "omit",
) -> Smooth:
    """A robust curve or surface through the data, with no form assumed.

    Parameters
    ----------
    x, y, data, drop_leverage, nan_policy
        As in `fit`.
    method : {"running_interval", "lowess", "quantile_spline"}
        A location of the outcomes near each point; Cleveland's (1979) robust local lines; or
        quantile regression on a quadratic spline, for one predictor.
    span : float
        The radius of a running interval in MADNs of the predictor, or the share of the rows
        that each lowess line uses. Larger is smoother.
    statistic : str
        The running interval's location: `"trimmed_mean"`, `"median"`, `"harrell_davis"`,
        `"onestep_m"` or `"modified_onestep_m"`.
    trim : float, optional
        For `"trimmed_mean"`. By default 0.2, but 0 for a heavily tied outcome, whose gross values
        are pulled in instead.
    q : float
        The quantile, for `"quantile_spline"` and `"harrell_davis"`.
    """
    check_choice("method", method, ("running_interval", "lowess", "quantile_spline"))
    check_choice("statistic", statistic, _STATISTICS)
    span = check_number("span", span, 0, *((1, "(]") if method == "lowess" else ()))
    trim_given = trim is not None
    trim, q = _TRIM if trim is None else check_trim(trim), check_number("q", q, 0, 1)
    if statistic != "trimmed_mean" and method != "running_interval":
        raise InputError(f"statistic is for method='running_interval', not {method!r}")
    if trim != _TRIM and (method, statistic) != ("running_interval", "trimmed_mean"):
        raise InputError("trim is for method='running_interval' with statistic='trimmed_mean'")
    if q != 0.5 and method != "quantile_spline" and statistic != "harrell_davis":
        raise InputError("q is for method='quantile_spline' or statistic='harrell_davis'")
    observed = apply_leverage_rule(
        read_regression(x, y, data=data, nan_policy=nan_policy), drop_leverage
    )
    (group,), names = observed.groups, observed.predictors.names
    require_rows(len(group.y), len(names) + 2, "smooth", observed.dropped)
    for name, column in zip(names, group.x.T, strict=True):
        if column.min() == column.max():
            raise InputError(f"the predictor {name} is constant")

    if method == "lowess":
        title = f"Lowess, span {span:g}"
        smoother = partial(_smoothers.lowess, names=names, span=span)
    elif method == "quantile_spline":
        title = f"Quantile spline, q = {q:g}"
        smoother = partial(_smoothers.quantile_spline, names=names, q=q)
    else:
        if statistic == "trimmed_mean" and not trim_given and _core.has_heavy_ties(group.to_core()):
            (group,), trim = with_gross_values_pulled_in([group]), 0.0
        parameters = {"trimmed_mean": (trim,), "harrell_davis": (q,)}.get(statistic, ())
        words = _STATISTICS[statistic].format(trim=100 * trim, q=q)
        title = f"Running interval, span {span:g}, {words}"
        smoother = partial(
            _smoothers.running_interval,
            names=names,
            span=span,
            statistic=statistic,
            parameters=parameters,
        )
    return Smooth(observed, title, group, smoother)


class Smooth(FittedModel):
    """A fitted curve or surface, as `smooth` returns it.

    Attributes
    ----------
    method : str
        The smoother and its settings.
    rows : ndarray
        The input rows that were used, in their own order, counted from 0.
    fitted, residuals : ndarray
        Aligned with `rows`.
    """

    method: str
    _curve: _smoothers.Curve
    _smoothed: tuple[Group, _smoothers.Smoother]

    def __init__(
        self, data: RegressionData, method: str, group: Group, smoother: _smoothers.Smoother
    ) -> None:
        fitted, curve = smoother(group)
        own = {"_curve": curve, "_smoothed": (group, smoother)}
        super().__init__(
            data, method=method, fitted=fitted, residuals=data.groups[0].y - fitted, **own
        )

    def predict(self, new: Any) -> Floats:
        """The smooth at new rows, given as in `Fit.predict`; NaN where it has no data."""
        x = self._data.predictors.read(new, "new").x
        complete = ~np.isnan(x).any(axis=1)
        values = np.full(len(x), np.nan)
        if complete.any():
            values[complete] = self._curve(x[complete])
        return values

    def plot(self, ax: Axes | None = None, *, confidence_level: float | None = 0.95) -> Axes:
        """Draw the smooth with Matplotlib, and return the axes.

        One predictor gives a curve, and two a surface (contours, if `ax` is not 3-d). With more,
        the outcome is drawn against the fitted values. A curve has a pointwise bootstrap band for
        the true curve, unless `confidence_level` is None. Where the smooth runs along the band's
        edge, it flattens a bend: try a smaller `span`.
        """
        if confidence_level is not None:
            alpha_of(confidence_level)
        data = self._data
        surface = len(data.predictors.variables) == 2 and not data.predictors.factors
        ax = new_axes(ax, projection="3d" if surface else None)
        if data.predictors.is_one_number:
            _figures.draw_curve(data, self._curve, self._smoothed, confidence_level, ax)
        elif surface:
            _figures.draw_surface(data, self._curve, ax)
        else:
            _figures.draw_observed(data, self.fitted, ax)
        set_title(ax, self.method)
        return ax

    def _table(self) -> PrintedTable:
        data = self._data
        return PrintedTable(
            [f"Smooth of {data.response} on {', '.join(data.predictors.names)}", self.method],
            ["", "estimate"],
            [["strength", format_number(self.strength)]],
            [self._rows_note()],
        )
