"""Factor levels with so few rows that their sampling error cannot be estimated from them."""

from collections.abc import Sequence

import numpy as np

from robreg_core._inference import Columns
from robreg_core._input import Floats, Group, Mask
from robreg_core.errors import InputError, SmallSampleWarning, warn
from robreg_core.regression._covariance import orthonormal_basis
from robreg_core.regression._model import two_valued

_RARE = 3
# In a smaller sample every level is small, and the caller has been warned of that.
_ROWS_TO_BE_RARE_AMONG = 20
_CURE = f"a factor level or dummy with at most {_RARE} rows; merge it with another, or leave it out"


def rest_on_rare_levels(groups: Sequence[Group], contrasts: Floats) -> Mask:
    """The contrasts that, in some group, owe most of their variance to rows of a rare level."""
    affected = np.zeros(len(contrasts), dtype=bool)
    for group in groups:
        # The first rows usually show at once that there is no dummy.
        if all(len(set(column)) > 2 for column in group.x[:6].T.tolist()):
            continue
        dummies = two_valued(group.x)
        if not dummies.any():
            continue
        # Among the dummies alone, a row's hat value is about 1 over the size of its level.
        hat = (orthonormal_basis(group.x[:, dummies]).q ** 2).sum(axis=1)
        most = _RARE if len(hat) >= _ROWS_TO_BE_RARE_AMONG else 1
        if (rare := hat > 1 / most - 1e-9).any():
            q, to_coef = orthonormal_basis(group.x)
            directions = contrasts @ to_coef
            pull = np.hypot.reduce(directions @ q[rare].T, axis=1, initial=0.0)
            affected |= pull > np.sqrt(0.5) * np.hypot.reduce(directions, axis=1)
    return affected


def blank_tests(columns: Columns, rows: Mask) -> None:
    for name in ("se", "statistic", "ci_low", "ci_high", "pvalue"):
        if name in columns:
            columns[name] = np.where(rows, np.nan, columns[name])


def blank_rare_levels(
    columns: Columns, groups: Sequence[Group], contrasts: Floats, labels: Sequence[str]
) -> None:
    """Keep the estimates of such rows, but give no test: it would reject far too often."""
    affected = rest_on_rare_levels(groups, contrasts)
    if np.count_nonzero(affected):
        blank_tests(columns, affected)
        names = ", ".join(np.array(labels)[affected])
        warn(f"No test is given for {names}, which would rest on {_CURE}.", SmallSampleWarning)


def refuse_rare_levels(groups: Sequence[Group], contrasts: Floats) -> None:
    if rest_on_rare_levels(groups, contrasts).any():
        raise InputError(f"too few rows: in one of the groups, the test would rest on {_CURE}")
