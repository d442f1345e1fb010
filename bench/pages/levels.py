"""What a user is told of the level studies."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from .markup import dot_rows, rate, read, span, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALPHA, LOWEST, HIGHEST = 0.05, 0.025, 0.075
INDEPENDENT = ["fit", "comparisons", "large"]
CLUSTERED = ["clustered_fit", "clustered_comparisons"]
# The options with which a test of samples is the published or the classical one.
NOT_DEFAULT = "_correction=False|johansen|trim=0|pearson|spearman|kendall"
SAMPLE_OPTIONS = {
    "`yuen`, ratings or a floor": ("yuen", "tie_correction=False"),
    "`yuen`, small skewed groups": ("yuen", "skew_correction=False"),
    "`compare_quantiles`, ratings or a floor": ("compare_quantiles", "tie_correction=False"),
    "`compare_quantiles(q=0.9)`": ("compare_quantiles(q=0.9)", "tail_correction=False"),
    "`trimmed_anova`, many levels": ("trimmed_anova", 'method="johansen"'),
    "Winsorized correlation": ('correlation(method="winsorized")', "spread_correction=False"),
    "percentage bend correlation": (
        'correlation(method="percentage_bend")',
        "spread_correction=False",
    ),
}
# Patterns of the layout and of the errors.
SERIES = {
    "independent": ("even", "independent"),
    "AR(1), -0.4 to 0.8": ("even", r"AR -?0\.\d"),
    "moving averages, ARMA(1, 1)": ("even", "(AR)?MA .*|mean of 3"),
    "a slow drift: AR(1) at 0.95 or under noise, AR(2)": ("even", r"AR (0\.95|.*noise|.*,.*)"),
    "gaps, uneven times": ("(scattered|one long|12 seasons,) gaps?|uneven times|sparse.*", ".*"),
    "4 or 12 seasons": (r"\d+ seasons", ".*"),
    "12 seasons without an order": ("12 unordered seasons", ".*"),
    "skewed, rounded, or up to 80% zeros": ("lognormal|rounded|(half|80%) zeros", ".*"),
    "long: independent, AR(1) or a moving average": ("long", "independent|AR.*|MA.*"),
    "long: 15 or 30 years of days, with year effects": ("(15|30) years of days", ".*"),
    "long: 15 years whose effects hold 15% to 80% of the variance": ("strong years", ".*"),
    "long: 10 years, with year effects": ("10 years of days", ".*"),
    "long: 3 or 5 years, with year effects": ("[35] years of days", ".*"),
    "long: other slow effects, also with seasons, gaps or zeros": ("days, .*|hours|months", ".*"),
    "long: fractional noise, d = 0.2": ("long", "long memory"),
}
ASSAYS = {
    "even, with normal or heavy-tailed errors": ["even", "t errors"],
    "skewed, with errors in proportion": ["skewed, proportional"],
    "rounded to 1/6 of an error's SD": ["skewed, rounded"],
    "rounded to 2/3 of it": ["skewed, coarsely rounded"],
}


def _rates(studies: list[str], measure: str = "level") -> pd.DataFrame:
    rows = read("regression_levels")
    return rows[rows.study.isin(studies) & rows.measure.str.fullmatch(measure)]


def _regression_defaults() -> dict[str, pd.Series]:
    calls = _rates(INDEPENDENT).groupby("column", sort=False).rate
    named = _rates(["estimators", "rank"])
    return dict(list(calls)) | {
        "all these, with clusters or weights": _rates(CLUSTERED).rate,
        "infer, with a named estimator": named.rate[~named.condition.str.contains("asymptotic")],
        "ancova": _rates(["ancova"]).rate,
        "linearity_test": _rates(["linearity", "linearity_clusters"]).rate,
        "fit_quantiles: infer": _rates(["quantiles_infer"], "level_.*").rate,
        "fit_quantiles: equal_slopes_test": _rates(["quantiles_equal_slopes_test"]).rate,
    }


def _sample_defaults() -> dict[str, pd.Series]:
    rows = read("sample_levels")
    rows = rows[~rows.call.str.contains(NOT_DEFAULT)]
    return dict(list(rows.groupby(rows.call.str.partition("(")[0], sort=False)["level"]))


def _verdict(levels: Mapping[str, pd.Series]) -> str:
    rates = pd.concat(levels.values())
    return (
        f"Of {len(rates)} levels, {rates.between(LOWEST, HIGHEST).sum()} lie from {rate(LOWEST)} "
        f"to {rate(HIGHEST)}, {(rates < LOWEST).sum()} below and {(rates > HIGHEST).sum()} above. "
        f"The highest is {rate(rates.max())}."
    )


def _figure(levels: Mapping[str, pd.Series]) -> "Figure":
    ax = dot_rows(levels, "share of true hypotheses rejected at .05; a dot for each design")
    ax.axvspan(LOWEST, HIGHEST, color="0.93", zorder=0)
    ax.axvline(ALPHA, color="0.3", linewidth=1)
    return ax.figure


def _power() -> str:
    keys = ["study", "condition", "column"]
    rates = _rates(INDEPENDENT + CLUSTERED, ".*power.*|rival_level")
    cells = rates.pivot(index=keys, columns="measure", values="rate").reset_index()
    liberal, clustered = cells.rival_level > HIGHEST, cells.study.isin(CLUSTERED)
    shares = cells.power / cells.rival_power
    kinds = {
        "independent rows": shares[~clustered & ~liberal],
        "clusters or weights": shares[clustered & ~liberal],
        f"where HC3 rejects over {rate(HIGHEST)}": shares[liberal],
        "the same, with HC3 held to .05": (cells.power / cells.rival_power_at_level)[liberal],
    }
    rows = (
        [f"`{call}`", *(span(kind[cells.column == call], 2) for kind in kinds.values())]
        for call in sorted(_rates(INDEPENDENT).column.unique())
    )
    return table(["call", *kinds], rows)


def _published() -> str:
    named = _rates(["estimators"]).groupby("condition").rate
    dependent = _rates(["dependent"], "(lines|slopes)_level")
    rows = [
        (
            "`infer` of MM",
            'method="asymptotic"',
            named.get_group("`mm, asymptotic`"),
            named.get_group("`mm`"),
        ),
        (
            "least squares, dependent groups",
            'method="bootstrap"',
            _rates(["dependent_bootstrap"], "(lines|slopes)_level").rate,
            dependent.rate[dependent.column == "ols"],
        ),
        (
            "`compare_lines` by medians, ratings",
            "tie_correction=False",
            _rates(["tied"], "uncorrected_level").rate,
            _rates(["tied"], "lines_level").rate,
        ),
        (
            "`ancova`, covariates that differ",
            "local_line=False",
            _rates(["ancova"], "published_level").rate,
            _rates(["ancova"]).rate,
        ),
    ]
    cells = read("sample_levels").set_index(["call", "setting", "shape"]).sort_index().level
    for test, (call, option) in SAMPLE_OPTIONS.items():
        published = cells[
            re.sub(r"\)$", f", {option})", call) if "(" in call else f"{call}({option})"
        ]
        rows.append((test, option, published, cells[call][published.index]))
    lines = ([test, f"`{how}`", rate(old.max()), rate(new.max())] for test, how, old, new in rows)
    return table(["test", "the published form", "its highest level", "the default's"], lines)


def _trends() -> str:
    cells, lines = read("trend_levels").query("n >= 30"), []
    for name, (layout, errors) in SERIES.items():
        own = cells[cells.layout.str.fullmatch(layout) & cells.errors.str.fullmatch(errors)]
        power = span(own["power ar1"] / own["power none"], 2)
        lines.append([name, span(own["level ar1"]), span(own["level none"]), power])
    return table(["series", "default", '`serial="none"`', "share of power"], lines)


def _passing_bablok() -> str:
    cells = read("passing_bablok_levels").set_index(["method", "design"]).sort_index()
    methods = {"default": "default", "published": "asymptotic"}
    columns = [(method, row) for method in methods for row in ("intercept", "slope")]
    lines = (
        [name, *(span(cells.loc[methods[m]].loc[designs, f"level {row}"]) for m, row in columns)]
        for name, designs in ASSAYS.items()
    )
    return table(["values", *map(", ".join, columns)], lines)


def _bands() -> str:
    def covered(cells: pd.DataFrame) -> list[str]:
        return [span(cells.coverage[cells.truth == truth], 2) for truth in ("line", "wave", "bend")]

    figures = read("band_coverage").groupby("figure", sort=False)
    lines = ([f"`{figure}`", *covered(cells)] for figure, cells in figures)
    return table(["figure", "a true line", "a true wave", "a true bend"], lines)


BLOCKS = {
    "bands": _bands,
    "regression_levels": lambda: _verdict(_regression_defaults()),
    "regression_power": _power,
    "sample_levels": lambda: _verdict(_sample_defaults()),
    "published_levels": _published,
    "trend_levels": _trends,
    "passing_bablok_levels": _passing_bablok,
}
FIGURES = {
    "regression_levels.png": lambda: _figure(_regression_defaults()),
    "sample_levels.png": lambda: _figure(_sample_defaults()),
}
