"""Analysis of variance for trimmed means, without the assumption of equal variances."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from robreg_core._inference import (
    Numbers,
    ResultColumns,
    box_f,
    explanatory_effect_size,
    johansen_chi2,
    johansen_f,
    johansen_wald,
    samples_and_trim,
    winsorize,
)
from robreg_core._input import (
    Factorial,
    Floats,
    check_choice,
    check_flag,
    check_trim,
    read_factorial,
)
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.results import Inference
from robreg_core.samples._cells import (
    Cells,
    borrow_among_cells,
    cell_figure,
    contrast_noise,
    covariance_roots,
    relative_means,
    summarize_cells,
    widen_skewed_cells,
)
from robreg_core.samples._reporting import UNTRIMMED_NOTE, correction_notes, trimmed_name
from robreg_core.samples._trimmed_tests import rounding_noise

_FIGURE_ALPHA = 0.05
_FEW_CONTRASTS = 4
# With n - 1 dimensions in all, the denominator of Huynh and Feldt's epsilon is 0 but for this.
_ROUNDED_RANK = 1e-9


def trimmed_anova(
    formula: str,
    data: Any,
    *,
    subject: str | None = None,
    trim: float = 0.2,
    method: str | None = None,
    tie_correction: bool = True,
    skew_correction: bool = True,
    levels: Any = None,
    nan_policy: str = "omit",
) -> Inference:
    """Test the effects of one, two or three factors on trimmed means.

    Groups may differ in size and variance. There may be more occasions than subjects.

    Parameters
    ----------
    formula : str
        Such as `"y ~ f * g"`. Every term is a factor, also a numeric one. Main effects are those
        of the fully crossed design, with equal weight for each cell, also in `"y ~ f + g"`.
    data : table
        A row per observation.
    subject : str, optional
        The column of ids. A factor that varies inside a subject is then a within-subject factor,
        and subjects that lack one of its levels are left out.
    trim : float
        The share removed from each tail of each cell. With one factor, 0 gives Welch's test.
    method : {"johansen", "box"}, optional
        `"johansen"` is the published test: Johansen's (1980) or, for one within-subject factor
        alone, Huynh and Feldt's (1976). It is the default where the groups are large enough for
        the number of contrasts. Elsewhere that is `"box"`, which inverts no covariance.
    tie_correction : bool
        As in `yuen`.
    skew_correction : bool
        As in `yuen`, for Johansen's test of one between-subject factor; with three or more
        groups, up to 29 values.
    levels : sequence or dict, optional
        The labels to keep, in order; for several factors, a dict by factor.
    nan_policy : {"omit", "raise"}
        Whether rows with a missing value are left out or refused.

    Returns
    -------
    Inference
        A row per effect: main effects, then interactions. `statistic` is F where there is a
        `df_den`, and otherwise Johansen's Q. One between-subject factor gets an `effect_size`.
    """
    asked, ties = check_trim(trim), check_flag("tie_correction", tie_correction)
    if method is not None:
        check_choice("method", method, ("johansen", "box"))
    design = read_factorial(formula, data, subject=subject, levels=levels, nan_policy=nan_policy)
    blocks, trim = samples_and_trim(design.blocks, asked, ties)
    design = design._replace(blocks=blocks)
    cells = summarize_cells(design, trim, ties)
    if trim != asked:
        cells = borrow_among_cells(design, cells)
    effects = sorted(design.terms, key=lambda term: (len(term), term))
    labels = [":".join(design.factors[factor] for factor in effect) for effect in effects]
    matrices = {
        label: _term_contrasts(design, cells, effect)
        for effect, label in zip(effects, labels, strict=True)
    }
    large_enough = _suits_published_test(design, cells, max(map(len, matrices.values())))
    published = large_enough if method is None else method == "johansen"
    if check_flag("skew_correction", skew_correction) and published and design.within == (False,):
        cells = widen_skewed_cells(design, cells)
    if not published:
        columns, form = _box(design, cells, matrices), "Box-type F test"
    elif design.within == (True,):
        columns, form = _one_within_factor(design, cells), "F test with Huynh-Feldt df"
    else:
        columns = _johansen(design, cells, matrices)
        if not large_enough:
            warn(
                "the groups are too small for so many levels, so Johansen's test may reject far "
                "too often; leave out method=",
                SmallSampleWarning,
            )
        form = "Johansen's F test" if "df_den" in columns else "Johansen's adjusted chi-square test"
    if design.within == (False,):
        samples, means = [b[:, 0] for b in design.blocks], [group.mean for group in cells.groups]
        columns["effect_size"] = explanatory_effect_size(samples, means, trim)
    within = [name for name, flag in zip(design.factors, design.within, strict=True) if flag]
    notes = [f"Within subjects: {', '.join(within)}."] if within else []
    return Inference(
        f"ANOVA of {trimmed_name(trim)}s of {design.response}: {form}",
        labels,
        n=sum(block.size for block in design.blocks),
        dropped=design.dropped,
        notes=notes + [UNTRIMMED_NOTE] * (trim != asked) + correction_notes(*cells.groups),
        figures={"cells": cell_figure(design, cells, trim, _FIGURE_ALPHA)},
        **columns,
    )


def _suits_published_test(design: Factorial, cells: Cells, contrasts: int) -> bool:
    """Whether the smallest group can estimate the covariance of so many contrasts.

    The bounds come from simulation. Independent cells have no correlations to estimate, and Huynh
    and Feldt's test inverts nothing, though it grows timid with many levels.
    """
    degrees = min(group.kept for group in cells.groups) - 1
    if design.within == (True,) and contrasts <= _FEW_CONTRASTS:
        return True
    if any(design.within):
        return contrasts == 1 or degrees >= 4 * (contrasts - 1)
    return degrees >= (2 if contrasts <= _FEW_CONTRASTS else 4) * (contrasts - 2)


def _no_spread(label: str) -> InputError:
    return InputError(
        f"the effect {label} has a standard error of zero: too many cells are constant after "
        "Winsorizing, or there are too few subjects for so many levels"
    )


def _f_test(statistic: Numbers, df: Numbers, df_den: Numbers) -> ResultColumns:
    from scipy import special

    pvalue = np.asarray(special.fdtrc(df, df_den, statistic), np.float64)
    return {"statistic": statistic, "df": df, "df_den": df_den, "pvalue": pvalue}


def _one_within_factor(design: Factorial, cells: Cells) -> ResultColumns:
    n, kept, contrasts = cells.groups[0].n, cells.groups[0].kept, len(cells.groups) - 1
    errors = winsorize(design.blocks[0], [group.pulled_in for group in cells.groups])
    errors -= errors[0].copy()
    errors -= errors.mean(axis=0)
    errors -= errors.mean(axis=1, keepdims=True)
    unit = np.abs(errors).max()
    if unit <= 2 * rounding_noise(*cells.groups):
        raise _no_spread(design.factors[0])
    errors /= unit
    gram = errors.T @ errors
    means = relative_means(cells) / unit
    statistic = kept * (kept - 1) * np.sum((means - means.mean()) ** 2) / gram.trace()
    rank = gram.trace() ** 2 / np.sum(gram**2)
    denominator = contrasts * (n - 1 - rank)
    epsilon = min(1.0, (n * rank - 2) / denominator) if denominator > _ROUNDED_RANK else 1.0
    return _f_test(statistic, contrasts * epsilon, contrasts * epsilon * (kept - 1))


def _term_contrasts(design: Factorial, cells: Cells, term: tuple[int, ...]) -> Floats:
    """Those of all the effects that the term pools, as `a:b` does in `a / b`."""
    shapes = (
        tuple((len(design.levels[f]), f in effect) for f in cells.order)
        for effect in design.effects(term)
    )
    return np.concatenate(list(map(_contrast_matrix, shapes)))


@lru_cache(maxsize=32)
def _contrast_matrix(factors: tuple[tuple[int, bool], ...]) -> Floats:
    """For each factor, its number of levels and whether it is in the effect."""
    matrix: Floats = np.ones((1, 1))
    for size, used in factors:
        part = np.diff(np.eye(size), axis=0) if used else np.ones((1, size))
        matrix = np.kron(matrix, part).astype(np.float64)
    return matrix


def _box(design: Factorial, cells: Cells, matrices: dict[str, Floats]) -> ResultColumns:
    means, roots = relative_means(cells), covariance_roots(design, cells)
    rows = []
    for label, contrasts in matrices.items():
        row = box_f(contrasts, means, roots, cells.groups, contrast_noise(cells, roots))
        if row is None:
            raise _no_spread(label)
        rows.append(row)
    return _f_test(*np.array(rows).T)


def _johansen(design: Factorial, cells: Cells, matrices: dict[str, Floats]) -> ResultColumns:
    means, roots = relative_means(cells), covariance_roots(design, cells)
    n_groups, width = roots.shape[:2]
    degrees = np.array([group.kept - 1 for group in cells.groups[::width]])
    noise = contrast_noise(cells, roots)
    rows = []
    for label, contrasts in matrices.items():
        df = len(contrasts)
        spread = np.einsum("qgi,gij->qgj", contrasts.reshape(df, n_groups, width), roots)
        whitening, correction, singular = johansen_wald(spread, degrees)
        if singular[-1] <= noise:
            raise _no_spread(label)
        length = math.hypot(*(contrasts @ means @ whitening))
        rows.append((length * length, df, correction))

    walds, dfs, corrections = np.array(rows).T
    if len(design.factors) > 1 and width == 1:
        pvalue = np.array([johansen_chi2(*row) for row in rows])
        return {"statistic": walds, "df": dfs, "pvalue": pvalue}
    return _f_test(*johansen_f(walds, dfs, corrections))
