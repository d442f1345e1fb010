import io
import json
import pickle
from unittest import mock

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

import robreg_core as rr

HOSTILE = ["<b>bold</b>", r"$\notacommand$", "_hidden"]


def example(**changes):
    fields = {
        "labels": ["Intercept", "Temp"],
        "groups": ("Before", "After"),
        "estimate": [2.5, -0.125],
        "estimate_1": [3, 0],
        "ci_low": [1, -0.5],
        "ci_high": [4, 0.25],
        "pvalue": [1e-9, 0.5],
        "n_1": 26,
        "confidence_level": 0.9,
        "dropped": {"missing": 2, "leverage": 1, "unmatched": 0},
        "replicates": np.arange(6.0).reshape(3, 2),
    }
    return rr.Inference("A test", **(fields | changes))


def test_columns_are_arrays_or_none():
    result = example()
    assert_array_equal(result.n_1, [26, 26])
    assert result.df is None
    assert result.seed is None
    assert result.n_dropped == 3


@pytest.mark.parametrize("copy", [lambda r: r, lambda r: pickle.loads(pickle.dumps(r))])
def test_it_cannot_be_changed(copy):
    result = copy(example())
    with pytest.raises(AttributeError):
        result.estimate = None
    with pytest.raises(ValueError, match="read-only"):
        result.estimate[0] = 0
    assert repr(result) == repr(example())


def test_picking_rows():
    result = example()
    assert result["Temp"].to_dict() == result[-1].to_dict()
    assert_array_equal(result["Temp"].estimate, [-0.125])
    assert_array_equal(result["Temp"].replicates, [[1], [3], [5]])
    assert [row.labels[0] for row in result] == ["Intercept", "Temp"]
    with pytest.raises(KeyError, match=r"'temp'.*'Temp'"):
        result["temp"]


@pytest.mark.parametrize("key", [["Temp"], [-1], slice(1, None), np.array([False, True])])
def test_picking_by_list_slice_or_mask(key):
    assert repr(example()[key]) == repr(example()["Temp"])


def test_picking_several_rows_or_none():
    result = example()
    assert_array_equal(result[["Temp", 0]].replicates, result.replicates[:, ::-1])
    assert len(result[result.pvalue > 1]) == 0
    assert "estimate" in repr(result[result.pvalue > 1])
    for key in ([True], ["Temp", "z"], slice("Temp"), 2, 0.5):
        with pytest.raises(rr.InputError):
            result[key]


def test_a_row_is_plain_numbers():
    row = example().row("Temp")
    assert row.estimate == row["estimate"] == -0.125
    assert {type(value) for value in row.values()} == {float, int}
    assert example()[1].row() == pickle.loads(pickle.dumps(row))


def test_export():
    result = example(at=[[1, 2], [3, 4]])
    assert result.to_frame().loc["Temp", "estimate"] == -0.125
    assert json.loads(json.dumps(result.to_dict()))["at"] == [[1, 2], [3, 4]]
    assert "df" not in result.to_frame()


def test_the_printed_table():
    assert repr(example()).splitlines() == [
        "A test",
        "",
        "           n(Before)  Before  estimate  ci_low  ci_high      p",
        "Intercept         26       3       2.5       1        4  1e-09",
        "Temp              26       0    -0.125    -0.5     0.25    0.5",
        "",
        "90% confidence limits.",
        "3 rows dropped: 2 missing, 1 leverage.",
    ]


def test_leverage_points_are_counted_only_when_shown():
    x = np.array([*range(20), 90.0])
    with mock.patch.object(rr._core, "outliers", wraps=rr._core.outliers) as rule:
        result = rr.fit(x, np.sin(x), estimator="ols").infer()
        rule.assert_not_called()
        assert "1 row is a leverage point" in repr(result)
        rule.assert_called_once()


@pytest.mark.parametrize("formula", ["Gas ~ Temp", "Gas ~ np.log(Temp + 1)"])
def test_a_result_holds_no_function_and_no_formula_object(formula):
    gas, named = rr.datasets.load("whiteside"), set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            found = super().find_class(module, name)
            if not module.startswith("numpy"):
                named.add(found)
            return found

    results = [
        rr.ancova(formula, gas, group="Insul"),
        rr.compare_lines(formula, gas, group="Insul", estimator="ols"),
        rr.linearity_test(formula, gas, n_resamples=19),
        rr.pairwise("Gas ~ Insul", gas),
    ]
    assert repr(Reader(io.BytesIO(pickle.dumps(results))).load()) == repr(results)
    assert all(isinstance(each, type) for each in named)
    assert {each.__module__.partition(".")[0] for each in named} == {"robreg_core"}


def test_labels_stay_text_in_html():
    html = example(labels=HOSTILE[:2], groups=HOSTILE[:2], notes=["<script>"])._repr_html_()
    assert "<b>" not in html
    assert "<script>" not in html
    assert "&lt;b&gt;bold" in html


@pytest.mark.parametrize(
    "changes", [{}, {"ci_high": np.inf}, {"estimate": None, "ci_low": None, "ci_high": None}]
)
def test_the_interval_figure_draws_hostile_labels(changes):
    ax = Figure().add_subplot()
    assert example(labels=HOSTILE[:2], **changes).plot(ax) is ax
    ax.figure.draw_without_rendering()
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [HOSTILE[0], r"\$\notacommand\$"]
    assert np.isfinite(ax.get_xlim()).all()


def test_plot_checks_its_arguments():
    with pytest.raises(rr.InputError, match="'intervals'"):
        example().plot(kind="cells")
    with pytest.raises(rr.InputError, match="Axes"):
        example().plot(Figure())
