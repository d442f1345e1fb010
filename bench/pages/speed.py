"""What a user is told of results/speed.csv."""

from typing import TYPE_CHECKING

import pandas as pd

from .markup import dot_rows, quantity, read, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The README gives the first few. Each job is a section and a case of the benchmark.
JOBS = {
    "Fit and test the everyday model, 300 rows": ("everyday", "infer, n = 300"),
    "The same, 3,000 rows": ("everyday", "infer, n = 3,000"),
    "The same, 30,000 rows": ("everyday", "infer, n = 30,000"),
    "One MM fit, 100,000 rows and 10 predictors": ("large", "mm, n = 100,000, p = 10"),
    "One resample of a Theil-Sen line, 200 rows": ("bootstrap", "theil_sen, n = 200"),
    "Trends in 20,000 series of 40 values": ("trends", "trend, 20,000 series of 40"),
    "One resample of an MM line, refitted in full, 200 rows": ("bootstrap", "mm, n = 200"),
    "One Theil-Sen line, a million rows": ("large", "theil_sen, n = 1,000,000, p = 1"),
    "One LTS fit, 100,000 rows and 10 predictors": ("large", "lts, n = 100,000, p = 10"),
    "99 regression quantiles, 50,000 rows": ("quantiles", "99 quantiles, 50,000 x 20"),
    "Compare five quantiles of two groups of 40": ("samples", "compare_quantiles"),
    "The MCD of 100,000 rows and 10 columns": ("scatter", "mcd, 100,000 x 10"),
    "Passing-Bablok with a bootstrap, 110 rows": (
        "trends",
        "passing_bablok, 999 resamples of 110 rows",
    ),
}
HEADLINES = 6
CALLS = {
    '`fit(estimator="rank").infer()`': "infer, rank",
    '`fit(estimator="quantile").infer()`': "infer, quantile",
    "`compare_slopes`, three predictors": "compare_slopes, three predictors",
    "`compare_lines`, one predictor": "compare_lines, one predictor",
    "`linearity_test`": "linearity_test",
    "`smooth`, one predictor": "smooth, one predictor",
    "`correlation`": "correlation",
}
MODELS = {
    "a factor of 50 levels, 500 rows": "infer, n = 500, 50 levels, 4 numbers",
    "the same, 5,000 rows": "infer, pandas, n = 5,000, 50 levels, 4 numbers",
    "50 numeric predictors, 500 rows": "infer, n = 500, 5 levels, 50 numbers",
    "50,000 rows in 10,000 clusters": "infer, 10,000 clusters, n = 50,000, 5 levels, 4 numbers",
    "the same in 12 clusters": "infer, 12 clusters, n = 50,000, 5 levels, 4 numbers",
}
SIZES = ("300", "3,000", "30,000")
# Other sections stand in the figure under their own names.
KINDS = {
    "everyday": "the everyday model, and lowess",
    "bootstrap": "bootstraps of a regression",
    "scenarios": "bootstraps of a regression",
    "large": "one large fit",
    "samples": "two samples",
    "toolbox": "effect sizes, contrasts, correlations",
    "weights": "weighted fits",
    "quantiles": "quantile regression",
    "scatter": "MCD and Qn",
    "trends": "trends and Passing-Bablok",
}
OWN_YARDSTICKS = ("one thread", "one core")


def _by_case() -> pd.DataFrame:
    return read("speed").set_index(["section", "case"]).sort_index()


def _against_peers() -> pd.DataFrame:
    """The rows in which another package does the same job."""
    rows = read("speed").dropna(subset="ratio")
    return rows[~rows.at_most & ~rows.against.isin(OWN_YARDSTICKS)]


def _jobs(count: int) -> str:
    rows, lines = _by_case(), []
    for job, key in list(JOBS.items())[:count]:
        row = rows.loc[key]
        peer = f"`{row.against}`, {quantity(row.theirs, 's')}"
        ratio = quantity(row.ratio) + " (slower)" * bool(row.ratio < 1)
        lines.append([job, quantity(row.ours, "s"), peer, ratio])
    return table(["job", "our time", "fastest peer", "times faster"], lines)


def _calls() -> str:
    times = _by_case().ours["everyday"]
    lines = (
        [call, *(quantity(times[f"{case}, n = {n}"], "s") for n in SIZES)]
        for call, case in CALLS.items()
    )
    return table(["call", *(f"{n} rows" for n in SIZES)], lines)


def _models() -> str:
    rows = _by_case().loc["survey"].loc[list(MODELS.values())]
    lines = (
        [model, quantity(row.ours, "s"), quantity(row.theirs, "s")]
        for model, row in zip(MODELS, rows.itertuples(), strict=True)
    )
    return table(["model", "our time", "`summary(lmrob)`"], lines)


def _verdict() -> str:
    rows = _against_peers()
    slower = rows[rows.ratio < 1]
    text = (
        f"Of the {len(rows)} jobs in the figure, we are at least twice as fast at "
        f"{(rows.ratio >= 2).sum()}, and slower at {len(slower) or 'none'}"
    )
    items = (
        f"\n- {row.case}: {quantity(row.ours, 's')}, against {quantity(row.theirs, 's')} "
        f"for `{row.against}`."
        for row in slower.itertuples()
    )
    return f"{text}:\n{''.join(items)}" if len(slower) else f"{text}."


def _threads() -> str:
    rows = read("speed").dropna(subset="target")
    bootstrap, fit = (
        " to ".join(dict.fromkeys(f"{end:.1f}" for end in (gains.min(), gains.max())))
        for gains in (rows.ratio[rows.section == name] for name in ("threads", "fit_threads"))
    )
    return (
        f"A second core makes a long bootstrap {bootstrap} times as fast, and one large fit {fit}."
    )


def _figure() -> "Figure":
    rows = _against_peers()
    kinds = rows.groupby(rows.section.replace(KINDS), sort=False).ratio
    ax = dot_rows(dict(list(kinds)), "times faster than the fastest peer; a dot for each job")
    ax.axvline(1, color="0.3", linewidth=1)
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:,g}")
    return ax.figure


BLOCKS = {
    "speed_headlines": lambda: _jobs(HEADLINES),
    "speed_jobs": lambda: _jobs(len(JOBS)),
    "speed_calls": _calls,
    "speed_models": _models,
    "speed_verdict": _verdict,
    "speed_threads": _threads,
}
FIGURES = {"speed.png": _figure}
