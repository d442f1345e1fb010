import numpy as np
import pytest


@pytest.fixture
def regression_data():
    """Makes (x, y) with slopes of 1, in one of the shapes that trip estimators up."""

    def make(n, p=1, shape="heavy", seed=0):
        rng = np.random.default_rng([seed, n, p])
        x = rng.normal(size=(n, p))
        y = x.sum(axis=1) + rng.standard_t(3, size=n)
        if shape == "likert":
            x, y = np.round(1.3 * x), np.round(y)
        elif shape == "tied_y":
            y = np.round(y / 3)
        elif shape == "decimal":
            x, y = np.round(x, 1), np.round(y, 1)
        elif shape == "outliers":
            x[: n // 5] += 5
            y[: n // 5] -= 10
        return x, y

    return make
