"""A model of two groups' regression data with their slopes made equal, to simulate from.

docs/methods.md describes the method.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._input import Floats, Group, Rows, tie_counts
from robreg_core.errors import InputError
from robreg_core.estimators import OLS, Estimator, TheilSen
from robreg_core.simulate._rounding import Rounding

_TIED_PAIRS = 0.02  # from this share of equal outcomes on, ties change how the tests behave
_RESIDUAL_CAP = 3.0  # in typical residuals: an outlier must not pass for a variance pattern
_FAR_OUT = 5.0  # in mean absolute residuals
_EXACT_FIT = 1e-8  # of the outcome's range: smaller residuals are rounding error
_SCORING_STEPS = 30
_STEP_LENGTH = 0.7  # of a full scoring step
_RIDGE = 0.5  # serves a predictor with two values, or on one side of the centre: u gives abs(u)
_LEAST_VARIANCE = 1e-6  # residuals of one size must not make the shrinkage 0 / 0
_DEFAULT_DIFFERENCE_IN_SE = 2.8  # 80% power for an efficient test at the normal


@dataclass(frozen=True, eq=False)
class DataModel:
    """y = `mean` + `spread` * error, at the observed x. Any `rounding` keeps that mean."""

    x: Floats
    group: Rows
    mean: Floats
    spread: Floats
    errors: tuple[Floats, ...]
    """Each group's sorted standardized residuals."""
    rounding: Rounding | None

    @cached_property
    def _centres(self) -> Floats:
        if self.rounding is None:
            return self.mean
        columns = np.array([self.x, self.mean, self.spread])
        x, mean, spread = zip(*(columns[:, self.group == label] for label in (1, 2)), strict=True)
        return np.concatenate(list(map(self.rounding.centres, x, mean, spread, self.errors)))

    def __call__(self, rng: np.random.Generator) -> dict[str, Any]:
        # Interpolating between residuals keeps their shape without creating ties.
        drawn = [
            np.interp(rng.uniform(-0.5, len(e) - 0.5, len(e)), np.arange(len(e)), e)
            for e in self.errors
        ]
        y = self._centres + self.spread * np.concatenate(drawn)
        return {"x": self.x, "y": self.rounding(y) if self.rounding else y, "group": self.group}

    def with_difference(self, difference: float) -> DataModel:
        """The model with the first group's slope above the second's by `difference`."""
        tilt = np.where(self.group == 1, difference, -difference) / 2
        return replace(self, mean=self.mean + tilt * self.x)

    def detectable_difference(self) -> float:
        """A difference at which tests are neither hopeless nor certain, to two digits."""
        variance = 0.0
        for label, errors in enumerate(self.errors, 1):
            x, spread = self.x[self.group == label], self.spread[self.group == label]
            centred = x - x.mean()
            typical = np.minimum(np.abs(errors), _RESIDUAL_CAP * np.abs(errors).mean())
            variance += np.mean(typical**2) * np.sum((centred * spread / (centred @ centred)) ** 2)
        return float(f"{_DEFAULT_DIFFERENCE_IN_SE * np.sqrt(variance):.2g}")


def build_model(groups: Sequence[Group], predictor: str) -> DataModel:
    centre = np.median(np.concatenate([group.x for group in groups]))
    xs, ys = [group.x[:, 0] - centre for group in groups], [group.y for group in groups]
    for group, x in zip(groups, xs, strict=True):
        if np.ptp(x) == 0:
            raise InputError(f"{predictor!r} is constant in group {group.label!r}")
        errors = _fit(TheilSen(), x, group.y).residuals
        if np.abs(errors).max() <= _EXACT_FIT * np.ptp(group.y) or np.ptp(group.y) == 0:
            raise InputError(f"group {group.label!r} lies exactly on a line: it has no errors")
    rounding = _rounding(xs, ys) if _share_of_tied_pairs(groups) >= _TIED_PAIRS else None

    lines, residuals, variances = [], [], []
    for x, y in zip(xs, ys, strict=True):
        # On a coarse scale a median of slopes is often exactly 0, whatever the trend.
        fit = _fit(OLS(), x, rounding.counted(y)) if rounding else _fit(TheilSen(), x, y)
        errors = rounding.undone(y) - fit.coef[0] - fit.coef[1] * x if rounding else fit.residuals
        lines.append(fit.coef)
        variances.append(float(fit.residuals.var(ddof=2)))
        # A line is drawn towards the rows at the ends, whose residuals understate their errors.
        leverage = 1 / len(x) + (x - x.mean()) ** 2 / (len(x) * x.var())
        residuals.append(errors / np.sqrt(1 - np.minimum(leverage, 0.5)))

    unit = _core.summarize("spread", np.concatenate(xs))[0]
    spreads = _variance_patterns([each / unit for each in xs], residuals)
    standard = [np.sort(r / s) for r, s in zip(residuals, spreads, strict=True)]
    if rounding:
        for j, (x, line) in enumerate(zip(xs, lines, strict=True)):
            own = line[0] + line[1] * x
            spreads[j] *= rounding.spread_factor(x, own, spreads[j], standard[j], variances[j])
    intercept, slope = np.mean(lines, axis=0)
    x = np.concatenate(xs)
    return DataModel(
        x=x,
        group=np.repeat([1, 2], [len(each) for each in xs]),
        mean=intercept + slope * x,
        spread=np.concatenate(spreads),
        errors=tuple(standard),
        rounding=rounding,
    )


def _fit(estimator: Estimator, x: Floats, y: Floats) -> _core.FitResult:
    return _core.fit(estimator.to_core(), _core.Data(x[:, None], y))


def _rounding(xs: Sequence[Floats], ys: Sequence[Floats]) -> Rounding:
    near = []
    for x, y in zip(xs, ys, strict=True):
        sizes = np.abs(_fit(TheilSen(), x, y).residuals)
        # Where most rows lie on the line, the others' distance is no sign of an outlier.
        near.append(y[sizes <= _FAR_OUT * max(sizes.mean(), np.median(sizes[sizes > 0]) / 2)])
    values, kept = np.unique(np.concatenate(ys)), np.concatenate(near)
    return Rounding(values, values.clip(kept.min(), kept.max()))


def _share_of_tied_pairs(groups: Sequence[Group]) -> float:
    counts = np.concatenate([tie_counts(group.y) for group in groups])
    return float(counts @ (counts - 1) / sum(len(g.y) * (len(g.y) - 1) for g in groups))


def _variance_patterns(positions: Sequence[Floats], residuals: Sequence[Floats]) -> list[Floats]:
    """Each row's relative spread, with log spread linear in its position u and in asinh(abs(u)).

    The groups' mean coefficients and their difference are shrunk as far as they could be noise, so
    that equal variances are not mistaken for a pattern.
    """
    features = [np.column_stack([u.clip(-3, 3), np.arcsinh(np.abs(u))]) for u in positions]
    features = [columns - columns.mean(axis=0) for columns in features]
    fits = [_log_spread_fit(f, r) for f, r in zip(features, residuals, strict=True)]
    (first, first_variance), (second, second_variance) = fits
    total = first_variance + second_variance
    share = second_variance / total
    common = _shrunk(share * first + (1 - share) * second, share * first_variance)
    contrast = _shrunk(first - second, 2 * total)
    coefficients = (common + (1 - share) * contrast, common - share * contrast)
    return [np.exp(f @ c) for f, c in zip(features, coefficients, strict=True)]


def _shrunk(estimate: Floats, variance: Floats) -> Floats:
    """0 within one standard error of 0, and nearly unchanged from three on."""
    return estimate * (1 - (variance / np.maximum(estimate**2, variance)) ** 2)


def _log_spread_fit(features: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """A gamma regression of the capped absolute residuals: coefficients and their variances."""
    inverse = np.linalg.inv(features.T @ features + _RIDGE * np.eye(2))
    coefficients = np.zeros(2)
    level = np.abs(residuals).mean()
    for _ in range(_SCORING_STEPS):
        relative = np.abs(residuals) / (level * np.exp(features @ coefficients))
        capped = np.minimum(relative, _RESIDUAL_CAP)
        level *= max(capped.mean(), 0.1)
        score = features.T @ (capped - capped.mean()) - _RIDGE * coefficients
        coefficients = coefficients + _STEP_LENGTH * inverse @ score
    sensitivity = max(np.mean(relative * (relative < _RESIDUAL_CAP)), 0.1)
    return coefficients, np.diag(inverse) * max(capped.var(), _LEAST_VARIANCE) / sensitivity**2
