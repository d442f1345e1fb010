"""`correlation`: the association between two variables."""

from typing import Any

import numpy as np

from robreg_core._inference import CORRELATION
from robreg_core._input import (
    Floats,
    Mask,
    Null,
    ResamplingOptions,
    Rng,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_resampling,
    read_two_variables,
)
from robreg_core.results import Inference, Scatter
from robreg_core.results._draw_points import name_remotest
from robreg_core.samples._correlation_tests import TITLES, Settings, pair_test, with_ties_restored


def correlation(
    a: Any,
    b: Any = None,
    *,
    data: Any = None,
    null: Null = 0.0,
    method: str | None = None,
    bootstrap: bool = False,
    spread_correction: bool = True,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
    n_resamples: int = 1999,
    rng: Rng = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Inference:
    """Measure and test the association between two variables.

    Parameters
    ----------
    a, b
        Two variables, or a formula `"y ~ x"` and a table, which may be given as `data=`.
    null : float
        The correlation under the null hypothesis. Any but 0 is tested on Fisher's scale.
    method : str, optional
        `"skipped"` is Pearson's r of the rows that the projection rule of `outliers` keeps. It
        alone resists points that are unusual only as a pair. It is the default, unless a fifth of
        a variable's values are equal: then that is `"rank"`, Spearman's r with a sandwich
        variance. Both need 10 rows. The others are `"pearson"`, `"spearman"`, `"kendall"`,
        `"winsorized"` and `"percentage_bend"`.
    bootstrap : bool
        Whether the p-value and the interval come from the percentile bootstrap. For `"skipped"`
        that is the published test, which is timid and slow. Without it only `"skipped"`, `"rank"`
        and `"pearson"` have intervals.
    spread_correction : bool
        The closed-form p-values test independence, so they also react to a spread that changes with
        the other variable. For `"winsorized"` and `"percentage_bend"`, use a sandwich variance
        where that is plainly the larger. False is the published test.
    confidence_level, alternative, nan_policy, n_resamples, rng, workers, progress
        As in `yuen`.

    Returns
    -------
    Inference
        One row. For `"skipped"`, `skipped_rows` has the input rows left out as outliers.
    """
    options = check_resampling(n_resamples, rng, workers, progress)
    settings = check_settings(
        method, bootstrap, spread_correction, confidence_level, alternative, options
    )
    pairs = read_two_variables(a, b, data, nan_policy, settings.fewest_rows)
    pairs, label = with_ties_restored(pairs, method), " and ".join(pairs.names)
    test = pair_test(pairs, settings, float(check_null(null, [label], *CORRELATION)))
    x, y = pairs.values.T
    scatter = Scatter(TITLES[test.method], pairs.names, x, y, test.skipped)
    skipped_rows, notes = None, test.notes
    if test.skipped is not None:
        skipped_rows = pairs.rows[test.skipped]
        notes = [f"Outliers skipped: {len(skipped_rows)}.", *notes]
        remoteness = _remoteness(pairs.values, ~test.skipped)
        named = name_remotest(remoteness, test.skipped, pairs.rows, pairs.index)
        scatter = scatter._replace(named=named)
    return Inference(
        title(test.method, settings),
        [label],
        estimand="correlation",
        confidence_level=confidence_level,
        alternative=alternative,
        n=len(x),
        dropped=pairs.dropped,
        replicates=test.replicates,
        resampling=test.resampling,
        skipped_rows=skipped_rows,
        notes=notes,
        figures={"scatter": scatter},
        **test.columns,
    )


def _remoteness(values: Floats, kept: Mask) -> Floats:
    """How far each row stands from the kept ones in a scatter plot."""
    offsets = np.abs(values - values[kept].mean(axis=0))
    return np.asarray(offsets @ (1 / offsets.max(axis=0)))


def check_settings(
    method: str | None,
    bootstrap: bool,
    spread_correction: bool,
    confidence_level: float,
    alternative: str,
    options: ResamplingOptions,
) -> Settings:
    return Settings(
        None if method is None else check_choice("method", method, TITLES),
        check_flag("bootstrap", bootstrap),
        check_flag("spread_correction", spread_correction),
        alpha_of(confidence_level),
        check_alternative(alternative),
        options,
    )


def title(method: str, settings: Settings) -> str:
    if settings.bootstrap:
        return f"{TITLES[method]}, percentile bootstrap"
    return TITLES[method] + ", bootstrap standard error" * (method == "skipped")
