"""Rerun the tables of three published simulation studies, and print ours beside theirs.

    python bench/reproduce.py ma --tables 5-2 5-8
    python bench/reproduce.py ma --slow-runs 400 --save
    python bench/reproduce.py lakshmi --minutes 52 --save
    python bench/reproduce.py kim --tables heteroscedastic --methods OLS HC3 HC4

Without --runs or --minutes a study runs in full. docs/reproductions.md has the findings.
"""

import argparse
import time
from pathlib import Path

import pandas as pd
from reproduction import kim, lakshmi, ma
from reproduction.settings import Settings

STUDIES = {"ma": ma, "lakshmi": lakshmi, "kim": kim}
HERE = Path(__file__).parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("study", choices=STUDIES)
    add("--tables", nargs="+", help="table numbers; for kim, error families (default: all)")
    add("--methods", nargs="+", help="estimators or methods (default: all)")
    add("--runs", type=int, help="runs a cell (default: as published)")
    add("--slow-runs", type=int, help="ma: runs for the rates of MM and LTS")
    add("--minutes", type=float, help="lakshmi, kim: processor minutes to share among the cells")
    add("--checkpoints", type=Path, help="a folder, to stop and resume")
    add("--save", action="store_true", help="write the comparison to bench/results/")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    study = STUDIES[arguments.study]
    printed = pd.read_csv(HERE / "reproduction/printed" / study.FILE, dtype={study.TABLE: str})
    known = {
        "tables": list(printed[study.TABLE].unique()),
        "methods": list(study.METHODS),
    }
    for option, valid in known.items():
        if unknown := set(getattr(arguments, option) or ()) - set(valid):
            raise SystemExit(f"unknown {option} {sorted(unknown)}; there are {', '.join(valid)}")
    settings = Settings(
        methods=arguments.methods or known["methods"],
        runs=arguments.runs,
        slow_runs=arguments.slow_runs,
        minutes=arguments.minutes,
        checkpoints=arguments.checkpoints,
    )

    began = time.perf_counter()
    chosen = printed[printed[study.TABLE].isin(arguments.tables or known["tables"])]
    result = study.reproduce(chosen.rename(columns={"value": "printed"}), settings)
    if result.empty:
        raise SystemExit("these tables hold none of these methods")
    for table, rows in result.groupby(study.TABLE, sort=False):
        shown = rows.drop(columns=[study.TABLE, "suspect"]).dropna(axis="columns", how="all")
        print(f"\n{table}\n{shown.to_string(index=False, float_format='{:.4g}'.format)}")
    print(f"\n{result['verdict'].value_counts().to_string()}")
    print(
        f"{settings.cpu_seconds:.0f} processor seconds in the runs; "
        f"this call took {time.perf_counter() - began:.0f} s"
    )
    if arguments.save:
        result.to_csv(HERE / "results" / study.FILE, index=False, float_format="%.4g")


if __name__ == "__main__":
    main()
