"""`load`, on pickles that version 0.1.0 wrote, against what that version printed and drew."""

import json
import pickle
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import robreg_core as rr

DATA = Path(__file__).parent / "data"
MAKE = runpy.run_path(str(DATA / "make.py"))
SHOWN = json.loads((DATA / "shown.json").read_text())

# Today a p-value at the floor prints as a bound, and a one-sided hypothesis in words.
for shown, _ in (SHOWN["location_2"], SHOWN["arrays_0"]):
    shown["text"] = (
        shown["text"]
        .replace("0.05263", "<0.053")
        .replace(" p\n", "p\n")
        .replace(
            "alternative is", "alternative hypothesis is that the true value (20% trimmed mean) is"
        )
    )


def stored(name):
    return (DATA / f"{name}.pickle").read_bytes()


@pytest.fixture
def load_bytes(tmp_path):
    def load(data):
        (tmp_path / "result").write_bytes(data)
        return rr.load(tmp_path / "result")

    return load


@pytest.mark.parametrize("name", SHOWN)
def test_every_field_is_kept(name):
    result = rr.load(DATA / f"{name}.pickle")
    assert_equal(MAKE["contents"](result), SHOWN[name][0])
    assert not result.pvalue.flags.writeable
    assert_equal(MAKE["contents"](pickle.loads(pickle.dumps(result))), SHOWN[name][0])


def by_style(texts, points):
    """All but the title and a band's key, which that version lacked, whatever the drawing order."""
    styles = [text for text in texts if re.fullmatch(r"\S+ \S+ (#\w+|black|0.55)", text)]
    words = [" ".join(text.split()) for text in texts[1 : -len(styles)] if "band" not in text]
    order = [*np.argsort(styles, kind="stable"), *range(len(styles), len(points))]
    return words + sorted(styles), [points[i] for i in order]


@pytest.mark.parametrize("name", SHOWN)
def test_every_figure_shows_what_it_did(name):
    result = rr.load(str(DATA / f"{name}.pickle"))
    for kind, shown in SHOWN[name][1].items():
        texts, points = by_style(*MAKE["drawn"](result, kind))
        old_texts, old_points = by_style(*shown)
        if "The intervals hold simultaneously." in result.notes:  # The axis now says so too.
            old_texts = [text.replace("with 95%", "with simultaneous 95%") for text in old_texts]
        assert texts == old_texts
        for new, old in zip(points, old_points, strict=True):
            old = np.reshape(old, (-1, 2))
            if name.startswith("curved") and len(new) > 8 and (np.diff(new[:, 0]) > 0).all():
                # It joins the stored rows by straight lines.
                assert_allclose(np.interp(old[:, 0], *new.T), old[:, 1], atol=0.02)
            else:
                assert_allclose(MAKE["thinned"](new), old, atol=1e-6)


def test_a_formula_is_not_evaluated(load_bytes):
    result = load_bytes(stored("curved_log_4").replace(b"np.log(x)", b"1 / 0 * x"))
    original = rr.load(DATA / "curved_log_4.pickle")
    assert_equal(MAKE["drawn"](result, "lines"), MAKE["drawn"](original, "lines"))


def test_arrays_of_numpy_1_are_read(load_bytes):
    assert b"numpy._core" in stored("location_2")
    result = load_bytes(stored("location_2").replace(b"numpy._core", b"numpy.core"))
    assert repr(result) == SHOWN["location_2"][0]["text"]


def test_several_results_in_one_file(load_bytes):
    first, second = load_bytes(stored("anova_4") + stored("yuen_0"))
    by_name = load_bytes(b"(dVmine\n" + stored("yuen_0")[:-1] + b"s.")
    assert repr(first) == SHOWN["anova_4"][0]["text"]
    assert repr(second) == repr(by_name["mine"]) == SHOWN["yuen_0"][0]["text"]


def test_nothing_that_the_file_names_is_imported_or_called(load_bytes, tmp_path, monkeypatch):
    class MakesFolder:
        def __reduce__(self):
            return Path.mkdir, (tmp_path / "made",)

    (tmp_path / "users_module.py").write_text("class Thing: pass")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(rr.InputError, match="mkdir"):
        load_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises(rr.InputError, match=r"users_module\.Thing"):
        load_bytes(b"cusers_module\nThing\n)R.")
    assert not (tmp_path / "made").exists()
    assert "users_module" not in sys.modules


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no Inference"),
        (b"x,y\n1,2\n", "is not a result"),
        (pickle.dumps({"estimate": np.arange(3.0)}), "no Inference"),
        (pickle.dumps(np.zeros(2, "M8[s]")), "array of type"),
        (pickle.dumps(rr.Inference("Today's", ["a"], pvalue=0.5)), r"pickle\.load"),
        (stored("anova_4").replace(b"pvalue", b"pvalux"), "pvalux"),
        (stored("anova_4").replace(b"_figures", b"_figuras"), "figuras"),
        (b"\x80\x02]r\xff\xff\xff\x7f.", "out of place"),
    ],
    ids=range(8),
)
def test_other_files_are_refused(load_bytes, data, cause):
    with pytest.raises(rr.InputError, match=cause):
        load_bytes(data)


@pytest.mark.parametrize("name", ["yuen_0", "equal_2", "product_5"])
def test_a_file_that_is_cut_short_is_refused(load_bytes, name):
    data = stored(name)
    for size in range(1, len(data), len(data) // 20):
        with pytest.raises(rr.InputError, match="damaged"):
            load_bytes(data[:size])
