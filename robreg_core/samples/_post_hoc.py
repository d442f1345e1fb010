"""All pairwise comparisons of trimmed means."""

import itertools
from typing import Any

import numpy as np

from robreg_core._inference import (
    Numbers,
    ResultColumns,
    TrimmedGroup,
    adjusted_rule,
    critical_value,
    hochberg,
    t_rule,
    trimmed_group,
    yuen_difference,
)
from robreg_core._input import (
    Floats,
    Null,
    alpha_of,
    check_alternative,
    check_choice,
    check_null,
    check_trim,
    read_factorial,
    restore_ties,
)
from robreg_core.errors import InputError
from robreg_core.results import Inference, Intervals
from robreg_core.samples._cells import Cells, cell_figure, summarize_cells
from robreg_core.samples._reporting import correction_notes, trimmed_name
from robreg_core.samples._trimmed_tests import rounding_noise, tukey_mclaughlin_se


def pairwise(
    formula: str,
    data: Any,
    *,
    subject: str | None = None,
    trim: float = 0.2,
    adjust: str = "hochberg",
    tie_correction: bool = True,
    levels: Any = None,
    null: Null = 0.0,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
) -> Inference:
    """Compare the trimmed means of every pair of groups.

    Independent groups get Yuen's test. With `subject=`, each pair gets `trimmed_t_test` on its
    difference scores, which is not what paired `yuen` tests.

    Parameters
    ----------
    formula : str
        `"y ~ group"`.
    data : table
        A row per observation.
    subject : str, optional
        The column of ids, for dependent groups. Subjects that lack a level are left out.
    trim : float
        The share removed from each tail.
    adjust : {"hochberg", "smm", "none"}
        How p-values are adjusted. `"smm"`, the Studentized maximum modulus, is for independent
        groups. Unless it is `"none"`, the intervals hold simultaneously: by the maximum modulus
        for independent groups, and by Bonferroni's bound for dependent ones.
    levels : sequence, optional
        The groups to compare, in order.
    null, tie_correction, confidence_level, alternative, nan_policy
        As in `yuen`.

    Returns
    -------
    Inference
        A row per pair, labelled such as `"low - high"`.
    """
    trim = check_trim(trim)
    check_choice("adjust", adjust, ("hochberg", "smm", "none"))
    if adjust == "smm" and subject is not None:
        raise InputError("adjust='smm' is for independent groups; with subject=, use 'hochberg'")
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    design = read_factorial(
        formula,
        data,
        subject=subject,
        levels=levels,
        nan_policy=nan_policy,
        minimum=2,
        max_factors=1,
    )
    design = design._replace(blocks=restore_ties(*design.blocks))
    cells = summarize_cells(design, trim, tie_correction)
    names = [name for (name,) in cells.labels]
    pairs = list(itertools.combinations(range(len(names)), 2))
    labels = [f"{names[i]} - {names[j]}" for i, j in pairs]
    nulls = check_null(null, labels)
    if subject is None:
        title, estimand = "Yuen's test", f"{trimmed_name(trim)} of {design.response}"
        tested = cells.groups
        columns = _independent(cells, pairs, alpha, alternative, adjust, nulls)
    else:
        title = "the Tukey-McLaughlin test on difference scores"
        estimand = f"{trimmed_name(trim)} of differences in {design.response}"
        tested, errors = _difference_scores(design.blocks[0], cells, pairs, trim, tie_correction)
        columns = _dependent(tested, errors, alpha, alternative, adjust, nulls)
    notes = ["The intervals hold simultaneously."] if adjust != "none" and len(pairs) > 1 else []
    return Inference(
        f"Pairwise comparisons by {title}",
        labels,
        groups=names,
        estimand=f"{estimand}, first minus second",
        n_1=[cells.groups[i].n for i, _ in pairs],
        n_2=[cells.groups[j].n for _, j in pairs],
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=adjust,
        n=sum(block.size for block in design.blocks),
        dropped=design.dropped,
        notes=notes + correction_notes(*tested),
        figures={"intervals": Intervals(), "cells": cell_figure(design, cells, trim, alpha)},
        **columns,
    )


def _independent(
    cells: Cells,
    pairs: list[tuple[int, int]],
    alpha: float,
    alternative: str,
    adjust: str,
    null: Numbers,
) -> ResultColumns:
    groups, names = cells.groups, [name for (name,) in cells.labels]
    tests = [
        yuen_difference(groups[i], groups[j], f"groups {names[i]!r} and {names[j]!r}")
        for i, j in pairs
    ]
    estimate, se, df = np.array(tests).T
    return {
        "estimate_1": np.array([groups[i].mean for i, _ in pairs]),
        "estimate_2": np.array([groups[j].mean for _, j in pairs]),
        **adjusted_rule(estimate, se, df, alpha, alternative, adjust, null),
    }


def _difference_scores(
    table: Floats, cells: Cells, pairs: list[tuple[int, int]], trim: float, tie_correction: bool
) -> tuple[list[TrimmedGroup], Floats]:
    """Each pair's differences, summarized, and their standard errors."""
    groups, errors = [], []
    for i, j in pairs:
        name = f"the differences between {cells.labels[i][0]!r} and {cells.labels[j][0]!r}"
        noise = rounding_noise(cells.groups[i], cells.groups[j])
        (scores,) = restore_ties(table[:, i] - table[:, j], noise=2 * noise)
        groups.append(trimmed_group(scores, trim, name, tie_correction=tie_correction))
        errors.append(tukey_mclaughlin_se(groups[-1], trim, name))
    return groups, np.array(errors)


def _dependent(
    scores: list[TrimmedGroup],
    se: Floats,
    alpha: float,
    alternative: str,
    adjust: str,
    null: Numbers,
) -> ResultColumns:
    estimate, df = np.array([group.mean for group in scores]), scores[0].kept - 1
    critical = critical_value(df, alpha if adjust == "none" else alpha / len(scores), alternative)
    columns = t_rule(estimate, se, df, alpha, alternative, null=null, critical=critical)
    if adjust != "none":
        columns["pvalue_adjusted"] = hochberg(columns["pvalue"])
    return columns
