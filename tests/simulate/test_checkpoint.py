import json
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import robreg_core as rr
from robreg_core import simulate as sim

DESIGN = sim.Design((20, 20), ((0, 1), (0, 0)), error=sim.GH(0.2, 0.2), heteroscedastic=True)


def study(path, design=DESIGN, procedure=rr.compare_slopes, **changes):
    options = {"estimator": rr.Rank(scores="bent"), "n_resamples": 99, "n_replications": 12}
    return sim.run(design, procedure, checkpoint=path, **options | {"rng": 1} | changes)


def records(path):
    return [json.loads(line)["record"] for line in path.read_text().splitlines()]


def assert_refused(path, message, run):
    before = path.read_bytes()
    with pytest.raises(rr.InputError, match=message):
        run()
    assert path.read_bytes() == before


@pytest.fixture
def path(tmp_path):
    study(tmp_path / "study.jsonl")
    return tmp_path / "study.jsonl"


def test_a_killed_study_resumes_where_it_stopped(tmp_path):
    script, path = tmp_path / "study.py", tmp_path / "study.jsonl"
    script.write_text(
        "import os, sys, time\n"
        "import robreg_core as rr\n"
        "from robreg_core import simulate as sim\n"
        "calls = []\n"
        "def first(a):\n"
        "    calls.append(time.sleep(0.002))\n"
        "    if len(calls) == int(sys.argv[2]):\n"
        "        os.kill(os.getpid(), 9)\n"
        "    return rr.trimmed_mean(a)\n"
        "study = sim.run(sim.Design(5, (0,)), first, n_replications=200, rng=1, workers=1,\n"
        "                checkpoint=sys.argv[1])\n"
        "print(len(calls), *study.outcomes['estimate'][:, 0])\n"
    )
    assert subprocess.run([sys.executable, script, path, "120"], check=False).returncode != 0
    finished = records(path)[-1]["stop"]
    output = subprocess.run([sys.executable, script, path, "0"], capture_output=True, check=True)
    calls, *values = map(float, output.stdout.split())
    whole = sim.run(sim.Design(5, (0,)), rr.trimmed_mean, n_replications=200, rng=1)
    assert 100 <= finished < 120
    assert 1 <= calls - (200 - finished) <= 20  # the spot check of the stored runs
    assert values == whole.outcomes["estimate"][:, 0].tolist()


def test_a_kill_at_any_byte_of_a_write_loses_only_that_block(path):
    whole, expected = path.read_bytes(), study(None).outcomes["ci_low"]
    header = whole.index(b"\n") + 1
    for size in (header, header + 3, header + 40, len(whole) // 2 + header // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        np.testing.assert_array_equal(study(path).outcomes["ci_low"], expected)
        assert sum(block["stop"] - block["start"] for block in records(path)[1:]) == 12


def test_blocks_may_be_missing_from_the_middle(path):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([lines[0], *lines[2:]]))
    assert str(study(path)) == str(study(None))


def test_runs_can_be_added_or_fewer_used_and_the_seed_left_out(path):
    assert str(study(path, n_replications=30, rng=None)) == str(study(None, n_replications=30))
    assert str(study(path, n_replications=5)) == str(study(None, n_replications=5))


def test_failures_and_infinite_limits_are_stored(tmp_path):
    def one_sided(a):
        if a[0] > 1:
            raise ValueError("no answer")
        return {"ci_low": a[0], "ci_high": np.inf, "estimate": np.nan}

    def run():
        with pytest.warns(rr.RobregWarning):
            return sim.run(sim.Design(5, (0,)), one_sided, rng=1, checkpoint=tmp_path / "a")

    first, again = run(), run()
    np.testing.assert_equal(dict(again.outcomes), dict(first.outcomes))
    assert again.failures == first.failures
    assert "Infinity" not in (tmp_path / "a").read_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rng": 2}, "seed is 1, not 2"),
        ({"n_resamples": 199}, "n_resamples is 99, not 199"),
        ({"estimator": rr.Rank()}, "scores is bent"),
        ({"design": DESIGN.replace(error=sim.GH(0.2, 0.3))}, "error h is 0.2, not 0.3"),
        ({"design": DESIGN.replace(n=21)}, "design n"),
        ({"procedure": rr.compare_lines}, "compare_slopes, not compare_lines"),
    ],
)
def test_another_study_is_refused(path, changes, message):
    assert_refused(path, f"another study.*{message}", lambda: study(path, **changes))


def test_a_changed_function_is_refused_unless_it_gives_the_same_results(tmp_path):
    path = tmp_path / "study.jsonl"

    def run(procedure, design=sim.Design(5, (0, 0))):  # noqa: B008
        return sim.run(design, procedure, n_replications=30, rng=1, checkpoint=path)

    def shifted(by):
        return lambda x, y: y[0] + by

    first = run(shifted(1))
    assert_refused(path, "has changed", lambda: run(shifted(2)))
    assert_refused(path, "has changed", lambda: run(lambda x, y: y[0] - 1))
    assert run(lambda x, y: 1 + y[0]).mean_estimate == first.mean_estimate


def later_version(data):
    header, rest = data.split(b"\n", 1)
    record = json.dumps(json.loads(header)["record"] | {"version": 3}).encode()
    return b'{"crc32":"%08x","record":%s}\n' % (zlib.crc32(record), record) + rest


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.replace(b'"start":0', b'"start":1'), "damaged at line 2"),
        (lambda data: data[:-30] + b"7\n", "damaged at line"),
        (lambda data: data[:60], "damaged at line 1"),
        (lambda data: data + b"notes", "damaged at line"),
        (lambda data: data[:-1] + b"x", "damaged at line"),
        (lambda data: b"x,y\n1,2\n", "not a robreg-core checkpoint"),
        (lambda data: data.replace(b'"start":0', b"\0" * 9), "damaged at line 2"),
        (later_version, "version 3"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(path, damage, message):
    path.write_bytes(damage(path.read_bytes()))
    assert_refused(path, message, lambda: study(path))


def test_a_study_that_cannot_start_leaves_no_file(tmp_path):
    with pytest.raises(rr.InputError, match="failed in each"):
        study(tmp_path / "study.jsonl", estimator="typo")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "tail",
    [
        b"\0" * 300,
        b"\n",
        b" \r\n\n",
        b"\0\0\n",
        b'{"crc32":"12345678","rec' + b"\0" * 50,
        b"\0" * 50 + b'"cpu_seconds":0.1}}\n',
    ],
)
def test_what_a_power_cut_or_an_editor_leaves_costs_no_run(path, tail):
    stored = path.read_bytes()
    path.write_bytes(stored + tail)
    assert sim.load(path).n_replications == 12
    for _ in range(2):
        assert str(study(path, n_replications=15)) == str(study(None, n_replications=15))
    assert path.read_bytes().startswith(stored)
    assert len(records(path)) > stored.count(b"\n")


def test_two_joined_files_are_refused(path, tmp_path):
    study(tmp_path / "other.jsonl", rng=2)
    path.write_bytes(path.read_bytes() + (tmp_path / "other.jsonl").read_bytes())
    assert_refused(path, "damaged", lambda: sim.load(path))


def test_load_gives_the_study_without_its_code(tmp_path):
    made = study(tmp_path / "a", confidence_level=0.9)
    assert str(sim.load(tmp_path / "a")) == str(made)
    assert sim.load(tmp_path / "a", alpha=0.5).alpha == 0.5


def test_load_leaves_out_the_runs_that_are_missing(path):
    whole, lines = sim.load(path), path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([lines[0], *lines[2:]]))
    rest = sim.load(path)
    assert (rest.n_replications, rest.n_failed) == (11, 0)
    np.testing.assert_array_equal(rest.outcomes["pvalue"], whole.outcomes["pvalue"][1:])


def test_load_names_what_is_wrong(path):
    path.write_bytes(path.read_bytes().splitlines(keepends=True)[0])
    cases = {path: "no runs", path.parent: "folder", path.parent / "b": "not exist", 3: "a path"}
    for given, message in cases.items():
        with pytest.raises(rr.InputError, match=message):
            sim.load(given)


def test_a_second_process_is_refused_while_the_first_writes(run_script):
    printed = run_script("""
        import subprocess
        from robreg_core import simulate as sim

        def first(a):
            if len(sys.argv) == 1:
                sys.argv.append("begun")
                subprocess.run([sys.executable, __file__, "second"], check=True)
            return a[0]

        try:
            options = {"n_replications": 5, "workers": 1, "checkpoint": "study.jsonl"}
            print(sim.run(sim.Design(5, (0,)), first, **options).n_replications)
        except rr.InputError as error:
            print(error)
    """)
    refusal, runs = printed.splitlines()
    assert "being written by another study" in refusal
    assert runs == "5"


def test_a_thread_is_refused_through_a_link_and_the_lock_is_then_freed(tmp_path):
    path, link = tmp_path / "study.jsonl", tmp_path / "link.jsonl"
    link.symlink_to(path)
    begun, refused = threading.Event(), threading.Event()

    def waits(a):
        begun.set()
        refused.wait(60)
        raise MemoryError

    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(sim.run, sim.Design(5, (0,)), waits, checkpoint=path)
        begun.wait(60)
        with pytest.raises(rr.InputError, match="being written"):
            study(link)
        refused.set()
    assert isinstance(first.exception(), MemoryError)
    assert str(study(link)) == str(sim.load(path))
    assert sorted(tmp_path.iterdir()) == [link, path]


def test_a_file_that_was_written_since_it_was_read_is_refused(tmp_path):
    def grid(first):
        procedures = {"first": first, "second": np.mean} if first else {"second": np.mean}
        sim.grid(sim.Design(5, (0,)), procedures, n_replications=1, workers=1, checkpoint=tmp_path)

    with pytest.raises(rr.InputError, match="written by another study during this call"):
        grid(lambda a: grid(None) or 1)


def test_a_path_that_cannot_be_written_is_named(path):
    with pytest.raises(rr.InputError, match="cannot be written"):
        study(path / "below_a_file.jsonl")
