"""Trimmed means with their standard errors: the pieces of Yuen's test."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from robreg_core import _core
from robreg_core._input import TIE_TOLERANCE, Floats, restore_ties
from robreg_core.errors import InputError

# Keeps floor(0.29 * 100) at 29.
_GUARD = 1e-9
_FEWEST_TO_SHOW_TIES = 10
# Chosen by simulation: 2% of normal samples of 10 are this lopsided.
_LOPSIDED = 5
# Outliers among the values let back in must not take away all power.
_MOST_WIDENING = 2.5
_FEWEST_TIED = 4
# The shares of a group at which it has a tied value in common with others, and is swamped by it.
_SHARED, _SWAMPED = 0.2, 0.6
# Up to this ratio of two sizes, Yuen's standard error is nearly the pooled one.
_BALANCED = 1.25
# In median distances from the tied value: two SDs of normal changes, or three points of a rating.
_GROSS = 3


def kept_count(n: int, trim: float) -> int:
    """How many of `n` values are left after trimming each tail."""
    return n - 2 * min(math.floor(trim * n + _GUARD), max(n - 1, 0) // 2)


class TrimmedGroup(NamedTuple):
    mean: float
    sd: float
    """The standard deviation after Winsorizing `pulled_in` values in each tail."""
    n: int
    kept: int
    pulled_in: int
    skew_corrected: bool = False

    @property
    def tie_corrected(self) -> bool:
        return self.n - 2 * self.pulled_in > self.kept

    @property
    def se_per_sd(self) -> float:
        return math.sqrt((self.n - 1) / (self.kept * (self.kept - 1)))

    @property
    def se(self) -> float:
        """Yuen's standard error of the trimmed mean."""
        return self.sd * self.se_per_sd


def _winsorized_sd(values: Floats, each_tail: int) -> float:
    return float(_core.summarize("trimmed_moments", values, ((each_tail + 0.5) / len(values),))[1])


def trimmed_group(
    values: Floats, trim: float, name: str, *, tie_correction: bool = False
) -> TrimmedGroup:
    """Summarize a sample, which errors call `name`.

    Where trimming leaves just two distinct values, a third has often been cut off by chance, and
    the Winsorized variance is far too small. `tie_correction` then Winsorizes fewer values, by
    about half the sampling error of a tail's count.
    """
    n = len(values)
    kept = kept_count(n, trim)
    if kept < 2:
        raise InputError(
            f"too few values in {name}: trim={trim:g} leaves {kept} of {n}, and 2 are needed"
        )
    mean, sd = _core.summarize("trimmed_moments", values, (trim,)).tolist()
    pulled_in = (n - kept) // 2
    if tie_correction and pulled_in and kept >= _FEWEST_TO_SHOW_TIES:
        ordered = np.sort(values)
        low, high = ordered[pulled_in], ordered[-1 - pulled_in]
        # Differences of decimal ratings tie only up to rounding.
        slack = TIE_TOLERANCE * (high - low)
        if low < high and ordered[ordered.searchsorted(low + slack, "right")] >= high - slack:
            fewer = pulled_in - round(math.sqrt(pulled_in) / 2)
            if ordered[fewer] < low - slack or ordered[-1 - fewer] > high + slack:
                pulled_in = fewer
                sd = _winsorized_sd(values, fewer)
    return TrimmedGroup(mean, sd, n, kept, pulled_in)


def widen_if_skewed(group: TrimmedGroup, values: Floats, largest: int = 19) -> TrimmedGroup:
    """Winsorize one value fewer in each tail of a small, plainly lopsided sample.

    In skewed data a trimmed mean that lies low by chance comes with a small Winsorized variance.
    The two extremes play no part, so that one outlier does not make a sample lopsided.
    """
    if not 8 <= group.n <= largest or group.kept == group.n or group.tie_corrected:
        return group
    ordered = np.sort(values)
    median = ordered[(group.n - 1) // 2] / 2 + ordered[group.n // 2] / 2
    short, long = sorted((median - ordered[1], ordered[-2] - median))
    if long <= (_LOPSIDED + _GUARD) * short:
        return group
    sd = min(_winsorized_sd(values, group.pulled_in - 1), _MOST_WIDENING * group.sd)
    return group._replace(sd=sd, skew_corrected=sd > group.sd)


def _majority_value(values: Floats) -> float | None:
    """The value, if there is one, that fills more than half of the sample."""
    values, middle = values.ravel(), values.size // 2
    # Untied data leave early: a majority has two neighbours, or else both ends.
    if values[0] != values[-1] and not np.count_nonzero(values[1:] == values[:-1]):
        return None
    median = float(np.partition(values, middle)[middle])
    return median if np.count_nonzero(values == median) >= max(middle + 1, _FEWEST_TIED) else None


def _gross_distance(offsets: Floats, noise: float = 0.0) -> float:
    sizes = np.abs(offsets[np.abs(offsets) > noise])
    return _GROSS * float(np.median(sizes)) if sizes.size else 0.0


def _fills_groups(value: float, samples: Sequence[Floats]) -> bool:
    counts, sizes = np.array([(np.count_nonzero(s == value), s.size) for s in samples]).T
    if np.count_nonzero((counts > _SWAMPED * sizes) & (counts >= _FEWEST_TO_SHOW_TIES)) > 1:
        return True
    balanced = len(sizes) == 2 and sizes.max() <= _BALANCED * sizes.min()
    most = 2 * counts.sum() > sizes.sum() and counts.sum() >= _FEWEST_TO_SHOW_TIES
    return bool(most and not balanced and np.count_nonzero(counts >= _SHARED * sizes) > 1)


def samples_and_trim(
    samples: Sequence[Floats], trim: float, tie_correction: bool
) -> tuple[tuple[Floats, ...], float]:
    """Independent groups, with a row for each subject, and their trimming.

    Where they are mostly one value, trimming leaves a group constant, or nearly so, just when
    chance has set it apart. No standard error mends that, for the trimmed mean cannot move any
    further. So only gross values are pulled in, to common limits, and none that trimming keeps.
    """
    if not (tie_correction and trim) or len(samples) == 1:
        return tuple(samples), trim
    for value in sorted({v for v in map(_majority_value, samples) if v is not None}):
        if _fills_groups(value, samples):
            reach = _gross_distance(np.concatenate(samples, axis=None) - value)
            kept = np.concatenate([winsorized(sample, trim) for sample in samples], axis=None)
            low, high = min(value - reach, kept.min()), max(value + reach, kept.max())
            return tuple(sample.clip(low, high) for sample in samples), 0.0
    return tuple(samples), trim


def scores_and_trim(
    scores: Floats, noise: float, trim: float, tie_correction: bool
) -> tuple[Floats, float]:
    """Subjects' difference scores, which rounding may have moved by `noise`, and their trimming.

    Where most are equal, trimming would remove the few subjects who changed, so only gross scores
    are pulled in. The limit ignores the signs: scores that are symmetric about 0 stay so.
    """
    (scores,) = restore_ties(scores, noise=noise)
    if not (tie_correction and trim) or _majority_value(scores) is None:
        return scores, trim
    reach = max(_gross_distance(scores, noise), winsorized(np.abs(scores), trim).max())
    return scores.clip(-reach, reach), 0.0


def borrow_spread(groups: Sequence[TrimmedGroup]) -> list[TrimmedGroup]:
    """For mostly tied groups, whose variances follow their means as a proportion's does.

    A variance below that of the other groups counts only by its group's size over theirs. For two
    groups that gives the pooled standard error, as in the score test of two proportions.
    """
    roots = [math.sqrt(group.n) * group.sd for group in groups]
    total, result = sum(group.n for group in groups), []
    for j, group in enumerate(groups):
        theirs = math.hypot(*roots[:j], *roots[j + 1 :]) / math.sqrt(total - group.n)
        own = min(group.n / (total - group.n), 1.0)
        sd = math.hypot(math.sqrt(own) * group.sd, math.sqrt(1 - own) * theirs)
        result.append(group._replace(sd=max(sd, group.sd)))
    return result


def winsorized(values: Floats, trim: float) -> Floats:
    """A sample, or each column of a table."""
    cut = (len(values) - kept_count(len(values), trim)) // 2
    table = values.reshape(len(values), -1)
    return winsorize(table, [cut] * table.shape[1]).reshape(values.shape) if cut else values


def winsorize(table: Floats, pulled_in: Sequence[int]) -> Floats:
    """Each column with its count of values pulled in from each tail, and its rows in place."""
    ordered, cuts, columns = np.sort(table, axis=0), np.array(pulled_in), np.arange(len(pulled_in))
    clipped: Floats = table.clip(ordered[cuts, columns], ordered[-1 - cuts, columns])
    return clipped


def yuen_difference(
    first: TrimmedGroup, second: TrimmedGroup, name: str
) -> tuple[float, float, float]:
    """The difference of trimmed means, its standard error and df. `name` names the pair."""
    se_1, se_2 = first.se, second.se
    se = math.hypot(se_1, se_2)
    if se == 0:
        raise InputError(
            f"the standard error is zero: {name} are both constant after Winsorizing; "
            "lower trim, or use superiority(), which suits tied data"
        )
    df = 1 / ((se_1 / se) ** 4 / (first.kept - 1) + (se_2 / se) ** 4 / (second.kept - 1))
    return first.mean - second.mean, se, df


def studentize(shift: Floats, se: Floats, data_se: float) -> Floats:
    """`shift / se` for replicates, where x / 0 is infinite and 0 / 0 is 0.

    `data_se`, the data's own standard error, tells either from a rounding error.
    """
    noise = TIE_TOLERANCE * data_se
    if se.min() > noise:
        return shift / se
    limits = np.where(np.abs(shift) > noise, np.copysign(np.inf, shift), 0.0)
    return np.divide(shift, se, out=limits, where=se > noise)


def yuen_replicates(
    first: TrimmedGroup, second: TrimmedGroup, moments_1: Floats, moments_2: Floats
) -> Floats:
    """Yuen's statistic for the centred groups, from B x 2 replicates of `trimmed_moments`."""
    se = math.hypot(first.se, second.se)
    # In units of `se` the squares cannot overflow, and np.hypot is several times slower.
    se_1 = moments_1[:, 1] / se * first.se_per_sd
    se_2 = moments_2[:, 1] / se * second.se_per_sd
    shift = (moments_1[:, 0] - first.mean) - (moments_2[:, 0] - second.mean)
    with np.errstate(over="ignore"):
        spread = np.sqrt(se_1 * se_1 + se_2 * se_2)
        if spread.max() == np.inf:
            spread = np.hypot(se_1, se_2)
        return studentize(shift / se, spread, 1.0)


@lru_cache(maxsize=32)
def normal_winsorized_variance(trim: float) -> float:
    from statistics import NormalDist

    if trim == 0:
        return 1.0
    normal = NormalDist()
    cut = -normal.inv_cdf(trim)
    return max(1 - 2 * trim - 2 * cut * normal.pdf(cut) + 2 * trim * cut**2, 0.0)


def explanatory_effect_size(
    samples: Sequence[Floats], means: Sequence[float], trim: float
) -> float:
    """Wilcox and Tian's xi, from the samples and their trimmed means. Groups weigh equally."""
    sizes = [len(sample) for sample in samples]
    pooled = np.concatenate(samples)
    order = pooled.argsort()
    pooled = pooled[order]
    weights = np.array([1 / (len(sizes) * size) for size in sizes]).repeat(sizes)[order]
    low = weights.cumsum().searchsorted(trim + _GUARD, side="right")
    high = len(pooled) - 1 - weights[::-1].cumsum().searchsorted(trim + _GUARD, side="right")
    width = float(pooled[high] - pooled[low])
    if width <= 0:
        return float(max(means) > min(means))
    origin = float(pooled[low])
    pooled[:low], pooled[high:] = origin, pooled[high]
    pooled = (pooled - origin) / width
    pooled -= weights.dot(pooled)
    total = float(weights.dot(pooled * pooled) / (1 - weights.dot(weights)))
    offsets = [(mean - means[0]) / width for mean in means]
    centre = sum(offsets) / len(offsets)
    between = math.hypot(*(offset - centre for offset in offsets)) / math.sqrt(len(means) - 1)
    return min(1.0, between * math.sqrt(normal_winsorized_variance(trim) / total))
