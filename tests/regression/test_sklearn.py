import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import robreg_core as rr

pytestmark = pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")


@pytest.mark.parametrize(
    ("estimator", "intercept"), [(None, True), (None, False), ("mm", True), (rr.Huber(2.0), True)]
)
def test_scikit_learns_own_checks(estimator, intercept):
    model = rr.sklearn.RobustRegressor(estimator, fit_intercept=intercept)
    results = check_estimator(model, on_skip=None)
    passed = [result["check_name"] for result in results if result["status"] == "passed"]
    assert len(passed) > 40
    assert "check_sample_weight_equivalence_on_dense_data" in passed


@pytest.mark.parametrize("intercept", [True, False])
def test_sample_weights_are_sampling_weights(intercept):
    x, y, w = np.random.default_rng(0).random((3, 60))
    model = rr.sklearn.RobustRegressor(fit_intercept=intercept).fit(x[:, None], y, w)
    expected = rr.fit(x, y, weights=w, weight_type="sampling", intercept=intercept)
    np.testing.assert_allclose(model.predict(x[:, None]), expected.fitted)
    assert (model.intercept_ != 0) == intercept


def test_bagging_works_with_an_estimator_that_takes_only_frequencies():
    x, y, w = np.random.default_rng(0).random((3, 60))
    model = rr.sklearn.RobustRegressor("theil_sen")
    bag = BaggingRegressor(model, n_estimators=2, random_state=0).fit(x[:, None], y)
    rows = bag.estimators_samples_[0]
    assert bag.estimators_[0].coef_ == rr.fit(x[rows], y[rows], estimator="theil_sen").coef[1]
    with pytest.raises(rr.InputError, match="theil_sen cannot take sampling weights"):
        model.fit(x[:, None], y, w)


def test_a_grid_search_prefers_a_robust_estimator_on_the_phone_calls():
    phones = rr.datasets.load("phones")
    search = GridSearchCV(
        make_pipeline(StandardScaler(), rr.sklearn.RobustRegressor()),
        {"robustregressor__estimator": ["ols", rr.LTS(reweight=True)]},
        scoring="neg_median_absolute_error",
        cv=KFold(4, shuffle=True, random_state=0),
    ).fit(phones[["year"]], phones.calls)
    assert search.best_params_["robustregressor__estimator"] == rr.LTS(reweight=True)


def test_constant_features_leave_the_median():
    model = rr.sklearn.RobustRegressor().fit(np.ones((3, 2)), [1, 2, 90])
    assert model.predict([[1, 1]]) == 2
    assert model.fit(np.ones((3, 2)), [1, 2, 90], [3, 1, 1]).predict([[1, 1]]) == 1


def test_a_full_set_of_dummies_gives_the_formula_s_fit():
    gas = rr.datasets.load("whiteside")
    encoder = make_column_transformer((OneHotEncoder(), ["Insul"]), remainder="passthrough")
    features = gas[["Insul", "Temp"]]
    pipeline = make_pipeline(encoder, rr.sklearn.RobustRegressor("huber")).fit(features, gas.Gas)
    expected = rr.fit("Gas ~ Insul + Temp", gas, estimator="huber").fitted
    np.testing.assert_allclose(pipeline.predict(features), expected, rtol=1e-6)


@pytest.mark.parametrize("n", [100, 1000])
@pytest.mark.parametrize("seed", range(5))
def test_spline_features_lose_only_the_one_that_is_redundant(n, seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=(n, 1))
    y = np.log1p(x[:, 0]) + rng.normal(0, 0.5, n)
    features = SplineTransformer(knots="quantile").fit_transform(x)
    model = rr.sklearn.RobustRegressor("ols").fit(features, y)
    expected = features @ np.linalg.lstsq(features, y, rcond=None)[0]
    np.testing.assert_allclose(model.predict(features), expected, atol=1e-6)
    robust = rr.sklearn.RobustRegressor().fit(features, y)
    assert np.median(np.abs(robust.predict(features) - expected)) < 0.1


def test_the_options_of_an_estimator_object_are_nested_parameters():
    x, y = np.random.default_rng(0).normal(size=(2, 60))
    huber = rr.Huber()
    model = rr.sklearn.RobustRegressor(huber).set_params(estimator__c=0.5)
    assert model.get_params()["estimator__c"] == 0.5
    expected = rr.fit(x, y, estimator=rr.Huber(c=0.5)).coef[1:]
    assert model.fit(x[:, None], y).coef_ == pytest.approx(expected)
    assert huber == rr.Huber()
    with pytest.raises(rr.InputError, match="'c', not 'bend'"):
        model.set_params(estimator__bend=1)


def test_no_feature_is_dropped_for_want_of_rows():
    x = np.random.default_rng(0).normal(size=(30, 40))
    with pytest.warns(rr.ExactFitWarning, match="30 rows are too few for 40 features"):
        model = rr.sklearn.RobustRegressor().fit(x, 3 * x[:, -1] + 1)
    assert model.coef_.argmax() == 39
    assert model.predict(x) == pytest.approx(3 * x[:, -1] + 1)
