"""Checkpoints of each version of the format. The files must never be regenerated.

Those of version 1 were written by release 0.1.0, whose default for comparing several slopes was
back-fitted Theil-Sen, and whose percentile intervals were narrower.
"""

import json
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import robreg_core as rr
from robreg_core import simulate as sim

DATA = Path(__file__).parent / "data"
PLANE = sim.Design(20, (0, 1, 2))
PLANES = sim.Design((20, 20), (0, 1, 2))
LINES = sim.Design((20, 20), ((0, 1), (0, 0)), error=sim.GH(0.2, 0.2), heteroscedastic=True)
PAIRED = sim.Design(
    12,
    ((0, 1), (0, 0)),
    x=stats.expon(),
    error=sim.T(3),
    dependence=0.5,
    contamination=sim.Contamination(0.1, y=sim.Normal(9)),
)
OWN = runpy.run_path(str(DATA / "version_1_function.py"), run_name="__main__")
BY_NAME = runpy.run_path(str(DATA / "version_1_names.py"), run_name="__main__")
same_bytecode = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="hashed by Python 3.11")


def stored_values(path):
    blocks = [json.loads(line)["record"] for line in path.read_text().splitlines()[1:]]
    return {
        name: [row for block in blocks for row in block["values"][name]]
        for name in blocks[0]["values"]
    }


def values_of(study):
    return {name: values.tolist() for name, values in study.outcomes.items()}


@pytest.mark.parametrize("path", sorted(DATA.rglob("*.jsonl")), ids=lambda path: path.name)
def test_every_file_loads_whole(path):
    assert values_of(sim.load(path)) == stored_values(path)


@pytest.mark.parametrize(
    ("name", "design", "procedure"),
    [("version_1_ols.jsonl", PAIRED, rr.compare_slopes), ("version_2.jsonl", PLANE, rr.fit)],
)
def test_runs_that_this_release_repeats_are_extended(tmp_path, name, design, procedure):
    path, stored = Path(shutil.copy(DATA / name, tmp_path)), (DATA / name).read_bytes()

    def run(runs, path):
        return sim.run(
            design, procedure, estimator="ols", n_replications=runs, rng=1, checkpoint=path
        )

    assert values_of(run(6, path)) == stored_values(DATA / name)
    assert path.read_bytes() == stored
    for runs in (9, 12):
        assert str(run(runs, path)) == str(run(runs, None)) == str(sim.load(path))
    assert path.read_bytes().startswith(stored)


@pytest.mark.parametrize(
    ("name", "design", "procedure", "options"),
    [
        (
            "version_1.jsonl",
            LINES,
            rr.compare_slopes,
            {"estimator": rr.Rank(scores="bent"), "n_resamples": 99},
        ),
        ("version_1_default.jsonl", PLANES, rr.compare_slopes, {"n_resamples": 39}),
        pytest.param("version_1_function.jsonl", PLANES, OWN["slope"], {}, marks=same_bytecode),
        ("version_1_names.jsonl", PLANES, BY_NAME["slope"], {}),
        ("version_1_object.jsonl", PLANES, OWN["Slope"](), {}),
    ],
)
def test_other_runs_are_returned_but_not_extended(tmp_path, name, design, procedure, options):
    path, stored = Path(shutil.copy(DATA / name, tmp_path)), stored_values(DATA / name)
    runs = len(stored["estimate"])
    with pytest.warns(rr.RobregWarning, match=r"robreg-core 0\.1\.0.*computes differently"):
        study = sim.run(design, procedure, n_replications=runs, checkpoint=path, **options)
    assert values_of(study) == stored
    with pytest.raises(rr.InputError, match=r"No new runs.*simulate\.load.*another path"):
        sim.run(design, procedure, n_replications=runs + 1, checkpoint=path, **options)
    assert path.read_bytes() == (DATA / name).read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_a_changed_function_is_not_taken_for_a_changed_release(tmp_path):
    def slope(x, y, group):
        return rr.compare_slopes(x, y, group=group, n_resamples=39).estimate[2]

    path = shutil.copy(DATA / "version_1_function.jsonl", tmp_path)
    with pytest.raises(rr.InputError, match="has changed"):
        sim.run(PLANES, slope, n_replications=6, checkpoint=path)


def test_a_grid_finds_its_files_and_gains_no_cells_of_other_numerics(tmp_path):
    folder = shutil.copytree(DATA / "version_1_grid", tmp_path / "grid")
    (path,) = folder.iterdir()
    options = {"n_resamples": 39, "n_replications": 6, "checkpoint": folder}
    with pytest.warns(rr.RobregWarning, match="computes differently"):
        grid = sim.grid([PLANES], rr.compare_slopes, **options)
    assert values_of(grid.studies[0]) == stored_values(path)
    with pytest.raises(rr.InputError, match="No new runs"):
        sim.grid([PLANES.replace(n=30), PLANES], rr.compare_slopes, **options)
    assert list(folder.iterdir()) == [path]


def test_a_release_that_changes_one_late_run_is_noticed(tmp_path, monkeypatch):
    def run(runs):
        options = {"n_replications": runs, "rng": 1, "workers": 1, "checkpoint": tmp_path / "a"}
        return sim.run(sim.Design(5, (0,)), lambda a: rr.trimmed_mean(a), **options)

    values = np.sort(run(300).outcomes["estimate"][:, 0])
    assert sim.load(tmp_path / "a").outcomes["estimate"].argmax() > 20
    monkeypatch.setattr("robreg_core.simulate._job.__version__", "99")
    monkeypatch.setattr(rr, "trimmed_mean", lambda a: min(stats.trim_mean(a, 0.2), values[-2]))
    with pytest.raises(rr.InputError, match="No new runs"):
        run(301)
