"""Type II tests of a model's terms."""

import numpy as np

from robreg_core._inference import ResultColumns
from robreg_core._progress import elapsed_time_as, map_with_progress
from robreg_core.errors import SmallSampleWarning, warn
from robreg_core.regression._estimates import Estimates
from robreg_core.regression._group_fits import GroupFits
from robreg_core.regression._methods.base import Bootstrap, Tested
from robreg_core.regression._wald import UntestableError, beyond, wald_test_of_the_testable


def term_tests(fits: GroupFits) -> Tested:
    """Each term beside all others, but for the interactions that contain it."""
    predictors = fits.data.predictors
    slopes, terms = np.eye(fits.coef.size)[int(predictors.intercept) :], predictors.terms
    table = np.full((4, len(terms)), np.nan)
    run = fits.resampled[1] if isinstance(fits.method, Bootstrap) else None
    replicates = np.full((run.n_resamples, len(terms)), np.nan) if run else None
    notes: dict[str, None] = {}

    def test(j: int) -> None:
        term = terms[j]
        estimates = Estimates(fits, slopes[term.columns])
        if higher := [c for other in terms if term.pieces < other.pieces for c in other.columns]:
            estimates = beyond(estimates, Estimates(fits, slopes[higher]))
        try:
            tested = wald_test_of_the_testable(estimates)
        except UntestableError as error:
            warn(f"No test is given for {term.name}: {error}.", SmallSampleWarning)
            table[1, j] = len(term.columns)
            return
        own = tested.columns
        table[:, j] = own["statistic"], own["df"], own["df_den"], own["pvalue"]
        if lost := len(term.columns) - int(table[1, j]):
            partial = (
                f"The test of {term.name} leaves out {lost} of its {len(term.columns)} comparisons"
            )
            warn(f"{partial}, which would rest on {estimates.lack}.", SmallSampleWarning)
            notes[f"{partial}, for want of rows."] = None
        notes.update(dict.fromkeys(tested.notes))
        if replicates is not None:
            replicates[:, j : j + 1] = tested.replicates

    with elapsed_time_as(fits.options.progress):
        map_with_progress(test, range(len(terms)), "Testing terms")
    columns: ResultColumns = {
        "statistic": table[0],
        "df": table[1],
        "df_den": table[2],
        "pvalue": table[3],
    }
    return Tested(columns, replicates, run, list(notes))
