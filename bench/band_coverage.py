"""Measure how often the 95% bands of the figures hold the truth, at one point at a time.

    python bench/band_coverage.py [--runs N]

It writes results/band_coverage.csv. Then write_pages.py brings docs/levels.md up to date.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pages.markup import RESULTS

import robreg_core as rr

POINTS = np.linspace(-1.4, 1.4, 8)
TRUTHS = {
    "line": lambda x: x,
    "wave": lambda x: np.sin(1.5 * x),
    "bend": lambda x: np.logaddexp(0, 4 * x) / 2,
}
# Both are symmetric, so that every estimator aims at the same curve.
ERRORS = {
    "normal": lambda rng, x: rng.normal(size=x.size),
    "heavy tails, rising spread": lambda rng, x: rng.standard_t(3, x.size) * np.exp(0.4 * x),
}
Call = Callable[[np.ndarray, np.ndarray], Any]


def in_two_groups(compare: Callable[..., Any]) -> Call:
    return lambda x, y: compare(x, y, group=np.arange(len(y)) % 2)


LINES: dict[str, Call] = {
    "fit": rr.fit,
    "compare_slopes": in_two_groups(rr.compare_slopes),
    "compare_lines": in_two_groups(rr.compare_lines),
}
SMOOTHS: dict[str, Call] = {
    "ancova": in_two_groups(rr.ancova),
    "running_interval": rr.smooth,
    "lowess": lambda x, y: rr.smooth(x, y, method="lowess"),
    "quantile_spline": lambda x, y: rr.smooth(x, y, method="quantile_spline"),
}


def drawn(result: Any) -> np.ndarray:
    """The first band's limits at the points, read off the figure."""
    kind = next((k for k in getattr(result, "plot_kinds", ()) if k in ("lines", "smooths")), None)
    ax = result.plot(Figure().add_subplot(), **({"kind": kind} if kind else {}))
    band = next(c for c in ax.collections if "Poly" in type(c).__name__)
    outline = pd.DataFrame(np.vstack([path.vertices for path in band.get_paths()]))
    limits = outline.groupby(0)[1].agg(["min", "max"])
    edges = [(limits.index, limits[end]) for end in limits]
    return np.array([np.interp(POINTS, *edge, left=np.nan, right=np.nan) for edge in edges])


def cells() -> Iterator[tuple[str, int, str, str]]:
    for figure in LINES:
        yield figure, 60, "line", "normal"
        yield figure, 120, "line", "heavy tails, rising spread"
    for figure in SMOOTHS:
        yield figure, 60, "line", "normal"
        yield figure, 300, "wave", "heavy tails, rising spread"
    for figure in ("running_interval", "lowess"):
        yield figure, 3000, "wave", "normal"
        yield figure, 800, "bend", "normal"


def coverage(figure: str, n: int, truth: str, errors: str, runs: int) -> float:
    """The mean over the points at which a band is drawn."""
    rng, call = np.random.default_rng(n), (LINES | SMOOTHS)[figure]
    samples = rng.uniform(-2, 2, (runs, n))
    found = [drawn(call(x, TRUTHS[truth](x) + ERRORS[errors](rng, x))) for x in samples]
    (low, high), target = np.swapaxes(found, 0, 1), TRUTHS[truth](POINTS)
    return float(((low <= target) & (target <= high))[~np.isnan(low)].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs, rows = parser.parse_args().runs, []
    warnings.simplefilter("ignore", rr.RobregWarning)
    for cell in cells():
        row = dict(zip(("figure", "n", "truth", "errors"), cell, strict=True))
        rows.append(row | {"coverage": coverage(*cell, runs), "runs": runs})
        print(*rows[-1].values(), flush=True)
    pd.DataFrame(rows).round(3).to_csv(RESULTS / "band_coverage.csv", index=False)


if __name__ == "__main__":
    main()
