import numpy as np
import pytest

import robreg_core as rr

PROCEDURES = [rr.compare_lines, rr.ancova]


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_a_clump_does_not_draw_points_together(procedure):
    rng = np.random.default_rng(21)
    x = np.where(rng.random(400) < 0.38, rng.normal(40, 0.2, 400), rng.uniform(20, 80, 400))
    y, arm = 0.1 * x + rng.normal(size=400), np.tile([0, 1], 200)
    at = procedure(x, y, group=arm, n_resamples=99).at
    assert len(at) == 5
    assert np.diff(at).min() > 0.1 * np.ptp(x)
    np.testing.assert_array_equal(procedure(x, y, group=1 - arm, n_resamples=99).at, at)


def test_the_points_of_small_groups_cover_most_of_the_shared_range():
    rng = np.random.default_rng(28)
    x = np.r_[rng.normal(83, 5, 17), rng.normal(82, 5.5, 26)].round(1)
    with pytest.warns(rr.SmallSampleWarning):
        result = rr.compare_lines(x, rng.normal(x), group=np.repeat([0, 1], [17, 26]), rng=1)
    shared = min(x[:17].max(), x[17:].max()) - max(x[:17].min(), x[17:].min())
    assert np.ptp(result.at) > shared / 2


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_a_few_doses_are_their_own_points_despite_an_outlier(procedure):
    x = np.r_[np.tile([0.0, 5, 10], 40), 900, 900]
    y = np.random.default_rng(1).normal(size=122)
    assert procedure(x, y, group=np.arange(122) % 2, rng=1).at.tolist() == [0, 5, 10]


@pytest.mark.parametrize("procedure", PROCEDURES)
def test_an_unknown_rule_is_refused(procedure):
    with pytest.raises(rr.InputError, match="'wilcox', not 'auto'"):
        procedure("Gas ~ Temp", rr.datasets.load("whiteside"), group="Insul", at="auto")
