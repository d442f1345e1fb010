"""Contrasts of a design's trimmed means: their estimates, standard errors and df."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from robreg_core._inference import (
    TrimmedGroup,
    borrow_spread,
    scores_and_trim,
    trimmed_group,
    winsorize,
    without_noise,
    yuen_difference,
)
from robreg_core._input import Compare, Contrasts, Factorial, Floats, read_contrasts
from robreg_core.errors import InputError
from robreg_core.samples._cells import Cells, contrast_noise, covariance_roots, relative_means
from robreg_core.samples._trimmed_tests import rounding_noise, tukey_mclaughlin_se

MAX_CROSSED_CONTRASTS = 10_000
_WEIGHT_ROUNDING = 1e-14


class Estimated(NamedTuple):
    """`rows` has each contrast's estimate, standard error and df. `tested` are the samples.

    `root` gives a matrix whose product with its own transpose goes with the contrasts' covariance.
    `untrimmed` are the rows whose values are too tied to trim.
    """

    rows: Floats
    tested: Sequence[TrimmedGroup]
    root: Callable[[], Floats]
    untrimmed: Sequence[int] = ()


def cell_contrasts(
    design: Factorial, compare: Compare, levels: Sequence[Sequence[Any]]
) -> Contrasts:
    """Over the design's cells, the last factor fastest. It may lack some of all the `levels`."""
    if isinstance(compare, Mapping):
        cells, own = (_cells_of(each) for each in (levels, design.levels))
        given = read_contrasts(compare, cells, " and ".join(design.factors))
        present = np.array([cell in own for cell in cells])
        for label, weights in zip(given.labels, given.weights, strict=True):
            if weights[~present].any():
                lacking = cells[np.argmax(~present & (weights != 0))]
                raise InputError(f"the contrast {label!r} needs {lacking!r}, which has no rows")
        return Contrasts(given.labels, len(own), given=given.weights[:, present])
    each = [
        read_contrasts(compare, *pair) for pair in zip(design.levels, design.factors, strict=True)
    ]
    for name, own_levels, (control, *_) in zip(design.factors, design.levels, levels, strict=True):
        if compare == "control" and own_levels[0] != control:
            raise InputError(f"the control, {name} = {control!r}, has no rows")
    return each[0] if len(each) == 1 else _crossed(design, *each)


def _cells_of(levels: Sequence[Sequence[Any]]) -> list[Any]:
    return list(levels[0] if len(levels) == 1 else itertools.product(*levels))


def _crossed(design: Factorial, first: Contrasts, second: Contrasts) -> Contrasts:
    """Each factor's contrasts, averaged over the other, then those of any interaction."""
    (f, g), interacts = design.factors, (0, 1) in design.terms
    if not {(0,), (1,)} <= set(design.terms):
        raise InputError(
            f"give both factors, as in '{design.response} ~ {f} * {g}'; for the levels of {g} "
            f"within each of {f}, use '{design.response} ~ {g}' with by={f!r}"
        )
    sizes = len(first.labels), len(second.labels)
    if (count := sum(sizes) + interacts * sizes[0] * sizes[1]) > MAX_CROSSED_CONTRASTS:
        raise InputError(
            f"{count:,} contrasts of two factors are past the limit of {MAX_CROSSED_CONTRASTS:,}; "
            "use compare='control', or a dict of those that matter"
        )
    mean_f, mean_g = (np.full((1, each.n_levels), 1 / each.n_levels) for each in (first, second))
    labels = [f"{f}: {a}" for a in first.labels] + [f"{g}: {b}" for b in second.labels]
    blocks = [np.kron(first.weights, mean_g), np.kron(mean_f, second.weights)]
    if interacts:
        labels += [f"{f}:{g}: ({a}) x ({b})" for a in first.labels for b in second.labels]
        blocks.append(np.kron(first.weights, second.weights))
    return Contrasts(labels, first.n_levels * second.n_levels, given=np.vstack(blocks, dtype=float))


def of_independent_pairs(cells: Cells, contrasts: Contrasts, borrow: bool) -> Estimated:
    groups, names = cells.groups, [name for (name,) in cells.labels]
    among_all = borrow_spread(groups) if borrow else groups
    rows = []
    for i, j in contrasts.pairs:
        first, second = borrow_spread((groups[i], groups[j])) if borrow else (groups[i], groups[j])
        if first.sd == second.sd == 0:  # Which must not cost the other pairs their tests.
            first, second = among_all[i], among_all[j]
        rows.append(yuen_difference(first, second, f"groups {names[i]!r} and {names[j]!r}"))
    return Estimated(np.array(rows), groups, lambda: contrasts.weights * [g.se for g in among_all])


def of_scores(
    table: Floats, cells: Cells, contrasts: Contrasts, trim: float, tie_correction: bool
) -> Estimated:
    """For one within-subject factor: the trimmed mean of each subject's own contrast."""

    def scores_of(k: int) -> tuple[Floats, float]:
        if contrasts.pairs:
            i, j = contrasts.pairs[k]
            scores, noise = (
                table[:, i] - table[:, j],
                rounding_noise(cells.groups[i], cells.groups[j]),
            )
        else:
            weights = contrasts.weights[k]
            scores, noise = table @ weights, np.abs(weights) @ [*map(rounding_noise, cells.groups)]
        return scores_and_trim(scores, 2 * noise, trim, tie_correction)

    def root() -> Floats:
        scores = winsorize(
            np.column_stack([scores_of(k)[0] for k in range(len(tested))]),
            [group.pulled_in for group in tested],
        )
        triangle = np.asarray(np.linalg.qr(scores - scores.mean(axis=0), mode="r"))
        return np.hstack([triangle.T, np.eye(len(tested))[:, unchanged]])

    names = [
        f"the {'differences' if contrasts.pairs else 'scores of'} {label!r}"
        for label in contrasts.labels
    ]
    tested: list[TrimmedGroup] = []
    trims = []
    for k, name in enumerate(names):
        scores, own = scores_of(k)
        tested.append(trimmed_group(scores, own, name, tie_correction=tie_correction))
        trims.append(own)
    untrimmed = [k for k, own in enumerate(trims) if own != trim]
    # A row in which nobody changed must not cost the others their tests.
    unchanged = [k for k in untrimmed if tested[k].sd == tested[k].mean == 0]
    for k in unchanged:
        tested[k] = tested[k]._replace(sd=min((g.sd for g in tested if g.sd), default=0.0))
    rows = [
        (group.mean, tukey_mclaughlin_se(group, own, name), group.kept - 1)
        for group, own, name in zip(tested, trims, names, strict=True)
    ]
    return Estimated(np.array(rows), tested, root, untrimmed)


def of_cell_means(design: Factorial, cells: Cells, contrasts: Contrasts) -> Estimated:
    """By the Winsorized covariances, with Welch's df over the independent groups."""
    count, shape = len(contrasts.labels), [len(levels) for levels in design.levels]
    in_formula_order = contrasts.weights.reshape(count, *shape)
    weights = in_formula_order.transpose(0, *np.add(cells.order, 1)).reshape(count, -1)
    roots = covariance_roots(design, cells)
    n_groups, width = roots.shape[:2]
    spread = np.einsum("qgi,gij->qgj", weights.reshape(count, n_groups, width), roots)
    shares = np.hypot.reduce(spread, axis=2, initial=0.0)
    se = np.hypot.reduce(shares, axis=1, initial=0.0)
    noise = contrast_noise(cells, roots) * np.abs(weights).max(axis=1) * (width > 1)
    if (flat := se <= noise).any():
        raise InputError(
            f"the standard error is zero: the contrast {contrasts.labels[flat.argmax()]!r} does "
            "not vary after Winsorizing; lower trim"
        )
    degrees = np.array([group.kept - 1 for group in cells.groups[::width]])
    df = 1 / ((shares / se[:, None]) ** 4 @ (1 / degrees))
    total = without_noise(weights.sum(axis=1), _WEIGHT_ROUNDING * np.abs(weights).sum(axis=1))
    estimate = weights @ relative_means(cells) + total * cells.groups[0].mean
    return Estimated(
        np.column_stack([estimate, se, df]), cells.groups, lambda: spread.reshape(count, -1)
    )
