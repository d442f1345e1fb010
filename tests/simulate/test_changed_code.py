"""A checkpoint is served only to code that gives its runs."""

import importlib
import os
import sys

import numpy as np
import pytest
from scipy import stats

import robreg_core as rr
from robreg_core import simulate as sim

SAMPLE = sim.Design(5, (0,))

# Each compares a value with LIMIT, from 2.5 to 9, which changes none of the first 20 runs.
HELPER = """
import functools
LIMIT = {limit}
class Rule:
    def __call__(self, a):
        return self.exceeds(a) * 1.0
    @staticmethod
    def exceeds(a):
        return a[0] > {limit}
    @property
    def limit(self):
        return {limit}
@functools.cache
def limit():
    return {limit}
def exceeds(a):
    return a[0] > {limit}
"""
USES = {
    "a constant": "def procedure(a): return a[0] > {limit}",
    "a default": "def procedure(a, limit={limit}): return a[0] > limit",
    "a global": "L = {{'a': np.array([{limit}])}}\ndef procedure(a): return a[0] > L['a']",
    "a module's value": "def procedure(a): return a[0] > helper.LIMIT",
    "a module's function": "def procedure(a): return helper.exceeds(a)",
    "getattr": "def procedure(a): return a[0] > getattr(helper, 'LIMIT')",
    "an inner import": "def procedure(a):\n from helper import LIMIT\n return a[0] > LIMIT",
    "an object": "procedure = helper.Rule()",
    "a method": "procedure = helper.Rule().__call__",
    "a property": "def procedure(a): return a[0] > helper.Rule().limit",
    "a cached function": "def procedure(a): return a[0] > helper.limit()",
    "a library's decorator": "procedure = np.errstate()(helper.exceeds)",
    "a distribution": "D = stats.norm({limit})\ndef procedure(a): return a[0] > D.args[0]",
    "a set": "S = {{'a', 'b', 'c', {limit}}}\ndef procedure(a): return a[0] > 2.5 and 2.5 in S",
    "a lock": "K = threading.Lock()\ndef procedure(a): return bool(K) and a[0] > {limit}",
}
IMPORTS = "import threading, helper, numpy as np\nfrom scipy import stats\n"


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Writes a procedure and its helper module, and imports both anew."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in ("helper", "methods"):
            sys.modules.pop(name, None)

    def write(use, limit):
        (tmp_path / "helper.py").write_text(HELPER.format(limit=limit))
        (tmp_path / "methods.py").write_text(IMPORTS + USES[use].format(limit=limit))
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("methods").procedure

    yield write
    forget()


@pytest.fixture
def run(tmp_path):
    def run(procedure, design=SAMPLE, runs=400):
        path = tmp_path / "study.jsonl"
        return sim.run(design, procedure, n_replications=runs, rng=1, workers=1, checkpoint=path)

    return run


@pytest.mark.parametrize("use", USES)
def test_a_change_that_shows_in_few_runs_is_refused(written, run, tmp_path, use):
    first = run(written(use, 2.5)).outcomes["estimate"]
    assert first.any()
    assert not first[:20].any()
    stored = (tmp_path / "study.jsonl").read_bytes()
    assert (run(written(use, 2.5)).outcomes["estimate"] == first).all()
    for runs in (400, 500):
        with pytest.raises(rr.InputError, match=r"has changed.*simulate\.load"):
            run(written(use, 9), runs=runs)
    assert (tmp_path / "study.jsonl").read_bytes() == stored


def test_unchanged_code_has_one_fingerprint_in_every_process(written, run_script, tmp_path):
    written("a constant", 1)
    source = f"""
        from robreg_core.simulate._fingerprint import fingerprint
        for source in {[source for use, source in USES.items() if use != "a lock"]!r}:
            namespace = {{}}
            exec({IMPORTS!r} + source.format(limit=1), namespace)
            print(fingerprint([namespace["procedure"]]))
    """
    first = run_script(source)
    assert "None" not in first
    assert run_script(source) == first


@pytest.mark.parametrize(
    "make",
    [
        lambda top: stats.rv_histogram(([1, 1e-2], [0, 1, top]), density=False)(),
        lambda top: stats.rv_discrete(values=([0, top], [0.99, 0.01]))(),
    ],
)
def test_a_distribution_is_known_by_its_content(run, make):
    run(np.min, SAMPLE.replace(error=make(2), response=np.negative))
    run(np.min, SAMPLE.replace(error=make(2), response=np.negative))
    with pytest.raises(rr.InputError, match="has changed"):
        run(np.min, SAMPLE.replace(error=make(3), response=np.negative))


def test_a_change_outside_the_code_is_found_by_the_spot_check(run, monkeypatch):
    def shifted(a):
        return a[0] + float(os.environ["SHIFT"])

    monkeypatch.setenv("SHIFT", "1")
    run(shifted)
    monkeypatch.setenv("SHIFT", "2")
    with pytest.raises(rr.InputError, match="has changed"):
        run(shifted)


def test_an_unseeded_function_still_resumes(run):
    def unseeded(a):
        return np.random.default_rng().random()

    first = run(unseeded, runs=30).outcomes["estimate"]
    assert (run(unseeded, runs=40).outcomes["estimate"][:30] == first).all()


def test_an_edit_that_changes_no_result_is_replayed_once(run, capsys):
    run(lambda a: a[0])
    for expected in (range(400, 401), range(1, 21)):
        run(lambda a: print() or a[0])
        assert capsys.readouterr().out.count("\n") in expected
