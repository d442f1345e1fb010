import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import robreg_core as rr

RNG = np.random.default_rng(4)
A, B = RNG.normal(0.8, 1, 30), RNG.normal(0, 1, 45)
RUN = {"n_resamples": 199, "rng": 1}


def test_without_trimming_it_is_cohens_d():
    d = stats.ttest_ind(A, B).statistic * np.sqrt(1 / 30 + 1 / 45)
    assert_allclose(rr.effect_size(A, B, trim=0, **RUN).estimate, d)
    paired = stats.ttest_rel(A, B[:30]).statistic / np.sqrt(30)
    assert_allclose(rr.effect_size(A, B[:30], trim=0, paired=True, **RUN).estimate, paired)


@pytest.mark.parametrize("kind", ["akp", "explanatory"])
@pytest.mark.parametrize("paired", [False, True])
def test_a_replicate_is_the_effect_size_of_its_rows(kind, paired):
    b, options = B[:30] if paired else B, {"kind": kind, "paired": paired, **RUN}
    result = rr.effect_size(A, b, **options)
    first, second = result.resample_rows(7)
    assert_allclose(result.replicates[7], rr.effect_size(A[first], b[second], **options).estimate)


def test_the_outline_of_a_large_resample_is_as_good_as_its_rows():
    a, b = np.random.default_rng(1).lognormal([[0.5], [0]], size=(2, 5000))
    result = rr.effect_size(a, b, kind="explanatory", **RUN)
    first, second = result.resample_rows(7)
    error = result.replicates[7] - rr.yuen(a[first], b[second]).effect_size
    assert abs(error) < 0.1 * result.se


@pytest.mark.parametrize("shift", [0, -0.8, -2])
def test_the_explanatory_interval_reaches_0_where_the_groups_may_be_equal(shift):
    result = rr.effect_size(A + shift, B, kind="explanatory", **RUN).row()
    assert result.estimate == rr.yuen(A + shift, B).effect_size
    assert 0 <= result.ci_low <= result.estimate <= result.ci_high <= 1
    assert (result.ci_low > 0) == (result.pvalue <= 0.05) == (shift != -0.8)
    assert result.pvalue == rr.effect_size(A + shift, B, **RUN).pvalue


def test_a_resample_without_spread_still_counts():
    result = rr.effect_size([0] * 13 + [1] * 7, [1] * 15 + [2] * 5, **RUN)
    assert np.isinf(result.replicates).any()
    assert result.ci_low < result.estimate < result.ci_high < 0


def test_refusals():
    with pytest.raises(rr.InputError, match="differences are constant"):
        rr.effect_size(A, A + 0.1, paired=True)
    with pytest.raises(rr.InputError, match="no sign"):
        rr.effect_size(A, B, kind="explanatory", null=0.1)
    with pytest.raises(rr.InputError, match="no signed"):
        rr.effect_size(A, B, kind="explanatory", **RUN).equivalence(0.2)
