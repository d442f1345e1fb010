"""Cheap cells of the three published studies, through the script that users run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "bench/reproduce.py"


def reproduce(arguments):
    command = [sys.executable, SCRIPT, *arguments.split()]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "arguments",
    [
        "ma --tables 5-8 --methods ols theil_sen --runs 100",
        "ma --tables 5-2 --methods running_interval --runs 100",
        "lakshmi --tables 5 --methods ols --runs 30",
        "kim --tables heteroscedastic --methods OLS HC3 --runs 200",
    ],
)
def test_printed_figures_are_matched(arguments):
    done = reproduce(arguments)
    assert done.returncode == 0, done.stderr
    assert re.search(r"^agrees +\d+$", done.stdout, re.MULTILINE)
    assert "differs" not in done.stdout


def test_an_unknown_table_is_named():
    done = reproduce("ma --tables 9-9")
    assert done.returncode == 1
    assert "unknown tables ['9-9']; there are" in done.stderr
