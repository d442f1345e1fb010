"""`save`, and `load` of its files. `test_awkward_input.py` saves a result of every procedure."""

import json
import os
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import robreg_core as rr

DATA = Path(__file__).parent / "data"
SAVED = (DATA / "saved_1.json").read_bytes()
GAS = rr.datasets.load("whiteside").assign(count=1 + np.arange(56) % 3, house=np.arange(56) // 2)
COUNTED = {"weights": "count", "weight_type": "frequency"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.json"


def through(path, result):
    result.save(path)
    return rr.load(path)


def test_a_file_of_version_1_opens():
    """Of `compare_lines` on Whiteside's data, one-sided, with clusters and frequencies."""
    result = rr.load(DATA / "saved_1.json")
    assert f"{result!r}\n" == (DATA / "saved_1.txt").read_text()
    assert result.replicates.shape == (99, 2)
    assert not result.replicates.flags.writeable
    assert result.resample_rows(3)[0][:4].tolist() == [30, 30, 31, 31]
    assert_allclose(result.equivalence(2).pvalue, [0.4081, 0.002735], rtol=1e-3)
    assert "robreg_core 0.2.0" in result.describe()


@pytest.mark.parametrize("model", [COUNTED, {"cluster": "house"}, COUNTED | {"cluster": "house"}])
def test_a_curved_band_and_its_resamples_are_kept(path, model):
    result = rr.compare_lines(
        "Gas ~ np.log(Temp + 2)", GAS, group="Insul", n_resamples=99, rng=2**64 - 1, **model
    )
    assert result.regions
    loaded = through(path, result)
    assert loaded.regions == result.regions
    assert loaded.describe() == result.describe()
    assert_equal(loaded.resample_rows(98), result.resample_rows(98))


def test_odd_numbers_and_text_are_kept(path):
    labels = ["NaN", 'é 群 "\\\n', "\ud800", "type", ""]
    values = np.array([np.nan, np.inf, -np.inf, 5e-324, -0.0])
    loaded = through(path, rr.Inference("Odd", labels, estimate=values, null=values, notes=labels))
    json.loads(path.read_text("ascii"), parse_constant=pytest.fail)
    assert loaded.labels.tolist() == labels
    assert loaded.notes == tuple(labels[:-1])
    assert loaded.estimate.tobytes() == loaded.null.tobytes() == values.tobytes()


def test_a_test_of_equivalence_is_kept(path):
    result = rr.trend(GAS.Gas).equivalence((-0.2, np.inf))
    assert repr(through(path, result)) == repr(result)
    assert_equal(rr.load(path).margin, [[-0.2, np.inf]])


@pytest.mark.parametrize(
    ("call", "kept"),
    [
        (lambda: rr.compare_lines("Gas ~ Temp", GAS, group="Insul", estimator="ols"), "difference"),
        (lambda: rr.compare_quantiles("Gas ~ Insul", GAS, n_resamples=99), "difference"),
        (lambda: rr.correlation_matrix(GAS[["Gas", "Temp", "house"]]), "heat_map"),
        (lambda: rr.trend(GAS[["Gas", "Temp"]]), "histogram"),
        (lambda: rr.load(DATA / "ancova_4.pickle"), "difference"),
    ],
)
def test_figures_are_drawn_or_say_why_not(path, call, kept):
    from matplotlib.figure import Figure

    result = call()
    loaded = through(path, result)
    assert set(loaded.plot_kinds) == {kept, "intervals"}
    for kind in result.plot_kinds:
        if kind in loaded.plot_kinds:
            new, old = (each.plot(Figure().subplots(), kind=kind) for each in (loaded, result))
            assert new.has_data()
            assert_equal(*([line.get_xydata() for line in ax.lines] for ax in (new, old)))
        else:
            with pytest.raises(rr.InputError, match="needs the data"):
                loaded.plot(kind=kind)


@pytest.mark.parametrize("pickled", sorted(DATA.glob("*.pickle")), ids=lambda path: path.stem)
def test_a_pickle_of_0_1_can_be_saved(path, pickled):
    result = rr.load(pickled)
    assert repr(through(path, result)) == repr(result)
    assert "robreg_core 0.1.0" in rr.load(path).describe()


def test_a_failure_loses_no_file(path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    path.write_bytes(SAVED)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        rr.trend(GAS.Gas).save(path)
    assert path.read_bytes() == SAVED
    assert list(path.parent.iterdir()) == [path]


def test_a_path_that_is_no_file_is_refused(tmp_path):
    result = rr.trend(GAS.Gas)
    with pytest.raises(rr.InputError, match="not a file"):
        result.save(tmp_path)
    with pytest.raises(rr.InputError, match="name of a file"):
        result.save(3)
    with pytest.raises(FileNotFoundError, match="no folder"):
        result.save(tmp_path / "none" / "result.json")


def test_another_layout_of_the_same_json_opens(path):
    path.write_text(json.dumps(json.loads(SAVED), indent=2), "utf-8-sig", newline="\r\n")
    assert repr(rr.load(path)) == repr(rr.load(DATA / "saved_1.json"))


def with_fields(**fields):
    """A file whose checksum is right."""
    document = json.loads(SAVED)
    document["result"] |= fields
    body = json.dumps(document["result"], separators=(",", ":")).encode()
    return json.dumps(document | {"crc32": f"{zlib.crc32(body):08x}"}).encode()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SAVED[: len(SAVED) // 2], "cut short"),
        (SAVED[:-2], "cut short"),
        (SAVED.replace(b'"n_resamples":99', b'"n_resamples":98'), "checksum"),
        (SAVED.replace(b'"-Infinity"', b"-Infinity"), "not JSON"),
        (SAVED.replace(b'"version":1', b'"version":2'), "version 2 .* upgrade"),
        (SAVED.replace(b'"version":1', b'"version":"one"'), "no version"),
        (b'{"estimate": [1]}', "another kind"),
        (b"[1, 2]", "is not a result"),
        (with_fields(law={"type": "os.getcwd"}), r"holds a 'os\.getcwd'"),
        (with_fields(labels=["one"]), "rows"),
        (with_fields(pvalux=1), "pvalux"),
    ],
    ids=range(11),
)
def test_other_files_are_refused(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(rr.InputError, match=cause):
        rr.load(path)
