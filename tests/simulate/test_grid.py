import pytest
from matplotlib.figure import Figure

import robreg_core as rr
from robreg_core import simulate as sim

ERRORS = {"normal": sim.Normal(), "$t_2$": sim.T(2)}
OVER = {"n": [20, 40], "error": ERRORS, "estimator": ["ols", "rank"]}
OPTIONS = {"n_replications": 200, "rng": 1, "workers": 1}


@pytest.fixture(scope="module")
def grid():
    return sim.grid(sim.Design(10), rr.fit, over=OVER, baseline={"estimator": "ols"}, **OPTIONS)


def test_each_cell_is_the_study_that_run_gives(grid):
    alone = sim.run(sim.Design(40, error=sim.T(2)), rr.fit, estimator="rank", **OPTIONS)
    assert str(grid.study(n=40, error="$t_2$", estimator="rank")) == str(alone)


def test_the_table_is_tidy(grid):
    table = grid.to_frame().set_index(["estimator", "error", "n", "row"]).sort_index()
    efficiency = table["relative_efficiency"]
    assert table.index.is_unique
    assert len(table) == 16
    assert (efficiency["ols"] == 1).all()
    assert efficiency["rank", "normal", 40].iloc[-1] < 1.05
    assert efficiency["rank", "$t_2$", 40].iloc[-1] > 1.5
    assert "relative_efficiency" in str(grid)


@pytest.mark.parametrize("x", ["n", "error"])
def test_the_plot_shows_the_table(grid, x):
    ax = grid.plot("mse", x=x, ax=Figure().add_subplot())
    drawn = sorted(y for bars in ax.containers for y in bars.lines[0].get_ydata())
    assert drawn == sorted(study.mse[1] for study in grid.studies)
    texts = [*ax.get_legend().get_texts(), *ax.get_xticklabels()]
    assert any(r"\$t_2\$" in text.get_text() for text in texts)


def test_a_folder_of_checkpoints_resumes_and_grows(tmp_path):
    def run(sizes):
        procedures = {"first": lambda a: a[0], "last": lambda a: a[-1]}
        options = {"n_replications": 10, "checkpoint": tmp_path}
        return sim.grid(sim.Design(5, (0,)), procedures, over={"n": sizes}, **options)

    first, grown = run([5]), run([5, 8])
    assert len(list(tmp_path.iterdir())) == 4
    assert grown.study(procedure="last", n=5).cpu_seconds == first.studies[1].cpu_seconds
    assert str(grown.study(procedure="last", n=5)) == str(first.studies[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "something to vary"),
        ({"over": {"estimator": "rank"}}, "must be a list"),
        ({"over": {"estimator": ["mm"]}, "estimator": "ols"}, "given twice"),
        ({"over": {"heteroscedastic": [lambda x: x, lambda x: -x]}}, "names of their own"),
        ({"over": {"estimator": ["mm"]}, "baseline": {"estimator": "ols"}}, "baseline estimator"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(rr.InputError, match=message):
        sim.grid(sim.Design(20), rr.fit, **options)


FEW = {"n_replications": 5, "rng": 1, "workers": 1}
ONE_SAMPLE = sim.Design(10, coef=(0,))


def test_a_grid_of_intervals_alone_prints():
    over = {"n": [10, 20]}
    both = sim.grid(ONE_SAMPLE, lambda y: {"ci_low": y[0], "ci_high": y[0] + 7}, over=over, **FEW)
    assert "ci_width" in str(both)
    one = sim.grid(ONE_SAMPLE, lambda y: {"ci_low": y[0]}, over=over, **FEW)
    assert "2 studies" in str(one)
    with pytest.raises(rr.InputError, match="nothing to draw"):
        one.plot(ax=Figure().add_subplot())


@pytest.mark.parametrize("name", ["bias", "row"])
def test_a_factor_named_like_a_column_keeps_its_labels(name):
    def shifted(y, **shift):
        return y.mean() + shift[name]

    result = sim.grid(ONE_SAMPLE, shifted, over={name: [100, 200]}, truth=0, **FEW)
    table = result.to_frame()
    assert table[f"{name}_factor"].tolist() == [100, 200]
    assert table["bias"].diff().iloc[1] == pytest.approx(100)
    assert f"{name}_factor" in str(result)
    ax = result.plot(x=name, ax=Figure().add_subplot())
    assert list(ax.lines[0].get_xdata()) == [100, 200]


def test_the_plot_marks_each_nominal_level():
    result = sim.grid(ONE_SAMPLE, rr.trimmed_t_test, over={"confidence_level": [0.9, 0.95]}, **FEW)
    ax = result.plot(ax=Figure().add_subplot())
    assert sorted(line.get_ydata()[0] for line in ax.lines[-2:]) == [0.05, 0.1]
