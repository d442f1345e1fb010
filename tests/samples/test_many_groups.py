import itertools
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats
from statsmodels.stats.oneway import anova_oneway

import robreg_core as rr

SIZES = {"f": 2, "g": 3, "h": 2}


def experiment(between, within, seed=1):
    """A shuffled table with unequal groups, and each group's subjects x within-cells values."""
    rng = np.random.default_rng(seed)
    cells = list(itertools.product(*(range(SIZES[name]) for name in within)))
    rows, blocks = [], []
    for j, group in enumerate(itertools.product(*(range(SIZES[name]) for name in between))):
        n = 16 + 3 * j
        blocks.append((1 + j) * rng.standard_t(4, (n, len(cells))) + rng.normal(size=(n, 1)))
        for (i, k), y in np.ndenumerate(blocks[-1]):
            rows.append((y, f"s{j}-{i}", *group, *cells[k]))
    table = pd.DataFrame(rows, columns=["y", "id", *between, *within])
    return table.sample(frac=1, random_state=1), blocks


def johansen_by_definition(blocks, factors, effect):
    means = np.concatenate([stats.trim_mean(block, 0.2) for block in blocks])
    kept = [len(block) - 2 * (len(block) // 5) for block in blocks]
    covariance = linalg.block_diag(
        *(
            np.cov(stats.mstats.winsorize(block, 0.2, axis=0).T) * (len(block) - 1) / (h * (h - 1))
            for block, h in zip(blocks, kept, strict=True)
        )
    )
    parts = [
        np.diff(np.eye(SIZES[f]), axis=0) if f in effect else np.ones((1, SIZES[f]))
        for f in factors
    ]
    contrasts = reduce(np.kron, parts)
    middle = contrasts.T @ np.linalg.inv(contrasts @ covariance @ contrasts.T) @ contrasts
    width, correction = blocks[0].shape[1], 0
    for j, h in enumerate(kept):
        own = slice(j * width, (j + 1) * width)
        share = (covariance @ middle)[own, own]
        correction += (np.trace(share @ share) + np.trace(share) ** 2) / (2 * (h - 1))
    return means @ middle @ means, len(contrasts), correction


@pytest.mark.parametrize(
    ("between", "within"),
    [
        ("fg", ""),
        ("fgh", ""),
        ("f", "g"),
        ("g", "f"),
        ("", "fg"),
        ("fh", "g"),
        ("g", "fh"),
        ("", "fgh"),
    ],
)
def test_every_mix_of_factors_follows_johansen(between, within):
    table, blocks = experiment(between, within)
    names = sorted(between + within)
    result = rr.trimmed_anova(f"y ~ {'*'.join(names)}", table, subject="id" if within else None)
    effects = [e for size in (1, 2, 3) for e in itertools.combinations(names, size)]
    assert list(result.labels) == [":".join(effect) for effect in effects]
    for row, effect in zip(result, effects, strict=True):
        wald, df, correction = johansen_by_definition(blocks, between + within, effect)
        if within:
            assert_allclose(row.df_den, df * (df + 2) / (3 * correction))
            wald /= df + 2 * correction - 6 * correction / (df + 2)
        assert_allclose([row.statistic[0], row.df[0]], [wald, df])


@pytest.mark.parametrize("trim", [0, 0.2])
def test_one_way_matches_statsmodels(trim):
    table, blocks = experiment("g", "")
    result = rr.trimmed_anova("y ~ g", table, trim=trim)
    expected = anova_oneway([block[:, 0] for block in blocks], trim_frac=trim)
    assert_allclose(np.ravel([result.statistic, result.pvalue]), tuple(expected))


@pytest.mark.parametrize(("between", "within"), [("f", ""), ("", "f")])
def test_two_levels_are_yuens_test(between, within):
    table, _ = experiment(between, within)
    options = {"subject": "id" if within else None}
    assert_allclose(
        rr.trimmed_anova("y ~ f", table, **options).pvalue,
        rr.yuen("y ~ f", table, **options).pvalue,
    )


def test_one_within_factor_has_huynh_feldt_degrees_of_freedom():
    table, (block,) = experiment("", "g", seed=2)
    table["y"] *= 1 + 3 * table["g"]
    block = block * [1, 4, 7]
    basis = linalg.helmert(3)
    roots = np.linalg.eigvalsh(basis @ np.cov(block.T) @ basis.T)
    rank = roots.sum() ** 2 / np.sum(roots**2)
    result = rr.trimmed_anova("y ~ g", table, subject="id", trim=0)
    assert result.df[0] < 2
    assert_allclose(result.df, (16 * rank - 2) / (15 - rank))
    assert_allclose(result.statistic, 16 * np.sum((basis @ block.mean(axis=0)) ** 2) / roots.sum())


@pytest.mark.parametrize(("between", "within"), [("g", ""), ("", "g"), ("f", "g"), ("fg", "")])
@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_units_change_nothing(between, within, unit, offset):
    table, _ = experiment(between, within)
    formula, subject = f"y ~ {'*'.join(between + within)}", "id" if within else None
    moved = table.assign(y=table["y"] * unit + offset)
    plain = rr.trimmed_anova(formula, table, subject=subject)
    assert_allclose(
        rr.trimmed_anova(formula, moved, subject=subject).pvalue, plain.pvalue, rtol=1e-5
    )


@pytest.mark.parametrize(
    ("call", "formula"),
    [(rr.trimmed_anova, "y ~ g"), (rr.trimmed_anova, "y ~ g * h"), (rr.pairwise, "y ~ g")],
)
def test_a_purely_additive_table_has_no_standard_error(call, formula):
    table, _ = experiment("", "gh" if "h" in formula else "g")
    table["y"] = np.sqrt(pd.factorize(table["id"])[0]) + 0.1 * table["g"]
    with pytest.raises(rr.InputError, match="standard error"):
        call(formula, table, subject="id")


def test_pairwise_rows_are_yuens_tests():
    table, _ = experiment("g", "")
    result = rr.pairwise("y ~ g", table, adjust="none", levels=[2, 0, 1])
    assert list(result.labels) == ["2 - 0", "2 - 1", "0 - 1"]
    assert result.pvalue_adjusted is None
    single = rr.yuen("y ~ g", table, levels=(2, 1)).to_frame()
    assert_allclose(result["2 - 1"].to_frame(), single.drop(columns="effect_size"))


def test_dependent_pairs_test_difference_scores():
    table, (block,) = experiment("", "g")
    result = rr.pairwise("y ~ g", table, subject="id")["0 - 2"]
    single = rr.trimmed_t_test(block[:, 0] - block[:, 2], confidence_level=1 - 0.05 / 3)
    assert_allclose([result.pvalue, result.ci_low], [single.pvalue, single.ci_low])
    with pytest.raises(rr.InputError, match="independent"):
        rr.pairwise("y ~ g", table, subject="id", adjust="smm")


def test_too_many_cells_are_refused():
    with pytest.raises(rr.InputError, match="limit is 500"):
        rr.pairwise("y ~ g", {"y": np.arange(1200.0), "g": np.arange(1200) // 2})
