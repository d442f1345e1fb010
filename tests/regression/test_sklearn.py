import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import robreg_core as rr

pytestmark = pytest.mark.filterwarnings("ignore::robreg_core.RobregWarning")


@pytest.mark.parametrize("estimator", ["mm", rr.Huber(2.0)])
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(rr.sklearn.RobustRegressor(estimator), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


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


def test_a_full_set_of_dummies_gives_the_formula_s_fit():
    gas = rr.datasets.load("whiteside")
    encoder = make_column_transformer((OneHotEncoder(), ["Insul"]), remainder="passthrough")
    features = gas[["Insul", "Temp"]]
    pipeline = make_pipeline(encoder, rr.sklearn.RobustRegressor("huber")).fit(features, gas.Gas)
    expected = rr.fit("Gas ~ Insul + Temp", gas, estimator="huber").fitted
    np.testing.assert_allclose(pipeline.predict(features), expected, rtol=1e-6)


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
