"""Inference for the rank fit: the Koul-Sievers-McKean scale and the drop in dispersion."""

import math
from functools import partial

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group, Rows, require_rows
from robreg_core.errors import InputError
from robreg_core.estimators import Estimator, Rank
from robreg_core.regression._basis import orthonormal_basis
from robreg_core.regression._methods.base import (
    LARGE_SAMPLE,
    Z_975,
    ClosedForm,
    Covariance,
    Method,
    methods_of,
    plain_rows,
    require_scale,
    row_bootstraps,
)
from robreg_core.regression._model import Solution, summary

# Rounding in a sum of weights must not skip the gap that reaches a share exactly.
_SHARE_ROUNDING = 1e-12
# Keeps Huber's correction finite when hardly any residual is within two MADNs.
_LEAST_INSIDE = 1e-4


@methods_of.register
def _(estimator: Rank) -> list[Method]:
    covariance = partial(_covariance, kind=estimator.scores)
    large = [] if estimator.scores == "sign" else [LARGE_SAMPLE]
    return [*large, *row_bootstraps(estimator), ClosedForm("asymptotic", covariance)]


def _scores(kind: str, n: int) -> tuple[Floats, Floats]:
    """The centred scores of ranks 1 to n, and the score function's slope up to a factor."""
    from scipy import special

    u = np.arange(1, n + 1) / (n + 1)
    slope = np.ones(n)
    if kind == "wilcoxon":
        scores = math.sqrt(12) * (u - 0.5)
    elif kind == "sign":
        scores = np.sign(u - 0.5)
    elif kind == "normal":
        scores = special.ndtri(u)
        slope = np.exp(scores**2 / 2)
    else:
        scores = np.minimum(6 * u - 2, 1) / math.sqrt(15 / 16)
        slope = np.where(u < 0.5, 1.0, 0.0)
    return scores - scores.mean(), slope


def _normalizer(scores: Floats) -> float:
    return math.sqrt((scores.size + 1) / (scores @ scores))


class _Gaps:
    """The weighted law of the gaps between all pairs of sorted residuals, in linear memory."""

    def __init__(self, residuals: Floats, weights: Floats) -> None:
        self._residuals = residuals
        self._weights = weights / ((weights.size - 1) * weights.sum())
        self._cumulative = np.concatenate([[0.0], self._weights.cumsum()])
        self._first = np.arange(1, weights.size + 1)

    def _ends(self, gap: float) -> Rows:
        return self._residuals.searchsorted(self._residuals + gap, side="right")

    def _share(self, ends: Rows) -> float:
        partners = self._cumulative[ends] - self._cumulative[1:]
        return float(self._weights @ (ends - self._first) + partners.sum())

    def share_within(self, gap: float) -> float:
        return self._share(self._ends(gap))

    def quantile(self, share: float) -> float:
        """Narrow a bracket until it holds few enough pairs to list."""
        share -= _SHARE_ROUNDING
        residuals = self._residuals
        low, high = 0.0, 2 * float(residuals[-1] - residuals[0])
        starts, ends = self._ends(low), self._ends(high)
        if self._share(starts) >= share:
            return 0.0
        while (ends - starts).sum() > residuals.size + 5000:
            middle = (low + high) / 2 if low else min(high / 2, self._lower_guess(ends))
            if not low < middle < high:
                return high
            if self._share(found := self._ends(middle)) >= share:
                high, ends = middle, found
            else:
                low, starts = middle, found
        counts = ends - starts
        i = np.arange(residuals.size).repeat(counts)
        j = np.arange(i.size) + (ends - counts.cumsum())[i]
        gaps = residuals[j] - residuals[i]
        order = gaps.argsort()
        reached = self._share(starts) + (self._weights[i] + self._weights[j])[order].cumsum()
        return float(gaps[order[min(reached.searchsorted(share), order.size - 1)]])

    def _lower_guess(self, ends: Rows) -> float:
        """Twice a typical gap of the bracket, which skips the range of a gross outlier."""
        return 2 * float(np.median(self._residuals[ends - 1] - self._residuals)) or math.inf


def _median_scale(ordered: Floats, p: int) -> float:
    n = ordered.size
    require_rows(n, p + 3, "the rank fit's asymptotic inference")
    cut = max(0, math.floor((n - 1 - Z_975 * math.sqrt(n)) / 2))
    return n / math.sqrt(n - p - 2) * float(ordered[n - cut - 1] - ordered[cut]) / (2 * Z_975)


def _slope_scale(kind: str, ordered: Floats, group: Group) -> float:
    n, p = group.x.shape
    if kind == "sign":
        return require_scale(_median_scale(ordered, p), group)
    scores, slope = _scores(kind, n)
    gaps = _Gaps(ordered, slope)
    width = require_scale(gaps.quantile(0.8), group) / math.sqrt(n)
    share = gaps.share_within(width)
    if share <= 0:
        raise InputError("too few rows to estimate the rank fit's scale; leave method= out")
    inside = max(float(np.mean(np.abs(ordered) < 2 * summary("madn", ordered))), _LEAST_INSIDE)
    tau = 2 * width / (share * _normalizer(scores) * float(scores[-1] - scores[0]))
    return float(tau * math.sqrt(n / (n - p)) * (1 + p / n * (1 - inside) / inside))


def _covariance(group: Group, fit: Solution, kind: str) -> Covariance:
    group, fit = plain_rows(group, fit, "the rank fit's asymptotic inference")
    n, p = group.x.shape
    ordered = np.sort(fit.residuals)
    tau = _slope_scale(kind, ordered, group)
    # The first basis column is the constant, whose estimate is a median.
    scales = [_median_scale(ordered, p), *[tau] * p]
    return Covariance((orthonormal_basis(group).to_coef * scales).T, n - p - 1)


def drop_statistic(group: Group, fit: Solution, estimator: Estimator, dropped: list[int]) -> float:
    """The F statistic for the slopes of the `dropped` columns being 0."""
    if not isinstance(estimator, Rank):
        raise InputError(f"drop_test needs estimator='rank', not {estimator}")
    group, fit = plain_rows(group, fit, "drop_test")
    scores, _ = _scores(estimator.scores, len(group.y))
    ordered = np.sort(fit.residuals)
    tau = _slope_scale(estimator.scores, ordered, group)
    rest = np.delete(group.x, dropped, axis=1)
    if rest.size:
        reduced = _core.fit(estimator.to_core(), group._replace(x=rest).to_core()).residuals
    else:
        reduced = group.y - summary("median", group.y)
    drop = max(float(scores @ (np.sort(reduced) - ordered)), 0.0)
    return _normalizer(scores) * drop / (len(dropped) * tau / 2)
