"""What the cluster sampler draws, and that a result replays it."""

import numpy as np
import pytest

import robreg_core as rr
from robreg_core import _core

RNG = np.random.default_rng(15)
X, Y = RNG.normal(size=(2, 60))
GROUP = np.repeat([0, 1], 30)
OPTIONS = {"estimator": "theil_sen", "method": "bootstrap", "n_resamples": 40, "rng": 3}


def replicates(**options):
    return rr.compare_slopes(X, Y, group=GROUP, **OPTIONS, **options).replicates


def test_clusters_of_one_row_get_the_draws_of_rows():
    np.testing.assert_array_equal(replicates(cluster=RNG.permutation(60)), replicates())


def test_subjects_as_clusters_get_the_draws_of_subjects():
    ids = np.tile(np.arange(30), 2)
    np.testing.assert_array_equal(replicates(cluster=ids), replicates(subject=ids))


@pytest.mark.parametrize("spanning", [False, True])
def test_whole_clusters_are_drawn_and_replayed(spanning):
    ids = RNG.integers(12, size=60) + (0 if spanning else 12) * GROUP
    result = rr.compare_slopes(X, Y, group=GROUP, cluster=ids, **OPTIONS)
    assert f"60 rows used, in {np.unique(ids).size} clusters." in repr(result)
    for b in (0, 17, 39):
        rows = result.resample_rows(b)
        counts = np.bincount(np.concatenate(rows), minlength=60)
        times = dict(zip(ids, counts, strict=True))
        assert counts.tolist() == [times[each] for each in ids]
        for pool in [ids] if spanning else [ids[:30], ids[30:]]:
            assert sum(times[each] for each in set(pool)) == len(set(pool))
        first, second = (rr.fit(X[own], Y[own], estimator="theil_sen").coef for own in rows)
        np.testing.assert_allclose(result.replicates[b], first - second)


def test_a_group_that_is_left_without_rows_fails_the_resample():
    clusters = [np.arange(8), np.array([0, 1])]
    sampler = _core.cluster_sampler(clusters)
    sizes = [_core.prepare_function(lambda rows: [rows.size], len(ids), 1) for ids in clusters]
    drawn = [_core.resample_rows(2, 1, b, 1, sampler).size or np.nan for b in range(60)]
    assert np.isnan(drawn).any()
    np.testing.assert_array_equal(_core.resample(sizes, 60, 1, sampler)[1][:, 0], drawn)


def test_a_cluster_brings_the_frequencies_of_its_rows():
    ids, counts = np.array([5, 5, 2, 9]), np.array([1, 4, 2, 3])
    weighted, plain = _core.cluster_sampler([ids], [counts]), _core.cluster_sampler([ids])
    for b in range(5):
        rows = _core.resample_rows(4, 1, b, 0, plain)
        assert (
            _core.resample_rows(4, 1, b, 0, weighted).tolist() == rows.repeat(counts[rows]).tolist()
        )
