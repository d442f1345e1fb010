"""Time robreg_core beside its peers, and print each ratio against its target.

    python bench/speed.py [SECTION ...] [--rscript PATH] [--write]

It needs a quiet machine, and the peers that docs/speed.md lists.
"""

import argparse
import warnings

import pandas as pd
from pages import write_pages
from pages.markup import RESULTS, quantity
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
from timing.survey import survey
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
        survey,
        fit_threads,
        toolbox,
        weights,
        quantiles,
        scatter,
        trends,
    )
}
HEADER = "| case | ours | against | theirs | ratio | target | |\n|---|--:|---|--:|--:|---|---|"


def table_line(row: Row) -> str:
    target = ""
    if row.target is not None:
        target = f"{'≤' if row.at_most else '≥'} {row.target:g}: {'met' if row.met else 'MISSED'}"
    ours, theirs = (quantity(value, row.unit, 3) for value in (row.ours, row.theirs))
    cells = (row.case, ours, row.against, theirs, quantity(row.ratio, digits=3), target, row.note)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument(
        "--write", action="store_true", help="update results/speed.csv and the manual"
    )
    options = parser.parse_args()
    if options.write and options.sections:
        parser.error("--write needs all sections, so that the page shows one run")
    warnings.simplefilter("ignore", rr.RobregWarning)
    peers = Peers(options.rscript)
    rows: list[tuple[str, Row]] = []
    for name in options.sections or SECTIONS:
        print(f"\n## {SECTIONS[name].__doc__}\n\n{HEADER}", flush=True)
        for row in SECTIONS[name](peers):
            rows.append((name, row))
            print(table_line(row), flush=True)
    verdicts = [row.met for _, row in rows if row.met is not None]
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met")
    if options.write:
        table = pd.DataFrame([{"section": name, **row._asdict()} for name, row in rows])
        table.to_csv(RESULTS / "speed.csv", index=False, float_format="%.4g")
        write_pages()


if __name__ == "__main__":
    main()
