import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import robreg_core as rr

GAS = rr.datasets.load("whiteside").rename(columns={"Temp": "$t^$", "Gas": "<b>gas"})
GAS["Insul"] = GAS.Insul.map({"After": "_$a^$", "Before": "<i>b"})
GAS["week"] = np.arange(56) % 26
FORMULA = "`<b>gas` ~ `$t^$`"
RESULTS = {
    "fit": lambda: rr.fit(FORMULA, GAS),
    "infer_at": lambda: rr.fit(FORMULA, GAS).infer_at([1, 5], alternative="less", rng=1),
    "lines": lambda: rr.compare_lines(FORMULA, GAS, group="Insul", rng=1),
    "ancova": lambda: rr.ancova(FORMULA, GAS, group="Insul"),
    "equal_lines": lambda: rr.equal_lines_test(FORMULA, GAS, group="Insul", rng=1),
    "linearity": lambda: rr.linearity_test(FORMULA, GAS, n_resamples=99, rng=1),
}


def axes(**options):
    return Figure(figsize=(3, 2), dpi=30).add_subplot(**options)


def render(ax):
    """Matplotlib raises on "$t^$" if it reads that as mathematics."""
    ax.figure.savefig(io.BytesIO(), format="raw")


@pytest.mark.parametrize("name", RESULTS)
def test_labels_stay_text_in_every_figure_and_in_html(name):
    result = RESULTS[name]()
    for kind in result.plot_kinds:
        ax = axes()
        assert result.plot(ax, kind=kind) is ax
        render(ax)
    assert "&lt;b&gt;gas" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


def test_the_lines_figure_shows_groups_lines_and_dropped_rows():
    table = GAS.copy()
    table.loc[0, "$t^$"] = 40
    result = rr.compare_slopes(FORMULA, table, group="Insul", drop_leverage=True, rng=1)
    ax = result.plot(axes())
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert legend[:2] == ["<i>b", r"_\$a^\$"]
    assert "dropped leverage point" in legend
    assert any(40 in line.get_xdata() for line in ax.lines if line.get_marker() == "x")
    x, y = next(line for line in ax.lines if line.get_linestyle() == "-").get_data()
    np.testing.assert_allclose(y, result.estimate_1[0] + result.estimate_1[1] * x)


def test_a_transform_is_drawn_between_the_rows():
    fit = rr.fit("Gas ~ Temp + I(Temp**2)", rr.datasets.load("whiteside"), estimator="ols")
    x, y = fit.infer_at([1, 5]).plot(axes()).lines[1].get_data()
    np.testing.assert_allclose(x, np.linspace(-0.8, 10.2, 200))
    np.testing.assert_allclose(y, np.polyval(fit.coef[::-1], x))


def test_a_transform_with_no_value_between_the_rows_is_drawn_at_them():
    table = {"x": [-5, -4, -3, -2, 2, 3, 4, 6] * 3, "y": np.sin(np.arange(24))}
    fit = rr.fit("y ~ np.log(x**2 - 1)", table, estimator="ols")
    x, y = fit.infer_at([3]).plot(axes()).lines[1].get_data()
    np.testing.assert_allclose([x, y], [table["x"][:8], fit.fitted[:8]])


@pytest.mark.parametrize(
    ("extra", "projection", "label"),
    [("", None, "<b>gas"), ("+ week", "3d", "week"), ("+ week", None, "week")],
)
def test_smooths_are_drawn_along_the_data_s_own_names(extra, projection, label):
    ax = rr.smooth(FORMULA + extra, GAS, method="lowess").plot(axes(projection=projection))
    render(ax)
    assert ax.get_ylabel() == label
