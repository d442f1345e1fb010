import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import robreg_core as rr
from robreg_core import simulate as sim

TWO_LINES = sim.Design((30, 30), ((0, 1), (0, 0)))


def test_measures_match_the_theory_of_least_squares():
    n, runs = 20, 3000
    design = sim.Design(n, (0, 0.5), x=lambda rng, size: np.linspace(-1, 1, size))
    study = sim.run(
        design,
        lambda x, y: rr.fit(x, y, estimator="ols").infer(method="asymptotic"),
        n_replications=runs,
        rng=1,
        workers=1,
    )
    variances = np.array([1 / n, 1 / np.sum(np.linspace(-1, 1, n) ** 2)])
    critical = stats.t.ppf(0.975, n - 2)
    power = stats.ncf.sf(critical**2, 1, n - 2, 0.25 / variances[1])
    mean_sd = stats.chi(n - 2).mean() / np.sqrt(n - 2)
    expected = {
        "rejection_rate": [0.05, power],
        "coverage": [0.95, 0.95],
        "bias": [0, 0],
        "mse": variances,
        "ci_width": 2 * critical * mean_sd * np.sqrt(variances),
    }
    for name, value in expected.items():
        assert (np.abs(getattr(study, name) - value) < 3.5 * getattr(study, f"{name}_se")).all()
    assert study.bias_se == pytest.approx(np.sqrt(variances / runs), rel=0.05)
    assert study.mse_se == pytest.approx(variances * np.sqrt(2 / runs), rel=0.15)
    assert study.coverage_se == pytest.approx([np.sqrt(0.95 * 0.05 / runs)] * 2, rel=0.15)


def test_design_points_use_adjusted_pvalues_and_the_lines_true_distance():
    options = {"estimator": "ols", "at": [-1, 0, 2], "n_replications": 300, "rng": 1}
    study = sim.run(TWO_LINES, rr.compare_lines, **options)
    rejected = study.outcomes["pvalue_adjusted"] <= 0.05
    assert (study.outcomes["truth"] == [-1, 0, 2]).all()
    assert study.rejection_rate == pytest.approx(rejected.mean(axis=0))
    assert study.any_rejection_rate == pytest.approx(rejected.any(axis=1).mean())
    assert study.all_rejection_rate == pytest.approx(rejected.all(axis=1).mean())
    assert study.joint_coverage == pytest.approx(0.95, abs=0.04)


@pytest.mark.parametrize(
    ("design", "procedure", "options"),
    [
        (TWO_LINES, rr.compare_slopes, {"n_resamples": 99}),
        (TWO_LINES.replace(dependence=0.5), rr.compare_lines, {"n_resamples": 99}),
        (TWO_LINES.replace(n=50), rr.ancova, {}),
        (sim.Design(30, ((0, 0), (0, 0), (0, 2))), rr.equal_lines_test, {"n_resamples": 99}),
        (sim.Design(40, (0, 3), response=np.square), rr.linearity_test, {"n_resamples": 99}),
        (sim.Design(40, (0, 1)), rr.correlation, {"method": "spearman"}),
        (sim.Design(30, (1,)), rr.trimmed_t_test, {}),
        (sim.Design(30, ((1,), (0,))), rr.yuen, {}),
        (sim.Design(30, ((1,), (0,)), dependence=0.5), rr.yuen, {}),
        (sim.Design(30, ((1,), (0,))), rr.superiority, {}),
        (sim.Design(30, ((1,), (0,))), stats.ttest_ind, {"equal_var": False}),
        (sim.Design(30, ((1,), (0,), (0,))), rr.trimmed_anova, {}),
        (sim.Design(30, ((1,), (0,), (0,)), dependence=0.5), rr.pairwise, {}),
    ],
)
def test_every_kind_of_procedure_detects_a_large_effect(design, procedure, options):
    study = sim.run(design, procedure, n_replications=20, rng=1, workers=1, **options)
    assert study.n_failed == 0
    assert study.any_rejection_rate >= 0.6


def test_truth_is_a_shift_only_for_procedures_that_estimate_one():
    design, options = sim.Design(30, ((1,), (0,))), {"n_replications": 50, "rng": 1}
    assert abs(sim.run(design, rr.yuen, **options).bias[0]) < 0.15
    assert sim.run(design, rr.superiority, **options).bias is None
    upper = {"statistic": "harrell_davis", "q": 0.9, "n_resamples": 99}
    assert sim.run(sim.Design(30, (0,)), rr.location_test, **upper, **options).bias is None
    stated = sim.run(design, rr.superiority, truth=stats.norm.cdf(-(0.5**0.5)), **options)
    assert abs(stated.bias[0]) < 0.03


def test_a_function_that_passes_no_seed_on_is_still_repeatable():
    def pvalues(seed):
        def test(x, y, group):
            return rr.compare_slopes(x, y, group=group, n_resamples=99)

        return sim.run(TWO_LINES, test, n_replications=5, rng=seed).outcomes["ci_low"]

    assert (pvalues(1) == pvalues(1)).all()
    assert (pvalues(1) != pvalues(2)).all()


def test_a_run_depends_only_on_the_seed_and_its_number():
    study = sim.run(lambda rng: rng.random(), lambda u: u, n_replications=40)
    streams = np.random.SeedSequence(study.seed).spawn(40)
    expected = [np.random.default_rng(stream).random() for stream in streams]
    assert study.outcomes["estimate"][:, 0].tolist() == expected


def test_failures_are_counted_and_left_out():
    def fragile(u):
        if u < 0.2:
            raise ZeroDivisionError("too small")
        return {"pvalue": np.nan if u < 0.3 else 0.0}

    draws = sim.run(lambda rng: rng.random(), lambda u: u, n_replications=200, rng=1)
    u = draws.outcomes["estimate"]
    with pytest.warns(rr.RobregWarning, match=f"{(u < 0.3).sum()} of 200 runs"):
        study = sim.run(lambda rng: rng.random(), fragile, n_replications=200, rng=1)
    assert study.n_failed == (u < 0.3).sum()
    assert study.failures["ZeroDivisionError: too small"] == (u < 0.2).sum()
    assert study.rejection_rate.tolist() == [1]
    assert "too small" in str(study)


def test_warnings_are_counted_not_shown():
    study = sim.run(TWO_LINES.replace(n=10), rr.compare_slopes, estimator="ols", n_replications=7)
    assert study.warnings == {"SmallSampleWarning": 7}


def test_results_may_differ_in_length():
    study = sim.run(
        lambda rng: rng.integers(1, 4), lambda k: {"pvalue": np.zeros(k)}, n_replications=50, rng=1
    )
    assert study.rejection_rate.tolist() == [1, 1, 1]
    assert study.all_rejection_rate == 1


def rare_level(rng):
    f, x = rng.choice(list("abcd"), 30, p=[0.7, 0.24, 0.03, 0.03]), rng.normal(size=30)
    y = 10 * x + 3 * (f == "c") + rng.normal(size=30) / 10
    return "y ~ f + x", {"f": f, "x": x, "y": y}


def as_series(formula, data):
    fit = rr.fit(formula, data, estimator="ols")
    return pd.Series(fit.coef, fit.names)


@pytest.mark.parametrize(
    "procedure",
    [partial(rr.fit, estimator="ols"), as_series, lambda *data: {"estimate": as_series(*data)}],
)
def test_rows_are_matched_by_label_when_a_level_is_absent(procedure):
    truth = {"Intercept": 0, "f[T.b]": 0, "f[T.c]": 3, "f[T.d]": 0, "x": 10}
    study = sim.run(rare_level, procedure, truth=truth, n_replications=40, rng=1, workers=1)
    assert study.labels == tuple(truth)
    assert np.isnan(study.outcomes["estimate"]).any()
    assert np.abs(study.bias).max() < 0.1


@pytest.mark.parametrize(
    ("formula", "unaffected"), [("y ~ f + x", ["x"]), ("y ~ C(f) + x", ["x"]), ("y ~ f * x", [])]
)
def test_a_run_without_the_reference_level_does_not_shift_the_others(formula, unaffected, tmp_path):
    def design(rng):
        f, x = rng.choice([*"abc"][rng.integers(2) :], 40), rng.normal(size=40)
        return formula, pd.DataFrame(
            {"f": f, "x": x, "y": x + 5 * (f != "a") + rng.normal(size=40)}
        )

    options = {"estimator": "ols", "n_replications": 20, "rng": 1, "workers": 1}
    for _ in range(2):
        study = sim.run(design, rr.fit, checkpoint=tmp_path / "a", **options)
    always = ~np.isnan(study.outcomes["estimate"]).any(axis=0)
    assert np.array(study.labels)[always].tolist() == unaffected
    assert study.mean_estimate[:3] == pytest.approx([0, 5, 5], abs=0.5)
    assert str(sim.load(tmp_path / "a")) == str(study)


def test_labels_do_not_depend_on_how_the_runs_were_split(tmp_path):
    def some_rows(rng):
        rows = rng.choice(50, rng.integers(1, 4), replace=False)
        return {"labels": [*rows, "same", "same"], "estimate": [*rows, -1, -2]}

    def run(runs, path):
        return sim.run(lambda rng: (), some_rows, n_replications=runs, rng=1, checkpoint=path)

    for runs in (7, 60, 20):
        split, whole = run(runs, tmp_path / "a"), run(runs, None)
        assert str(split) == str(whole)
        assert whole.mean_estimate.tolist() == [*map(int, whole.labels[:-2]), -1, -2]


def test_labels_that_never_recur_are_refused():
    with pytest.raises(rr.InputError, match="the same one in every run"):
        sim.run(
            sim.Design(5, (0,)), lambda a: {"estimate": 1, "labels": a[:1]}, n_replications=9999
        )


def test_efficiency_pairs_rows_by_label():
    def study(labels):
        def spread(a):
            return {"labels": labels, "estimate": [a[0] * len(label) for label in labels]}

        return sim.run(sim.Design(5, (0,)), spread, truth=0, n_replications=9, rng=1)

    assert study(["a", "bb"]).relative_efficiency(study(["bb", "a"])).value.tolist() == [1, 1]


def test_the_level_follows_the_confidence_level():
    design = sim.Design(20, ((0,), (0,)))
    study = sim.run(design, rr.yuen, confidence_level=0.5, n_replications=300, rng=1)
    assert study.rejection_rate == pytest.approx(1 - study.coverage)


def test_relative_efficiency_of_the_median_and_its_error():
    def efficiency(seed, baseline_seed):
        options = {"truth": 0, "n_replications": 2000, "workers": 1}
        median = sim.run(sim.Design(3, (0,)), lambda a: np.sort(a)[1], rng=seed, **options)
        mean = sim.run(sim.Design(3, (0,)), np.mean, rng=baseline_seed, **options)
        return median.relative_efficiency(mean)

    exact = (1 / 3) / (1 - np.sqrt(3) / np.pi)
    paired, unpaired = efficiency(1, 1), efficiency(1, 2)
    assert abs(paired.value - exact) < 3 * paired.se
    assert abs(unpaired.value - exact) < 3 * unpaired.se
    assert paired.se < 0.7 * unpaired.se


def test_a_study_prints_pickles_and_keeps_labels_as_text():
    study = sim.run(
        sim.Design(5, (0,)), lambda a: {"estimate": a[0], "labels": ["<b>"]}, n_replications=5
    )
    assert "&lt;b&gt;" in study._repr_html_()
    assert str(pickle.loads(pickle.dumps(study))) == str(study)
    assert study.to_frame()["row"].tolist() == ["<b>"]


def test_progress_can_be_shown(capsys):
    sim.run(sim.Design(5, (0,)), np.mean, n_replications=5, progress=True)
    assert "Simulating" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("procedure", "options", "message"),
    [
        ("compare_slopes", {}, "must be a function"),
        (rr.compare_slopes, {"estimator": "theilsen"}, "failed in each.*theil_sen"),
        (rr.compare_slopes, {"estimater": "rank"}, "estimater"),
        (rr.compare_slopes, {"n_replications": 0}, "n_replications"),
        (rr.compare_slopes, {"executor": 4}, "executor must be"),
        (rr.compare_slopes, {"truth": [1, 2, 3]}, "3 for truth"),
        (rr.fit, {}, "group"),
        (rr.trimmed_anova, {}, "no slopes"),
        (lambda x, y, group: "significant", {}, "returned a str"),
        (lambda x, y, group: {"p": 0.1}, {}, "valid ones"),
    ],
)
def test_mistakes_are_named(procedure, options, message):
    with pytest.raises(rr.InputError, match=message):
        sim.run(TWO_LINES, procedure, **options)


def test_a_trend_gets_the_predictor_as_its_time():
    design = sim.Design(n=40, coef=(0, 0.05), x=lambda rng, size: np.arange(size))
    study = sim.run(design, rr.trend, n_replications=200, rng=1, workers=1)
    assert study.mean_estimate[0] == pytest.approx(0.05, abs=0.005)
    assert study.coverage[0] > 0.88
