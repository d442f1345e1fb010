"""The percentile bootstrap, expanded by Student's t (Hesterberg 2015).

Percentiles are too narrow in a small sample, just as normal limits are. So the place of a value
among the replicates is read as a normal score, and that score is referred to Student's t. Beyond
the last replicate the score goes on in standard errors. Interval and p-value come from one rising
map, and so they agree.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from robreg_core._inference.rules import Law, Numbers, ResultColumns, tail_area
from robreg_core._input import Floats

_LEAST_TAIL = 1e-300
_LEAST_SE = 1e-300


@lru_cache(maxsize=8)
def _normal_scores(count: int) -> Floats:
    from scipy import special

    return special.ndtri(np.arange(1, count + 1) / (count + 1))


def _extended(value: float, known: Floats, images: Floats, slope: float) -> float:
    """The map from `known` to `images`, both ascending, continued at both ends with `slope`."""
    inside = min(max(value, float(known[0])), float(known[-1]))
    return float(np.interp(value, known, images)) + (value - inside) * slope


def _statistic(ordered: Floats, se: float) -> float:
    """How far 0 lies below the replicates. Where several equal it, the score nearest to 0."""
    scores = _normal_scores(ordered.size)
    tied = scores[ordered.searchsorted(0.0) : ordered.searchsorted(0.0, "right")]
    if tied.size:
        return -min(max(0.0, float(tied[0])), float(tied[-1]))
    return -_extended(0.0, ordered, scores, 1 / se if se > _LEAST_SE else 0.0)


def expanded_rule(
    estimate: Floats,
    replicates: Floats,
    df: Numbers,
    alternative: str,
    normal_rule: Callable[[Floats], ResultColumns],
    null: Numbers = 0.0,
) -> ResultColumns:
    """Tests against `null` for B x m replicates. Failed resamples are NaN.

    `normal_rule` tests standard normal statistics, and so sets the level and any adjustment.
    """
    from scipy import special

    ordered = np.sort(replicates[~np.isnan(replicates[:, 0])].T)
    scores = _normal_scores(ordered.shape[1])
    # In units of the range the squares cannot overflow.
    width = np.maximum(ordered[:, -1:] - ordered[:, :1], _LEAST_SE)
    se = ((ordered - ordered[:, :1]) / width).std(axis=1, ddof=1) * width[:, 0]
    statistic = np.array(list(map(_statistic, ordered - np.reshape(null, (-1, 1)), se.tolist())))
    tail = np.maximum(special.stdtr(df, -np.abs(statistic)), _LEAST_TAIL)
    normal = np.copysign(special.ndtri(tail), statistic)
    columns = normal_rule(normal)

    def limit(normal_limit: Numbers) -> Floats:
        margin: Floats = normal_limit - normal
        if np.isinf(margin).all():
            return margin
        score = np.copysign(special.stdtrit(df, special.ndtr(-np.abs(margin))), margin)
        rows = zip(score.tolist(), ordered, se.tolist(), strict=True)
        return np.array([_extended(z, scores, values, slope) for z, values, slope in rows])

    return {
        **columns,
        "estimate": estimate,
        "se": se,
        "statistic": statistic,
        "df": df,
        "ci_low": limit(columns["ci_low"]),
        "ci_high": limit(columns["ci_high"]),
        "pvalue": tail_area(statistic, df, alternative),
        "null": null,
        "law": Law("expanded"),
    }
