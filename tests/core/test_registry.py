"""Properties that every registered estimator has, or is known to lack."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import robreg_core as rr
from robreg_core import _core

pytestmark = pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")

NAMES = _core.estimator_names()
MODELS = [(name, p) for name in NAMES for p in (1, 3) if (name, p) != ("repeated_median", 3)]
every_model = pytest.mark.parametrize(("name", "p"), MODELS)

# These treat the predictors one at a time, so mixing them changes the fit.
COLUMNWISE = {"theil_sen", "theil_sen_hd", "skipped", "biweight_midcov", "s_nelder_mead", "sn_cov"}
# Back-fitting can have a small region of fixed points, and its start decides among them.
BACKFITTED = {(name, 3): 1e-2 for name in ("theil_sen", "theil_sen_hd", "skipped")}
# The share of gross outliers that each is shown to withstand, with one predictor.
VERTICAL = dict.fromkeys(NAMES, 0.2) | {"ols": 0, "sn_cov": 0.1}
VERTICAL |= dict.fromkeys(["mm", "s", "lts", "lms", "s1s", "repeated_median", "quantile"], 0.4)
LEVERAGE = dict.fromkeys(NAMES, 0) | {
    **dict.fromkeys(["mm", "s", "lts", "lms", "s1s"], 0.4),
    "repeated_median": 0.3,
    **dict.fromkeys(["theil_sen", "theil_sen_hd", "skipped"], 0.2),
    **dict.fromkeys(["s_nelder_mead", "biweight_midcov", "sn_cov"], 0.1),
}


def coef_of(name, x, y):
    return rr.fit(x, y, estimator=name).coef


def test_python_and_the_core_know_the_same_eighteen():
    assert sorted(rr.estimator_names()) == sorted(NAMES)
    assert len(NAMES) == 18


def assert_replicates_are_plain_fits(name, x, y, replicates, rows_of, checked):
    for b in checked:
        rows = rows_of(b)
        try:
            plain = rr.fit(x[rows], y[rows], estimator=name)
        except rr.InputError:
            assert np.isnan(replicates[b]).all()
            continue
        if np.allclose(replicates[b], plain.coef, rtol=1e-6, atol=1e-6) or not plain.converged:
            continue
        # Several fits can share the optimum, and rounding then picks one.
        residuals = y[rows] - replicates[b, 0] - x[rows] @ replicates[b, 1:]
        # Nelder-Mead ends beside a jump of its objective, where rounding matters too.
        wanted = pytest.approx(plain.objective, abs=1e-9, rel=0.05 * (name == "s_nelder_mead"))
        assert objective(name, residuals, x.shape[1]) == wanted


def objective(name, residuals, p):
    if name == "s_nelder_mead":
        return rr.percentage_bend_midvariance(residuals)
    n, squares = len(residuals), np.sort(residuals**2)
    return {
        "quantile": abs(residuals).sum() / 2,
        "rank": np.sqrt(3) / (n + 1) * abs(residuals[:, None] - residuals).sum() / 2,
        "lts": squares[: (n + p + 2) // 2].sum(),
        "lms": squares[(n - 1) // 2],
    }[name]


@every_model
@pytest.mark.parametrize("shape", ["heavy", "outliers", "decimal"])
def test_a_replicate_is_the_plain_fit_of_its_rows(regression_data, name, p, shape):
    x, y = regression_data(45, p, shape)
    result = rr.fit(x, y, estimator=name).infer(method="bootstrap", n_resamples=19, rng=3)
    assert_replicates_are_plain_fits(
        name, x, y, result.replicates, lambda b: result.resample_rows(b)[0], range(19)
    )


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32), n=st.integers(8, 60), levels=st.integers(2, 7))
def test_counts_equal_repeated_rows_with_ties(name, seed, n, levels):
    rng = np.random.default_rng(seed)
    x = np.r_[0, 1, rng.integers(levels, size=n - 2)][:, None].astype(float)
    y = x[:, 0] + rng.normal(size=n)
    x[-2:], y[-2:] = x[:2], y[:2]
    prepared = _core.prepare_fit(_core.Estimator(name), x, y)
    (replicates,) = _core.resample([prepared], 17, seed)
    for b in (0, 16):
        counts = np.bincount(_core.resample_rows(n, seed, b, 0), minlength=n)
        np.testing.assert_allclose(prepared.evaluate(counts), replicates[b], atol=1e-10)
    if name == "s_nelder_mead":
        return  # With ties its objective jumps at the minimum, and rounding picks the side.
    assert_replicates_are_plain_fits(
        name, x, y, replicates, lambda b: _core.resample_rows(n, seed, b, 0), (0, 7, 16)
    )


@every_model
def test_the_portable_kernels_give_the_same_bits(regression_data, name, p):
    x, y = regression_data(70, p)
    results = []
    try:
        for enabled in (False, True):
            _core.use_avx2(enabled)
            results += _core.resample([_core.prepare_fit(_core.Estimator(name), x, y)], 5, 1)
    finally:
        _core.use_avx2(True)
    np.testing.assert_array_equal(*results)


@every_model
@pytest.mark.parametrize(
    ("x_unit", "x_offset", "y_unit", "y_offset"),
    [(1e-150, 0, 1, 0), (3.7, 0, -1e150, 0), (-1, 1e6, 0.3, -50), (1e100, 0, 1e-100, 0)],
)
def test_units_and_offsets_change_nothing(
    regression_data, name, p, x_unit, x_offset, y_unit, y_offset
):
    x, y = regression_data(41, p)
    plain = rr.fit(x, y, estimator=name)
    moved = rr.fit(x * x_unit + x_offset, y * y_unit + y_offset, estimator=name)
    # A mirrored Nelder-Mead search takes another path to another local minimum.
    tolerance = 0.3 if name == "s_nelder_mead" and x_unit * y_unit < 0 else 1e-5
    tolerance = BACKFITTED.get((name, p), tolerance)
    np.testing.assert_allclose(moved.coef[1:] * x_unit / y_unit, plain.coef[1:], atol=tolerance)
    np.testing.assert_allclose(moved.residuals / y_unit, plain.residuals, atol=5 * tolerance)


@every_model
def test_regression_equivariance(regression_data, name, p):
    x, y = regression_data(41, p)
    added = np.arange(1.0, p + 2)
    change = coef_of(name, x, y + added[0] + x @ added[1:]) - coef_of(name, x, y)
    np.testing.assert_allclose(
        change, added, atol=0.3 if name == "sn_cov" else BACKFITTED.get((name, p), 1e-5)
    )


@pytest.mark.parametrize("name", sorted(set(NAMES) - COLUMNWISE - {"repeated_median"}))
def test_affine_equivariance(regression_data, name):
    x, y = regression_data(41, 2)
    mixing = np.array([[2.0, 0.5], [-1.0, 1.5]])
    np.testing.assert_allclose(
        mixing @ coef_of(name, x @ mixing, y)[1:], coef_of(name, x, y)[1:], atol=1e-6
    )


def slope_with_outliers(regression_data, name, share, leverage):
    x, y = regression_data(200)
    bad = int(200 * share)
    y[:bad] = 1e6 * (2 + np.sin(np.arange(bad)))
    if leverage:
        x[:bad] += 1e3
    return coef_of(name, x, y)[1]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("leverage", [False, True])
def test_breakdown(regression_data, name, leverage):
    share = (LEVERAGE if leverage else VERTICAL)[name]
    assert abs(slope_with_outliers(regression_data, name, share, leverage) - 1) < 2
    too_many = 0.6 if share else 0.1
    assert abs(slope_with_outliers(regression_data, name, too_many, leverage or share > 0) - 1) > 20


@pytest.mark.parametrize("name", ["mm", "s", "lts", "lms", "s1s"])
def test_high_breakdown_holds_when_the_search_uses_subsamples(regression_data, name):
    x, y = regression_data(8000, 3)
    x[:3200] += 10
    y[:3200] = 1e4
    np.testing.assert_allclose(coef_of(name, x, y), [0, 1, 1, 1], atol=1 if name == "s1s" else 0.4)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"repeated_median", "biweight_midcov"}))
@pytest.mark.parametrize("n", [60, 5000])
def test_a_rare_dummy(name, n):
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.normal(size=n), np.isin(np.arange(n), [7, 20, 33])])
    y = x @ [2, 30] + rng.normal(size=n) / 2
    np.testing.assert_allclose(coef_of(name, x, y), [0, 2, 30], atol=1.5)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"repeated_median"}))
@pytest.mark.parametrize("curve", [np.square, np.log])
def test_predictors_that_order_the_rows_alike(name, curve):
    rng = np.random.default_rng(3)
    age = rng.uniform(20, 70, 80)
    x = np.column_stack([age, curve(age) / curve(age).std()])
    truth = 5 + x @ [0.5, -7]
    fit = rr.fit(x, truth + rng.normal(size=80) / 20, estimator=name)
    np.testing.assert_allclose(fit.fitted, truth, atol=0.2)


@pytest.mark.parametrize("name", ["theil_sen", "theil_sen_hd"])
def test_an_interaction_with_an_uncentred_predictor(name):
    rng = np.random.default_rng(3)
    year, treated = rng.uniform(1990, 2020, 80), np.arange(80) % 2
    x = np.column_stack([year, treated, year * treated])
    fit = rr.fit(x, (year - 2000) * (1 + treated) + rng.normal(size=80), estimator=name)
    assert fit.converged
    np.testing.assert_allclose(fit.coef[[1, 3]], 1, atol=0.1)


def test_rounding_from_an_offset_does_not_move_the_percentage_bend():
    tenths = np.random.default_rng(0).integers(1, 8, 60) / 10
    plain = rr.percentage_bend_midvariance(tenths)
    assert rr.percentage_bend_midvariance(tenths + 1e6) == pytest.approx(plain, rel=1e-6)


@every_model
def test_an_exact_fit_has_scale_zero(regression_data, name, p):
    x, _ = regression_data(30, p, "decimal")
    fit = rr.fit(x, 0.3 + x @ np.full(p, 0.1), estimator=name)
    np.testing.assert_allclose(fit.coef, [0.3, *[0.1] * p], atol=1e-8)
    assert fit.scale == 0
    assert fit.converged
    assert not np.isnan(fit.weights if fit.weights is not None else 0).any()


@every_model
def test_a_constant_response_is_the_intercept(regression_data, name, p):
    x, _ = regression_data(30, p)
    np.testing.assert_array_equal(coef_of(name, x, np.full(30, 0.7)), [0.7, *[0] * p])
