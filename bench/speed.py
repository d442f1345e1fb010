"""Time robreg_core beside its peers, and print each ratio against its target.

    python bench/speed.py [SECTION ...] [--rscript PATH] [--write]

It needs a quiet machine, and the peers that docs/speed.md lists.
"""

import argparse
import math
import warnings
from pathlib import Path

from timing.everyday import everyday, fit_threads
from timing.peers import Peers
from timing.quantiles import quantiles, scatter
from timing.sections import (
    Row,
    bootstrap,
    large,
    memory,
    overhead,
    samples,
    scaling,
    scenarios,
    threads,
)
from timing.toolbox import toolbox
from timing.trends import trends
from timing.weights import weights

import robreg_core as rr

SECTIONS = {
    section.__name__: section
    for section in (
        bootstrap,
        large,
        samples,
        threads,
        overhead,
        scenarios,
        scaling,
        memory,
        everyday,
        fit_threads,
        toolbox,
        weights,
        quantiles,
        scatter,
        trends,
    )
}
DOCS = Path(__file__).parent.parent / "docs"
MARKER = "<!-- bench/speed.py --write rewrites everything below this line. -->"
HEADER = "| case | ours | against | theirs | ratio | target | |\n|---|--:|---|--:|--:|---|---|"


def quantity(value: float, unit: str) -> str:
    if math.isnan(value):
        return ""
    if unit == "s" and value < 1:
        value, unit = (value * 1e6, "µs") if value < 1e-3 else (value * 1e3, "ms")
    return f"{value:.{3 if value < 999 else 4}g} {unit}".strip()


def table_line(row: Row) -> str:
    target = ""
    if row.target is not None:
        target = f"{'≤' if row.at_most else '≥'} {row.target:g}: {'met' if row.met else 'MISSED'}"
    sizes = (quantity(row.ours, row.unit), row.against, quantity(row.theirs, row.unit))
    return f"| {' | '.join((row.case, *sizes, quantity(row.ratio, ''), target, row.note))} |"


def plot(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = [row for row in reversed(rows) if not row.at_most]
    figure = Figure(figsize=(7.5, 0.27 * len(rows) + 1), layout="constrained")
    ax = figure.subplots()
    bars = ax.barh([row.case for row in rows], [row.ratio for row in rows], color="#9ecae1")
    ax.bar_label(bars, fmt="%.0f", padding=3)
    ax.plot([row.target for row in rows], range(len(rows)), "k|", markersize=11, label="target")
    ax.set(xscale="log", xlabel="times faster than the fastest peer", ymargin=0.01, xmargin=0.1)
    ax.set_xlim(left=0.8)
    ax.legend(loc="upper right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--write", action="store_true", help="update docs/speed.md and its plot")
    options = parser.parse_args()
    if options.write and options.sections:
        parser.error("--write needs all sections, so that the page shows one run")
    warnings.simplefilter("ignore", rr.RobregWarning)
    peers = Peers(options.rscript)
    lines: list[str] = []
    results: dict[str, list[Row]] = {}
    for name in options.sections or SECTIONS:
        lines.append(f"\n## {SECTIONS[name].__doc__}\n\n{HEADER}")
        print(lines[-1], flush=True)
        for row in SECTIONS[name](peers):
            results.setdefault(name, []).append(row)
            lines.append(table_line(row))
            print(lines[-1], flush=True)
    verdicts = [row.met for rows in results.values() for row in rows if row.met is not None]
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met")
    if options.write:
        page = DOCS / "speed.md"
        introduction = page.read_text(encoding="utf-8").partition(MARKER)[0]
        page.write_text("\n".join([introduction + MARKER, *lines, ""]), encoding="utf-8")
        plot(results["bootstrap"] + results["large"] + results["samples"], DOCS / "img/speed.png")


if __name__ == "__main__":
    main()
