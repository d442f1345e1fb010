"""`pairwise`: the contrasts that follow an analysis of variance of trimmed means."""

from typing import Any, NamedTuple

import numpy as np

from robreg_core._inference import (
    Numbers,
    ResultColumns,
    Spreads,
    adjust_split_t,
    adjusted_rule,
    critical_value,
    hochberg,
    max_t_rule,
    samples_and_trim,
    split_t_rule,
    t_rule,
)
from robreg_core._inference.rules import require_spread
from robreg_core._input import (
    Compare,
    Contrasts,
    Factorial,
    Floats,
    Null,
    Strata,
    alpha_of,
    check_alternative,
    check_choice,
    check_flag,
    check_null,
    check_trim,
    listing,
    read_strata,
)
from robreg_core.errors import InputError
from robreg_core.results import SIMULTANEOUS_NOTE, Figure, Inference, Intervals
from robreg_core.samples._cells import (
    Cells,
    borrow_among_cells,
    cell_figure,
    summarize_cells,
    widen_skewed_cells,
)
from robreg_core.samples._contrasts import (
    Estimated,
    cell_contrasts,
    of_cell_means,
    of_independent_pairs,
    of_scores,
)
from robreg_core.samples._reporting import UNTRIMMED_NOTE, correction_notes, trimmed_name

_MOST_JOINT_ROWS = 2000


class _Part(NamedTuple):
    """The contrasts in one level of `by`."""

    design: Factorial
    cells: Cells
    contrasts: Contrasts
    estimated: Estimated
    trim: float


def pairwise(
    formula: str,
    data: Any,
    *,
    by: str | None = None,
    compare: Compare = "pairwise",
    subject: str | None = None,
    trim: float = 0.2,
    adjust: str | None = None,
    tie_correction: bool = True,
    levels: Any = None,
    null: Null = 0.0,
    confidence_level: float = 0.95,
    alternative: str = "two-sided",
    nan_policy: str = "omit",
) -> Inference:
    """Compare trimmed means: every pair of groups, each with a control, or by your own weights.

    Independent groups get Yuen's test. One within-subject factor gets `trimmed_t_test` on each
    subject's difference scores, which is not what paired `yuen` tests; where most of a row's scores
    are equal, `tie_correction` tests their mean, with gross ones pulled in. Two factors get
    contrasts of the cells' trimmed means, as in `trimmed_anova`.

    Parameters
    ----------
    formula : str
        `"y ~ f"`; or `"y ~ f * g"` for the contrasts of f and of g, each averaged over the other,
        then those of the interaction, which `"y ~ f + g"` leaves out.
    data : table
        A row per observation.
    by : str, optional
        A column within each of whose levels the contrasts are made, from those rows alone.
    compare : {"pairwise", "control"} or dict
        Every pair, each other level minus the first, or a dict from a label to weights: a list over
        the levels, or a dict by level. With two factors, the levels are the cells `(f, g)`.
    subject : str, optional
        The column of ids, for dependent groups. Subjects that lack a level are left out.
    trim : float
        The share removed from each tail.
    adjust : {"max_t", "holm", "hochberg", "smm", "none"}, optional
        How all the rows are adjusted together. By default `"hochberg"` for the pairs of one factor
        without `by`; `"max_t"`, the rows' joint law, for two factors; and otherwise `"holm"`. Under
        these two the intervals agree with the p-values. `"smm"` is for independent groups.
    levels : sequence or dict, optional
        The groups to compare, in order; or a dict of them by factor, which may include `by`.
    null, tie_correction, confidence_level, alternative, nan_policy
        As in `yuen`.

    Returns
    -------
    Inference
        A row per contrast, labelled such as `"low - high"` or `"low - high | sex = f"`. The levels
        of `by` vary slowest.
    """
    trim, ties = check_trim(trim), check_flag("tie_correction", tie_correction)
    if adjust is not None:
        check_choice("adjust", adjust, ("max_t", "holm", "hochberg", "smm", "none"))
    if adjust == "smm" and subject is not None:
        raise InputError("adjust='smm' is for independent groups; with subject=, use 'hochberg'")
    alpha, alternative = alpha_of(confidence_level), check_alternative(alternative)
    strata = read_strata(formula, data, by, subject=subject, levels=levels, nan_policy=nan_policy)
    parts: list[_Part] = []
    labels: list[str] = []
    untrimmed = []
    for name, design in zip(strata.names, strata.designs, strict=True):
        try:
            parts.append(_part(design, compare, strata, trim, ties))
        except InputError as error:
            raise InputError(f"where {name}, {error}" if name else str(error)) from None
        own = [f"{label} | {name}" if name else label for label in parts[-1].contrasts.labels]
        labels += own
        untrimmed += [own[k] for k in parts[-1].estimated.untrimmed]
    design, of_pairs = strata.designs[0], bool(parts[0].contrasts.pairs)
    all_pairs = of_pairs and compare == "pairwise"
    if adjust is None and len(design.factors) > 1 and len(labels) <= _MOST_JOINT_ROWS:
        adjust = "max_t"
    adjust = adjust or ("hochberg" if all_pairs and by is None else "holm")
    columns = _test(parts, alpha, alternative, adjust, check_null(null, labels))

    own_trim = 0.0 if len(untrimmed) == len(labels) else trim
    measure = trimmed_name(own_trim)
    title = "Yuen's test" if own_trim == trim else "Welch's test"
    estimand = f"{measure} of {design.response}"
    if design.within == (True,):
        scores = "difference" if of_pairs else "contrast"
        test = "the Tukey-McLaughlin test" if own_trim == trim else "Student's t test"
        title = f"{test} on {scores} scores"
        estimand = f"{measure} of {scores}s in {design.response}"
    elif not of_pairs:
        estimand = f"contrast of the {measure}s of {design.response}"
    notes = _notes(parts, strata, adjust not in ("holm", "none") and len(labels) > 1)
    if untrimmed:
        some = f" That holds for {listing(untrimmed)}, whose estimates are means."
        notes.append(UNTRIMMED_NOTE + some * (own_trim > 0))
    sides: dict[str, Any] = {}
    for side in (0, 1) if of_pairs else ():
        groups = [part.cells.groups[pair[side]] for part in parts for pair in part.contrasts.pairs]
        sides[f"n_{side + 1}"] = [group.n for group in groups]
        if not any(design.within):
            sides[f"estimate_{side + 1}"] = [group.mean for group in groups]
    names = [str(level) for level in strata.levels[0]] if of_pairs else []
    return Inference(
        f"{'Pairwise comparisons' if all_pairs else 'Contrasts'} by {title}",
        labels,
        # Two names head the columns of the first and the second group.
        groups=names[::-1] if len(names) == 2 and not all_pairs else names,
        estimand=estimand + ", first minus second" * of_pairs,
        confidence_level=confidence_level,
        alternative=alternative,
        adjust=adjust,
        n=sum(block.size for part in parts for block in part.design.blocks),
        dropped=strata.dropped,
        notes=notes,
        figures=_figures(parts, strata, by, alpha),
        **sides,
        **columns,
    )


def _part(design: Factorial, compare: Compare, strata: Strata, asked: float, ties: bool) -> _Part:
    contrasts = cell_contrasts(design, compare, strata.levels)
    blocks, trim = samples_and_trim(design.blocks, asked, ties)
    design = design._replace(blocks=blocks)
    cells = summarize_cells(design, trim, ties)
    if ties and not any(design.within):
        # On untied data the pairs keep their level as they are.
        cells = widen_skewed_cells(design, cells, floors_only=True)
    if design.within == (True,):
        estimated = of_scores(design.blocks[0], cells, contrasts, trim, ties)
    elif contrasts.pairs:
        estimated = of_independent_pairs(cells, contrasts, borrow=trim != asked)
    else:
        cells = cells if trim == asked else borrow_among_cells(design, cells)
        estimated = of_cell_means(design, cells, contrasts)
    if trim != asked:
        estimated = estimated._replace(untrimmed=range(len(contrasts.labels)))
    return _Part(design, cells, contrasts, estimated, trim)


def _test(
    parts: list[_Part], alpha: float, alternative: str, adjust: str, null: Numbers
) -> ResultColumns:
    estimate, se, df = np.concatenate([part.estimated.rows for part in parts]).T
    if adjust == "max_t":
        from scipy.linalg import block_diag

        if len(se) > _MOST_JOINT_ROWS:
            raise InputError(
                f"{len(se):,} rows are past the limit of {_MOST_JOINT_ROWS:,} for adjust='max_t'; "
                "use 'holm'"
            )
        # Levels of `by` that share subjects count as independent, which errs on the safe side.
        root = np.asarray(block_diag(*(part.estimated.root() for part in parts)), np.float64)
        directions = root / np.hypot.reduce(root, axis=1, keepdims=True, initial=0.0)

        def joint(scores: Floats) -> ResultColumns:
            return max_t_rule(scores, directions, None, alpha, alternative)

        require_spread(se)
        spreads = Spreads(se, se, se, df)
        columns = split_t_rule(estimate, spreads, alpha, alternative, null)
        return adjust_split_t(columns, spreads, joint)
    if adjust != "hochberg" or not any(parts[0].design.within):
        return adjusted_rule(estimate, se, df, alpha, alternative, adjust, null)
    critical = critical_value(df, alpha / estimate.size, alternative)
    columns = t_rule(estimate, se, df, alpha, alternative, null=null, critical=critical)
    return {**columns, "pvalue_adjusted": hochberg(columns["pvalue"])}


def _notes(parts: list[_Part], strata: Strata, simultaneous: bool) -> list[str]:
    notes = [SIMULTANEOUS_NOTE] * simultaneous
    design = parts[0].design
    if len(design.factors) > 1 and any(design.within):
        within = (name for name, flag in zip(design.factors, design.within, strict=True) if flag)
        notes.append(f"Within subjects: {', '.join(within)}.")
    for name, design in zip(strata.names, strata.designs, strict=True):
        for factor, own, levels in zip(design.factors, design.levels, strata.levels, strict=True):
            if name and (lacking := [str(level) for level in levels if level not in own]):
                notes.append(f"Where {name}, there are no rows of {factor} = {', '.join(lacking)}.")
    tested = (group for part in parts for group in part.estimated.tested)
    return notes + correction_notes(*tested, skew_option="tie_correction")


def _figures(parts: list[_Part], strata: Strata, by: str | None, alpha: float) -> dict[str, Figure]:
    figure = cell_figure(parts[0].design, parts[0].cells, parts[0].trim, alpha)
    if by is not None:
        if any(part.cells.labels != figure.labels or part.trim != parts[0].trim for part in parts):
            return {}
        own = (name.removeprefix(f"{by} = ") for name in strata.names)
        figure = figure._replace(
            factors=[*figure.factors, by],
            labels=[(*cell, level) for level in own for cell in figure.labels],
            groups=[group for part in parts for group in part.cells.groups],
        )
    return {"intervals": Intervals(), "cells": figure}
