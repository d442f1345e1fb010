"""Outlier rules."""

from typing import Any

import numpy as np

from robreg_core import _core
from robreg_core._input import Mask, check_choice, read_columns, restore_ties
from robreg_core.errors import InputError
from robreg_core.samples._covariance import rows_to_keep

_MINIMUM_ROWS = {"mad_median": 2, "boxplot": 3, "projection": 3, "sn_cov": 3, "mcd": 3}
_UNIVARIATE = ("mad_median", "boxplot")


def outliers(a: Any, *, rule: str = "mad_median", nan_policy: str = "omit") -> Mask:
    """Flag the outlying values of a sample, or rows of a table.

    Parameters
    ----------
    a : array_like or table
        One variable, or for the last three rules a row per observation.
    rule : {"mad_median", "boxplot", "projection", "sn_cov", "mcd"}
        `"mad_median"` flags values over 2.24 `madn` from the median, and `"boxplot"` those over
        1.5 interquartile ranges outside the ideal fourths. `"projection"` flags a row that stands
        out along the direction of any row. `"sn_cov"` and `"mcd"` flag what `sn_covariance` and
        `mcd` leave out.
    nan_policy : {"omit", "raise"}
        With `"omit"`, a row with a missing value takes no part and is not flagged.

    Returns
    -------
    ndarray of bool
        An element for each input row.
    """
    check_choice("rule", rule, _MINIMUM_ROWS)
    table = read_columns(a, nan_policy=nan_policy, minimum=_MINIMUM_ROWS[rule])
    if rule in _UNIVARIATE and len(table.names) > 1:
        raise InputError(
            f"rule={rule!r} takes one variable, but a has {len(table.names)} columns; "
            "pass one at a time, or use rule='projection', 'sn_cov' or 'mcd'"
        )
    flagged = np.zeros(len(table.rows) + sum(table.dropped.values()), dtype=bool)
    if rule == "mcd":
        _, _, flagged[table.rows], _ = _core.mcd(table.values, rows_to_keep(table), table.names)
    else:
        values = np.column_stack([restore_ties(column)[0] for column in table.values.T])
        flagged[table.rows] = _core.outliers(rule, values, table.names)
    return flagged
