import numpy as np
import pytest

import robreg_core as rr

X = np.arange(60.0) % 30
Y = np.sin(np.arange(60.0))
GROUP = np.repeat(["a", "b"], 30)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("confidence_level", 95),
        ("confidence_level", np.nan),
        ("confidence_level", "0.9"),
        ("n_resamples", 0),
        ("n_resamples", 99.5),
        ("n_resamples", 10**15),
        ("alternative", "two.sided"),
        ("rng", -1),
        ("rng", 1.5),
        ("rng", True),
        ("workers", 0),
        ("progress", "yes"),
        ("nan_policy", "propagate"),
        ("drop_leverage", "no"),
        ("adjust", "sidak"),
        ("method", "hc3"),
        ("levels", "ab"),
        ("at", [np.nan]),
        ("at", []),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(rr.InputError, match=option):
        rr.compare_lines(X, Y, group=GROUP, **{option: value})


def test_an_option_is_checked_even_if_the_method_does_not_use_it():
    with pytest.raises(rr.InputError, match="n_resamples"):
        rr.compare_slopes(X, Y, group=GROUP, estimator="ols", n_resamples=-1)


def test_a_misspelt_name_lists_the_valid_ones():
    with pytest.raises(rr.InputError, match=r"'theil_sen'.*'sn_cov', not 'theilsen'"):
        rr.fit(X, Y, estimator="theilsen")


@pytest.mark.parametrize("rng", [None, 7, np.uint64(2**63), np.random.default_rng(1)])
def test_the_seed_of_a_result_repeats_it(rng):
    first = rr.compare_slopes(X, Y, group=GROUP, n_resamples=49, rng=rng)
    again = rr.compare_slopes(X, Y, group=GROUP, n_resamples=49, rng=first.seed, workers=2)
    np.testing.assert_array_equal(first.replicates, again.replicates)
