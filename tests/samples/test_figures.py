import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import robreg_core as rr

GROUPS = ["$\\oops$", "_control"]
VALUES = np.random.default_rng(1).normal(size=120)
TABLE = pd.DataFrame({"y": VALUES, "f": np.repeat(GROUPS, 60), "g": np.tile([1, 2, 3], 40)})


def drawn(result, kind=None):
    ax = pickle.loads(pickle.dumps(result)).plot(Figure().add_subplot(), kind=kind)
    ax.figure.draw_without_rendering()
    return ax


@pytest.mark.parametrize(
    "call",
    [
        partial(rr.trimmed_t_test, TABLE["y"].rename(GROUPS[0])),
        partial(rr.superiority, "y ~ f", TABLE),
        partial(rr.compare_quantiles, "y ~ f", TABLE, alternative="less"),
        partial(rr.trimmed_anova, "y ~ g * f", TABLE),
        partial(rr.pairwise, "y ~ f", TABLE),
    ],
)
def test_every_kind_draws_labels_that_are_not_valid_mathematics(call):
    result = call()
    for kind in result.plot_kinds:
        assert drawn(result, kind).has_data()


def test_distributions_show_every_value():
    first, second = drawn(rr.yuen("y ~ f", TABLE)).lines
    assert_array_equal(np.sort(first.get_ydata()), np.sort(VALUES[:60]))
    assert first.get_marker() != second.get_marker()


def test_cells_have_a_line_for_each_level_of_the_first_factor():
    ax = drawn(rr.trimmed_anova("y ~ f * g", TABLE))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"\$\oops\$", "_control"]
    expected = rr.trimmed_mean(VALUES[60:].reshape(-1, 3))
    assert_allclose(ax.containers[1].lines[0].get_ydata().astype(float), expected)


def test_the_scatter_marks_skipped_points():
    x, y = np.array([*VALUES[:60], 9]), np.array([*VALUES[60:], -9])
    result = rr.correlation(x, y, n_resamples=50, rng=1)
    assert_array_equal(drawn(result).lines[1].get_xdata(), x[result.skipped_rows])
