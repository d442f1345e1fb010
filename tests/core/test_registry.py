"""Properties that every registered estimator has, or is known to lack."""

import dataclasses
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import robreg_core as rr
from robreg_core import _core
from robreg_core.estimators import resolve_estimator

pytestmark = pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")

ENTRIES = {entry.name: entry for entry in _core.registry()}
NAMES = list(ENTRIES)
MODELS = [
    (name, p) for name in NAMES for p in (1, 3) if p <= ENTRIES[name].abilities.most_predictors
]
SEVERAL_PREDICTORS = [name for name, p in MODELS if p > 1]
every_model = pytest.mark.parametrize(("name", "p"), MODELS)

# These treat the predictors one at a time, so mixing them changes the fit.
COLUMNWISE = {"theil_sen", "theil_sen_hd", "skipped", "biweight_midcov", "s_nelder_mead", "sn_cov"}
# Back-fitting ends where no predictor has a median slope left, which can be a small region.
MANY_FIXED_POINTS = {"theil_sen", "skipped"}
# These give a gross outlier no weight at all.
REJECTING = {"mm", "s", "lts", "skipped", "biweight_midcov", "sn_cov"}
# The share of gross outliers that each is shown to withstand, with one predictor.
VERTICAL = dict.fromkeys(NAMES, 0.2) | {"ols": 0, "sn_cov": 0.1}
VERTICAL |= dict.fromkeys(["mm", "s", "lts", "lms", "s1s", "repeated_median", "quantile"], 0.4)
LEVERAGE = dict.fromkeys(NAMES, 0) | {
    **dict.fromkeys(["mm", "s", "lts", "lms", "s1s"], 0.4),
    "repeated_median": 0.3,
    **dict.fromkeys(["theil_sen", "theil_sen_hd", "skipped", "passing_bablok"], 0.2),
    **dict.fromkeys(["s_nelder_mead", "biweight_midcov", "sn_cov"], 0.1),
}


def coef_of(name, x, y):
    return rr.fit(x, y, estimator=name).coef


def test_python_and_the_core_know_the_same_estimators():
    assert sorted(rr.estimator_names()) == sorted(NAMES)


def options_of(kind):
    return [(name, rule) for name in NAMES for rule in ENTRIES[name].options if rule.kind in kind]


@pytest.mark.parametrize(("name", "rule"), options_of({"number", "rows"}))
def test_both_languages_keep_to_an_option_s_range(name, rule):
    low, high, ends = rule.range
    inside = {low: ends[0] == "[", high: ends[1] == "]", low - 0.1: False, np.nan: False}
    for make in (
        lambda options: dataclasses.replace(resolve_estimator(name), **options),
        lambda options: _core.Estimator(name, options),
    ):
        for value, valid in inside.items():
            with nullcontext() if valid else pytest.raises(rr.InputError, match="a number in"):
                make({rule.name: value})


@pytest.mark.parametrize(("name", "rule"), options_of({"choice"}))
def test_both_languages_list_an_option_s_choices(name, rule):
    message = f"{rule.name} must be one of {', '.join(map(repr, rule.choices))}, not 'other'"
    with pytest.raises(rr.InputError, match=message):
        dataclasses.replace(resolve_estimator(name), **{rule.name: "other"})
    with pytest.raises(rr.InputError, match=message):
        _core.Estimator(name, {rule.name: "other"})


@pytest.mark.parametrize("name", sorted(set(NAMES) - set(SEVERAL_PREDICTORS)))
@pytest.mark.parametrize("call", [_core.fit, _core.prepare_fit])
def test_too_many_predictors_are_refused(regression_data, name, call):
    with pytest.raises(rr.InputError, match=f"{name} takes"):
        call(_core.Estimator(name), _core.Data(*regression_data(30, 3)))


@pytest.mark.parametrize(
    ("name", "option", "default"), [("s", "breakdown", 0.5), ("mm", "efficiency", 0.95)]
)
def test_the_default_cutoffs_solve_their_equations(regression_data, name, option, default):
    fixed, solved = (
        _core.fit(_core.Estimator(name, {option: value}), _core.Data(*regression_data(30))).details[
            "tuning"
        ]
        for value in (default, np.nextafter(default, 0))
    )
    np.testing.assert_allclose(fixed, solved, rtol=1e-13)


def assert_as_good(name, x, y, coef, plain):
    """`coef` is the plain fit or, where the definition has several solutions, another of them."""
    if np.allclose(coef, plain.coef, rtol=0, atol=1e-6):
        return
    residuals = y - coef[0] - x @ coef[1:]
    if name == "s_nelder_mead":
        # A local search promises no more than this, and rounding or a mirror changes its path.
        start = rr.percentage_bend_midvariance(rr.fit(x, y, estimator="mm").residuals)
        assert rr.percentage_bend_midvariance(residuals) <= start * (1 + 1e-9)
        assert np.median(residuals) == pytest.approx(0, abs=1e-6)
    elif name == "s1s" and plain.scale == 0:
        # It keeps an exact LTS start, and repeated rows can leave several.
        assert objective("lts", residuals, x.shape[1]) == pytest.approx(0, abs=1e-18)
    elif name in MANY_FIXED_POINTS:
        kept = slice(None) if plain.weights is None else plain.weights > 0
        for column in x[kept].T:
            left = coef_of("theil_sen", column, residuals[kept])
            np.testing.assert_allclose(left, 0, atol=1e-6)
    else:
        assert objective(name, residuals, x.shape[1]) == pytest.approx(plain.objective, abs=1e-9)


def assert_replicates_are_plain_fits(name, x, y, replicates, rows_of, checked):
    """Returns how many are another solution than the plain fit."""
    others = 0
    for b in checked:
        rows = rows_of(b)
        try:
            plain = rr.fit(x[rows], y[rows], estimator=name)
        except rr.InputError:
            assert np.isnan(replicates[b]).all()
            continue
        assert_as_good(name, x[rows], y[rows], replicates[b], plain)
        others += not np.allclose(replicates[b], plain.coef, rtol=1e-6, atol=1e-6)
    return others


def objective(name, residuals, p):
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
    others = assert_replicates_are_plain_fits(
        name, x, y, result.replicates, lambda b: result.resample_rows(b)[0], range(19)
    )
    # Nelder-Mead's objective jumps at repeated rows, and now and then rounding picks the side.
    assert others <= (1 if (name, p) == ("s_nelder_mead", 3) else 0)


def test_counts_equal_repeated_rows_where_the_fit_does_not_converge(regression_data):
    x, y = regression_data(25, 5, "outliers")
    estimator = _core.Estimator("theil_sen_hd")
    prepared = _core.prepare_fit(estimator, _core.Data(x, y))
    unconverged = 0
    for rows in np.sort(np.random.default_rng(0).integers(25, size=(12, 25))):
        plain = _core.fit(estimator, _core.Data(x[rows], y[rows]))
        unconverged += not plain.converged
        counts = np.bincount(rows, minlength=25)
        np.testing.assert_allclose(prepared.evaluate(counts), plain.coef, atol=1e-6)
    assert unconverged > 0


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32), n=st.integers(8, 60), levels=st.integers(2, 7))
def test_counts_equal_repeated_rows_with_ties(name, seed, n, levels):
    rng = np.random.default_rng(seed)
    x = np.r_[0, 1, rng.integers(levels, size=n - 2)][:, None].astype(float)
    y = x[:, 0] + rng.normal(size=n)
    x[-2:], y[-2:] = x[:2], y[:2]
    prepared = _core.prepare_fit(_core.Estimator(name), _core.Data(x, y))
    (replicates,) = _core.resample([prepared], 17, seed)
    for b in (0, 16):
        counts = np.bincount(_core.resample_rows(n, seed, b, 0), minlength=n)
        np.testing.assert_allclose(prepared.evaluate(counts), replicates[b], atol=1e-10)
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
            results += _core.resample(
                [_core.prepare_fit(_core.Estimator(name), _core.Data(x, y))], 5, 1
            )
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
    if name == "passing_bablok":  # It is defined for two measurements in one unit.
        y_unit = x_unit
    plain = rr.fit(x, y, estimator=name)
    moved = rr.fit(x * x_unit + x_offset, y * y_unit + y_offset, estimator=name)
    slopes = moved.coef[1:] * x_unit / y_unit
    intercept = np.mean(y - x @ slopes - moved.residuals / y_unit)
    np.testing.assert_allclose(moved.residuals / y_unit, y - intercept - x @ slopes, atol=1e-6)
    assert plain.converged
    assert moved.converged
    mirrored_search = name == "s_nelder_mead" and x_unit * y_unit < 0
    if p > 1 and (mirrored_search or name in MANY_FIXED_POINTS):
        assert_as_good(name, x, y, np.r_[intercept, slopes], plain)
    else:
        np.testing.assert_allclose(np.r_[intercept, slopes], plain.coef, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "p"), [(name, p) for name, p in MODELS if ENTRIES[name].abilities.is_equivariant]
)
@pytest.mark.parametrize("seed", range(4))
def test_regression_equivariance(regression_data, name, p, seed):
    x, y = regression_data(41, p, seed=seed)
    added = np.arange(1.0, p + 2)
    coef = coef_of(name, x, y + added[0] + x @ added[1:]) - added
    plain = rr.fit(x, y, estimator=name)
    if p > 1 and name in MANY_FIXED_POINTS:
        assert_as_good(name, x, y, coef, plain)
    else:
        np.testing.assert_allclose(coef, plain.coef, atol=1e-6)


@pytest.mark.parametrize("p", [1, 3])
@pytest.mark.parametrize("added", [0, 3])
def test_sn_cov_is_least_squares_on_the_rows_that_it_keeps(regression_data, p, added):
    """Which rows those are depends on the slopes, so it is not regression equivariant."""
    x, y = regression_data(41, p, "outliers")
    y += added * x.sum(axis=1)
    fit = rr.fit(x, y, estimator="sn_cov")
    kept = fit.weights > 0
    assert not kept[:8].any()
    np.testing.assert_allclose(fit.coef, coef_of("ols", x[kept], y[kept]), atol=1e-10)


@pytest.mark.parametrize("name", sorted(set(SEVERAL_PREDICTORS) - COLUMNWISE))
def test_affine_equivariance(regression_data, name):
    x, y = regression_data(41, 2)
    mixing = np.array([[2.0, 0.5], [-1.0, 1.5]])
    np.testing.assert_allclose(
        mixing @ coef_of(name, x @ mixing, y)[1:], coef_of(name, x, y)[1:], atol=1e-6
    )


def slope_with_outliers(regression_data, name, share, leverage, distance=1e6, noise=1):
    x, y = regression_data(200)
    y = x[:, 0] + noise * (y - x[:, 0])
    bad = int(200 * share)
    y[:bad] = distance * (2 + np.sin(np.arange(bad)))
    if leverage:
        x[:bad] += 1e3
    return coef_of(name, x, y)[1]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("leverage", [False, True])
def test_breakdown(regression_data, name, leverage):
    share = (LEVERAGE if leverage else VERTICAL)[name]
    slope = partial(slope_with_outliers, regression_data, name)
    # Below the breakdown point the bias does not grow with the outliers, and ends with the noise.
    near = slope(share, leverage)
    assert slope(share, leverage, distance=1e12) == pytest.approx(near, abs=1e-6)
    assert slope(share, leverage, noise=0) == pytest.approx(1, abs=1e-6)
    if name in REJECTING:
        assert near == pytest.approx(1, abs=0.1)  # About one standard error.
    # Above it the slope follows them.
    too_many = (0.6, True) if share else (0.1, leverage)
    assert abs(slope(*too_many, distance=1e12)) > 1e5 * abs(slope(*too_many)) > 1e6


def test_those_that_declare_it_resist_leverage():
    assert all(LEVERAGE[name] > 0 for name in NAMES if ENTRIES[name].abilities.resists_leverage)


@pytest.mark.parametrize(
    ("name", "shift"), [("mm", 10), ("s", 10), ("lts", 10), ("lms", 10), ("s1s", 1e3)]
)
def test_high_breakdown_holds_when_the_search_uses_subsamples(regression_data, name, shift):
    """The step of s1s rejects no row: a leverage point only loses influence with distance."""
    x, y = regression_data(8000, 3)
    x[:3200] += shift
    y[:3200] = 1e3 * shift
    np.testing.assert_allclose(coef_of(name, x, y), [0, 1, 1, 1], atol=0.15)


@pytest.mark.parametrize("name", sorted(set(SEVERAL_PREDICTORS) - {"biweight_midcov"}))
@pytest.mark.parametrize("n", [60, 5000])
def test_a_rare_dummy(name, n):
    rng = np.random.default_rng(1)
    x = np.column_stack([rng.normal(size=n), np.isin(np.arange(n), [7, 20, 33])])
    y = x @ [2, 30] + rng.normal(size=n) / 2
    np.testing.assert_allclose(coef_of(name, x, y), [0, 2, 30], atol=0.5)  # One error's deviation.


@pytest.mark.parametrize("name", SEVERAL_PREDICTORS)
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
