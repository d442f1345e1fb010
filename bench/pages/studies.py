"""What a user is told of the validation of `advise`, and of the published studies."""

from .markup import rate, read, table

CLASSICAL = "classical_ols"
PAPERS = {
    "Ma (2016)": "ma2016",
    "Lakshmi and Sajesh (2023)": "lakshmi2023",
    "Kim and Li (2023)": "kim2023",
}
VERDICTS = {
    "agrees": "agree",
    "within Monte Carlo error": "near",
    "differs": "differ",
    "no target": "no target",
}


def _advice() -> str:
    cells = read("advice")
    cells["power_error"] = (cells.mean_power - cells.true_power).abs()
    means = cells.groupby("method", sort=False).mean(numeric_only=True)
    columns = {
        "true_level": "true level",
        "mean_level": "estimated level",
        "mean_abs_error": "its error on one data set",
        "power_error": "error of the mean power",
    }
    lines = ([f"`{method}`", *map(rate, row)] for method, row in means[[*columns]].iterrows())
    classical = cells[cells.method == CLASSICAL]
    rest, unequal = classical.groupby(classical.design.str.startswith("sd ")).flagged.mean()
    return (
        f"{table(['method', *columns.values()], lines)}\n\n"
        f"Classical least squares was flagged in {unequal:.0%} of the "
        f"data sets with unequal variances, and {rest:.0%} of the rest."
    )


def _reproductions() -> str:
    counts = {paper: read(name).verdict.value_counts() for paper, name in PAPERS.items()}
    lines = (
        [paper, *(f"{own.get(verdict, 0):,}" for verdict in VERDICTS)]
        for paper, own in counts.items()
    )
    return table(["printed figures of", *VERDICTS.values()], lines)


BLOCKS = {"advice": _advice, "reproductions": _reproductions}
