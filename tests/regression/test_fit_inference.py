import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import robreg_core as rr
from robreg_core import _core
from robreg_core._inference import resample
from robreg_core._input import check_resampling
from robreg_core.regression._methods.rank import _Gaps

RNG = np.random.default_rng(11)
X = RNG.normal(size=(50, 2))
Y = 1 + X[:, 0] + (1 + np.abs(X[:, 0])) * RNG.normal(size=50)
DESIGN = sm.add_constant(X)
METHODS = [
    *[("ols", m) for m in ("asymptotic", "hc3", "hc4", "wild", "residual_bootstrap", "bootstrap")],
    *[(name, "asymptotic") for name in ("huber", "mm", "s", "rank", "quantile")],
    ("mm", "fixed_scale"),
    (rr.MM(tied=True), "asymptotic"),
    (rr.MM(tied=True), "fixed_scale"),
]
# The spread of Y rises with X, where the sandwich for mm and s is known to fail.
doubted = pytest.mark.filterwarnings("ignore:Some estimates rest on few rows")


@pytest.mark.parametrize(("method", "kind"), [("asymptotic", "nonrobust"), ("hc3", "HC3")])
def test_least_squares_inference_agrees_with_statsmodels(method, kind):
    peer = sm.OLS(Y, DESIGN).fit(cov_type=kind, use_t=True)
    fit = rr.fit(X, Y, estimator="ols")
    result = fit.infer(method)
    np.testing.assert_allclose(result.pvalue, peer.pvalues)
    np.testing.assert_allclose([result.ci_low, result.ci_high], peer.conf_int().T)
    at = fit.infer_at(X[:3], method, confidence_level=0.9)
    limits = peer.get_prediction(DESIGN[:3]).conf_int(alpha=0.1)
    np.testing.assert_allclose([at.ci_low, at.ci_high], limits.T)


def test_sens_interval_and_test_agree_with_scipy():
    x = X[:, 0].round(1)
    row = rr.fit(x, Y, estimator="theil_sen").infer("asymptotic")["x"]
    peer = stats.theilslopes(Y, x)
    np.testing.assert_allclose([*row.ci_low, *row.ci_high], [peer.low_slope, peer.high_slope])
    np.testing.assert_allclose(row.pvalue, stats.kendalltau(x, Y, method="asymptotic").pvalue)


@doubted
@pytest.mark.parametrize(("estimator", "method"), METHODS)
@pytest.mark.parametrize(("x_unit", "y_unit", "offset"), [(1e150, 1e-150, 0), (1, 1e200, 1e9)])
def test_units_and_offsets_change_nothing(estimator, method, x_unit, y_unit, offset):
    def limits(x, y):
        fit = rr.fit(x, y, estimator=estimator)
        slopes = fit.infer(method, n_resamples=99, rng=1).ci_low[1:]
        return slopes, fit.infer_at(x[:2], method, n_resamples=99, rng=1).ci_high

    (slopes, values), (plain_slopes, plain) = limits(X * x_unit + offset, Y * y_unit), limits(X, Y)
    np.testing.assert_allclose(slopes * x_unit / y_unit, plain_slopes, rtol=1e-4)
    np.testing.assert_allclose(values / y_unit, plain, rtol=1e-4)


@doubted
@pytest.mark.parametrize(("estimator", "method"), METHODS)
def test_one_sided_limits_are_two_sided_ones_at_twice_alpha(estimator, method):
    fit = rr.fit(X, Y, estimator=estimator)
    both = fit.infer(method, confidence_level=0.9, rng=1)
    above = fit.infer(method, alternative="greater", rng=1)
    below = fit.infer(method, alternative="less", rng=1)
    tolerance = 0.04 if method == "wild" else 1e-9  # Its two-sided test is symmetric.
    np.testing.assert_allclose(above.ci_low, both.ci_low, atol=tolerance)
    np.testing.assert_allclose(below.ci_high, both.ci_high, atol=tolerance)
    assert np.isposinf(above.ci_high).all()
    assert above.pvalue[0] < 0.05 < 0.95 < below.pvalue[0]


def test_the_wild_bootstrap_equals_refitting_under_the_null():
    options = {"n_resamples": 199, "rng": 4, "workers": 1, "progress": False}
    row = rr.fit(X, Y, estimator="ols").infer("wild", **options)["x2"]
    (signs,), _ = resample(
        [_core.prepare_column_sums(np.eye(50))], check_resampling(**options), _core.sign_sampler(50)
    )
    inverse = np.linalg.pinv(DESIGN)

    def studentized(y, theta):
        residuals = y - y @ inverse.T @ DESIGN.T
        return (y @ inverse[2] - theta) / np.sqrt(residuals**2 @ inverse[2] ** 2 * 50 / 47)

    def pvalue(theta):
        residuals = sm.OLS(Y - theta * X[:, 1], DESIGN[:, :2]).fit().resid
        again = studentized(Y - residuals + signs * residuals, theta)
        return np.mean(np.abs(again) >= abs(studentized(Y, theta)))

    assert row.pvalue[0] == pvalue(0)
    assert pvalue(row.ci_low[0] - 1e-6) <= 0.05 < pvalue(row.ci_low[0] + 1e-6)
    assert pvalue(row.ci_high[0] + 1e-6) <= 0.05 < pvalue(row.ci_high[0] - 1e-6)


@pytest.mark.parametrize("n", [12, 400])
@pytest.mark.parametrize("shape", [np.asarray, np.round, lambda r: np.append(r[1:], 1e200)])
def test_the_quantile_of_gaps_equals_listing_all_pairs(n, shape):
    rng = np.random.default_rng(n)
    residuals, weights = np.sort(shape(rng.normal(size=n))), rng.uniform(size=n)
    i, j = np.triu_indices(n, 1)
    gaps = residuals[j] - residuals[i]
    order = gaps.argsort()
    share = (weights[i] + weights[j])[order].cumsum() / ((n - 1) * weights.sum())
    expected = gaps[order][share.searchsorted(0.8)]
    assert _Gaps(residuals, weights).quantile(0.8) == pytest.approx(expected, rel=1e-12)


def test_drop_in_dispersion():
    stars = rr.fit("log_light ~ log_Te", rr.datasets.load("stars"), estimator="rank").drop_test()
    assert stars.statistic[0] == pytest.approx(2.0987, abs=1e-4)
    assert (stars.df[0], stars.df_den[0]) == (1, 45)
    table = {"y": Y, "x": X[:, 0], "f": np.resize(["a", "b", "c"], 50)}
    fit = rr.fit("y ~ x + f", table, estimator="rank")
    assert fit.drop_test("f").statistic == fit.drop_test(["f[T.b]", "f[T.c]"]).statistic
    assert fit.drop_test("x").pvalue < 0.01 < fit.drop_test("f").pvalue
    with pytest.raises(rr.InputError, match="'x', 'f"):
        fit.drop_test("z")


def test_a_replicate_is_the_fit_to_its_rows():
    y = np.where(np.arange(50) == 4, np.nan, Y)
    result = rr.fit(X, y, estimator="huber").infer(n_resamples=9, rng=2)
    (rows,) = result.resample_rows(5)
    expected = rr.fit(X[rows], y[rows], estimator="huber").coef
    np.testing.assert_allclose(result.replicates[5], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "method"), [("mm", "wild"), ("lts", "asymptotic"), ("theil_sen", "asymptotic")]
)
def test_a_method_that_does_not_apply_suggests_the_default(estimator, method):
    with pytest.raises(rr.InputError, match=f"{method}.*(calibrated|leave method= out)"):
        rr.fit(X, Y, estimator=estimator).infer(method)


@pytest.mark.filterwarnings("ignore::robreg_core.ExactFitWarning")
@pytest.mark.parametrize(
    ("estimator", "method"), [m for m in METHODS if m[1] in ("asymptotic", "hc3", "hc4", "wild")]
)
def test_an_exact_fit_has_no_standard_error(estimator, method):
    with pytest.raises(rr.InputError, match="standard error is zero"):
        rr.fit(X, 0.1 + X @ [0.3, 0.7], estimator=estimator).infer(method)


@pytest.mark.filterwarnings("ignore::robreg_core.ResamplingWarning")
@pytest.mark.parametrize("method", ["bootstrap", "asymptotic"])
@pytest.mark.parametrize(("rare", "untested"), [("c", [3]), ("a", [0, 2, 3])])
def test_a_rare_level_gets_no_test(method, rare, untested):
    labels = np.resize(sorted({"a", "b", "c"} - {rare}), 50)
    labels[:3] = rare
    fit = rr.fit("y ~ x + f", {"y": Y, "x": X[:, 0], "f": labels}, estimator="huber")
    with pytest.warns(rr.SmallSampleWarning, match=r"f\[T.c\]"):
        result = fit.infer(method, n_resamples=99, rng=1)
    assert np.flatnonzero(np.isnan(result.pvalue)).tolist() == untested
    assert np.isfinite(result.estimate).all()


def test_few_rows_give_a_warning():
    with pytest.warns(rr.SmallSampleWarning, match="only 8 rows"):
        rr.fit(X[:8], Y[:8], estimator="ols").infer()


def test_a_hat_value_of_one_is_refused():
    with pytest.raises(rr.InputError, match="row 7 has a hat value of 1"):
        rr.fit(np.c_[X, np.arange(50) == 7], Y, estimator="ols").infer()
