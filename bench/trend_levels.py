"""Measure the level and power of `trend`, and the level of Passing-Bablok's intervals.

    python bench/trend_levels.py [trend] [passing_bablok]

Each study replaces its file in results/. Then write_pages.py brings docs/levels.md up to date.
"""

import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import signal

import robreg_core as rr

RESULTS = Path(__file__).parent / "results"
ALPHA = 0.05
SERIES, ASSAYS, RESAMPLES = 10_000, 2000, 999
LONG, LONG_SERIES = 400, 2000
BURN_IN = 100
YEAR = 365

Random = np.random.Generator
Law = Callable[[Random, int], np.ndarray]


def count(n: int) -> int:
    return SERIES if n < LONG else LONG_SERIES


def arma(ar: float | tuple[float, ...] = (), ma: float | tuple[float, ...] = ()) -> Law:
    def draw(rng: Random, n: int) -> np.ndarray:
        noise = rng.normal(size=(count(n), n + BURN_IN))
        values = signal.lfilter(np.r_[1, ma], np.r_[1, -np.array(ar)], noise)[:, BURN_IN:].T
        return values / values.std()

    return draw


def mixed(first: Law, second: Law, share: float) -> Law:
    return lambda rng, n: np.sqrt(share) * first(rng, n) + np.sqrt(1 - share) * second(rng, n)


def effects(period: int) -> Law:
    return lambda rng, n: rng.normal(size=(-(-n // period), count(n)))[np.arange(n) // period]


def wander(rng: Random, n: int) -> np.ndarray:
    """Straight lines between a level for each year."""
    year, part = np.divmod(np.arange(n) / YEAR, 1)
    levels, year = rng.normal(size=(n // YEAR + 2, count(n))), year.astype(int)
    return levels[year] + part[:, None] * np.diff(levels, axis=0)[year]


def long_memory(rng: Random, n: int) -> np.ndarray:
    """Fractional noise with d = 0.2."""
    weights = np.cumprod(np.r_[1, 1 - 0.8 / np.arange(1, 2 * n)])
    values = signal.fftconvolve(
        rng.normal(size=(3 * n - 1, count(n))), weights[:, None], "valid", 0
    )
    return values / values.std()


INDEPENDENT = arma()
# The default's number of lags was chosen on such errors, evenly spaced and normal.
TUNED_ON = {
    "independent": INDEPENDENT,
    **{f"AR {rho}": arma(rho) for rho in (-0.4, 0.3, 0.6, 0.8)},
    **{f"MA {theta}": arma(ma=theta) for theta in (-0.4, 0.5, 0.9)},
    "mean of 3": arma(ma=(1, 1)),
    "AR 0.7 and noise": mixed(arma(0.7), INDEPENDENT, 2 / 3),
}
OTHERS = {
    "MA 0.7": arma(ma=0.7),
    "MA 0.6, 0.3": arma(ma=(0.6, 0.3)),
    "ARMA 0.4, 0.3": arma(0.4, 0.3),
    "AR 0.4, 0.2": arma((0.4, 0.2)),
    "AR 0.7, -0.3": arma((0.7, -0.3)),
    "AR 0.95": arma(0.95),
}


# Each of these turns a law of errors, and a rise over the whole series, into a call's arguments.
def even(law: Law, rng: Random, n: int, rise: float) -> dict[str, Any]:
    return {"y": law(rng, n) + np.linspace(0, rise, n)[:, None]}


def shaped(shape: Callable[[np.ndarray], np.ndarray], *args: Any) -> dict[str, Any]:
    return {"y": shape(even(*args)["y"])}


def scattered_gaps(law: Law, rng: Random, n: int, rise: float) -> dict[str, Any]:
    y = even(law, rng, n * 4 // 3, rise)["y"]
    return {"y": np.where(rng.random(y.shape) < 0.25, np.nan, y)}


def kept(
    times: Callable[[Random, int], np.ndarray], law: Law, rng: Random, n: int, rise: float
) -> dict[str, Any]:
    time = times(rng, n)
    return {"y": even(law, rng, time[-1] + 1, rise)["y"][time], "time": time}


def seasonal(period: int, named: bool, layout: Callable[..., Any], *args: Any) -> dict[str, Any]:
    y = layout(*args)["y"]
    year, season = np.divmod(np.arange(len(y)), period)
    labels = np.char.add("site ", season.astype(str)) if named else season
    return {"y": y + 3 * np.sin(season)[:, None], "time": year, "season": labels}


def daily_by_month(*args: Any) -> dict[str, Any]:
    y = even(*args)["y"]
    dates = pd.date_range("2000", periods=len(y))
    return {"y": y + 3 * np.sin(dates.month.to_numpy())[:, None], "time": dates, "season": "month"}


LAYOUTS = {
    "lognormal": partial(shaped, np.exp),
    "rounded": partial(shaped, np.round),
    "half zeros": partial(shaped, lambda y: np.maximum(y - np.median(y), 0)),
    "80% zeros": partial(shaped, lambda y: np.maximum(y - np.quantile(y, 0.8), 0)),
    "scattered gaps": scattered_gaps,
    "one long gap": partial(kept, lambda _, n: np.r_[: n // 2, n : n * 3 // 2]),
    "uneven times": partial(kept, lambda rng, n: rng.geometric(0.5, n).cumsum()),
    "sparse, then dense": partial(kept, lambda _, n: np.repeat([4, 1], n // 2).cumsum()),
    "4 seasons": partial(seasonal, 4, False, even),
    "12 seasons": partial(seasonal, 12, False, even),
    "12 seasons, gaps": partial(seasonal, 12, False, scattered_gaps),
    "12 unordered seasons": partial(seasonal, 12, True, even),
}


def trend_cells() -> Iterator[tuple[str, str, int, Callable[..., Any], Law]]:
    for errors, law in (TUNED_ON | OTHERS).items():
        for n in (15, 30, 50, 100, 240):
            yield "even", errors, n, even, law
    for name, layout in LAYOUTS.items():
        for n in (60 if name.startswith("12") else 36, 120):
            for errors in ("independent", "AR 0.6", "MA 0.9", *["AR 0.8"] * (n > 100)):
                yield name, errors, n, layout, TUNED_ON[errors]
    for name in ("12 seasons", "12 unordered seasons"):
        yield name, "year effects", 240, LAYOUTS[name], mixed(effects(12), INDEPENDENT, 0.2)
    yield from long_cells()


def long_cells() -> Iterator[tuple[str, str, int, Callable[..., Any], Law]]:
    """The weights of slow components were chosen on the normal limit of 5 to 40 years' effects."""
    laws = TUNED_ON | OTHERS
    for errors in ("independent", "AR 0.6", "AR 0.95", "MA 0.9"):
        for n in (500, 15 * YEAR):
            yield "long", errors, n, even, laws[errors]
    for years in (3, 5, 10, 15, 30):
        for share in (0.003, 0.01, 0.04):
            law = mixed(effects(YEAR), INDEPENDENT, share)
            yield f"{years} years of days", f"years {share}", years * YEAR, even, law
    weather = mixed(effects(YEAR), laws["AR 0.6"], 0.04)
    layouts = {name: LAYOUTS[name] for name in ("80% zeros", "scattered gaps")}
    for name, layout in {"even": even, "months": daily_by_month, **layouts}.items():
        yield f"days, {name}", "years 0.04, AR 0.6", 12 * YEAR, layout, weather
    yield "days, even", "wander 0.04", 12 * YEAR, even, mixed(wander, INDEPENDENT, 0.04)
    hours = mixed(effects(24 * 7), laws["AR 0.8"], 0.1)
    yield "hours", "weeks 0.1, AR 0.8", 24 * 180, even, hours
    yield "months", "years 0.2", 600, LAYOUTS["12 seasons"], mixed(effects(12), INDEPENDENT, 0.2)
    for n in (500, 2000):
        yield "long", "long memory", n, even, long_memory
    for share in (0.15, 0.5, 0.8):
        law = mixed(effects(YEAR), INDEPENDENT, share)
        yield "strong years", f"years {share}", 15 * YEAR, even, law


def trend_study() -> Iterator[dict[str, Any]]:
    """Power is against a slope of 2.8 standard errors of least squares."""
    for name, errors, n, layout, law in trend_cells():
        rng = np.random.default_rng(zlib.crc32(f"{name}{errors}{n}".encode()))
        row = {"layout": name, "errors": errors, "n": n}
        rises = {"level": 0.0} | ({"power": 2.8 * np.sqrt(12 / n)} if law is INDEPENDENT else {})
        for measure, rise in rises.items():
            arguments = layout(law, rng, n, rise)
            for serial in ("ar1", "none"):
                pvalues = rr.trend(**arguments, serial=serial).pvalue
                row[f"{measure} {serial}"] = np.mean(pvalues[~np.isnan(pvalues)] <= ALPHA)
        yield row


def assay(kind: str, rng: Random, n: int) -> np.ndarray:
    """Two methods that agree, and have the same law of errors."""
    truth = rng.uniform(1, 5, n) if kind in ("even", "t errors") else rng.lognormal(0.5, 0.6, n)
    errors = rng.standard_t(3, (2, n)) if kind == "t errors" else rng.normal(size=(2, n))
    values = truth + errors * (0.08 * truth if "proportional" in kind else 0.15)
    step = {"skewed, coarsely rounded": 0.1, "skewed, rounded": 0.025}.get(kind)
    return (values / step).round() * step if step else values


def passing_bablok_study() -> Iterator[dict[str, Any]]:
    skewed = (f"skewed, {kind}" for kind in ("proportional", "rounded", "coarsely rounded"))
    for kind in ("even", "t errors", *skewed):
        for n in (20, 40, 110):
            rng = np.random.default_rng(zlib.crc32(f"{kind}{n}".encode()))
            fits = [rr.fit(*assay(kind, rng, n), estimator="passing_bablok") for _ in range(ASSAYS)]
            for method in (None, "asymptotic"):
                options = {"method": method, "null": (0, 1), "n_resamples": RESAMPLES, "rng": rng}
                rates = np.mean([fit.infer(**options).pvalue <= ALPHA for fit in fits], axis=0)
                row = {"design": kind, "n": n, "method": method or "default"}
                yield row | {"level intercept": rates[0], "level slope": rates[1]}


STUDIES = {"trend": trend_study, "passing_bablok": passing_bablok_study}

if __name__ == "__main__":
    warnings.simplefilter("ignore", rr.RobregWarning)
    for study in sys.argv[1:] or STUDIES:
        table = pd.DataFrame(STUDIES[study]()).round(4)
        table.to_csv(RESULTS / f"{study}_levels.csv", index=False)
        print(table.to_string())
