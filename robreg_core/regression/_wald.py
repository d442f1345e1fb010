"""Wald's test that several estimates have their null values."""

import numpy as np

from robreg_core._inference import Numbers, ResultColumns, f_of_axes, johansen_chi2, johansen_wald
from robreg_core._input import Floats, Group
from robreg_core.errors import InputError
from robreg_core.regression._estimates import NEGATIVE_VARIANCE, Estimates
from robreg_core.regression._group_fits import GroupFits
from robreg_core.regression._methods.base import Bootstrap, Tested
from robreg_core.regression._ties import TIE_NOTE, variance_inflation

# Beside the largest singular value of a covariance's root, one this small is rounding error.
_SINGULAR = 1e-12
_LEAST_REPLICATES_EACH = 2
# In standard errors. Its square stands out from rounding error, and from nothing else.
_TIE_BREAK = 1e-4
_EQUAL_AXES = 1e-6


class UntestableError(InputError):
    """The hypothesis rests on too few rows or clusters."""


class _RareLevelError(UntestableError):
    """Some part of it does."""


def wald_test(estimates: Estimates, null: Numbers = 0.0) -> Tested:
    """An F test or, for the published methods in several groups, Johansen's chi-square test.

    The replicates are those of the statistic about the estimates.
    """
    from scipy import special

    fits, q = estimates.fits, len(estimates.values)
    if estimates.untestable.any():
        raise _untestable(estimates)
    clustered = fits.data.groups[0].clusters is not None
    johansen = len(fits.solutions) > 1 and not (fits.is_calibrated or clustered)
    whitening, correction = _johansen(estimates) if johansen else (_whitening(estimates), 0.0)
    distances = (estimates.values - null) @ whitening
    statistic, inflation = float(distances @ distances), 1.0
    replicates, run = estimates.resampled()
    if replicates is not None:
        replicates = np.square((replicates - estimates.values) @ whitening).sum(1, keepdims=True)
        if estimates.tie_correction and fits.has_lumpy_replicates:
            inflation = float(variance_inflation(replicates, q)[0])
            statistic, replicates = statistic / inflation, replicates / inflation
    columns: ResultColumns
    if johansen:
        columns = {"statistic": statistic, "df": q}
        columns["pvalue"] = johansen_chi2(statistic, q, correction)
    else:
        if estimates.has_own_df:
            statistic, df = _calibrated(Estimates(fits, whitening.T @ estimates.matrix), distances)
        else:
            df = min(covariance.df for covariance in fits.covariances)
        columns = {"statistic": statistic / q, "df": q, "df_den": df}
        columns["pvalue"] = float(special.fdtrc(q, df, statistic / q))
        replicates = None if replicates is None else replicates / q
    return Tested(columns, replicates, run, [TIE_NOTE] * (inflation > 1))


def beyond(estimates: Estimates, others: Estimates) -> Estimates:
    """What is left of the estimates once their regression on the others is taken out.

    The calibrated methods take that regression from the design. One from the estimated covariance
    would lean on the cells whose variance came out too small.
    """
    fits, both = estimates.fits, np.vstack([estimates.matrix, others.matrix])
    others.checked(np.hypot.reduce(others.root, axis=1))
    root = fits.uncertainty.working_root(both) if fits.is_calibrated else Estimates(fits, both).root
    own, theirs = np.split(root, [len(estimates.matrix)])
    units = np.hypot.reduce(theirs, axis=1, keepdims=True)
    slopes = np.linalg.lstsq((theirs / units).T, own.T, rcond=_SINGULAR)[0]
    return Estimates(estimates.fits, estimates.matrix - slopes.T @ (others.matrix / units))


def wald_test_of_the_testable(estimates: Estimates) -> Tested:
    """The same, without any comparisons that rest on a single row or cluster, if others remain."""
    fits = estimates.fits
    try:
        return wald_test(estimates)
    except _RareLevelError:
        if not fits.is_calibrated:
            raise
        axes = _axes(estimates, estimates.root) @ estimates.matrix
        df = fits.uncertainty.spreads(axes)[3]
        # The weakest go, with no degrees of freedom or a share of such an axis in them.
        kept = df > df.min()
        if not kept.any():
            raise
        return wald_test_of_the_testable(Estimates(fits, axes[kept]))


def _axes(estimates: Estimates, root: Floats) -> Floats:
    """Combinations of the rows that are uncorrelated both by `root` and under equal errors.

    For a factor, they set single levels against the rest.
    """
    working = estimates.fits.uncertainty.working_root(estimates.matrix)
    units = np.hypot.reduce(working, axis=1)
    left, singular, _ = np.linalg.svd(working / units[:, None], full_matrices=False)
    whitening = (left / singular).T / units
    return np.asarray(np.linalg.svd(whitening @ root)[0].T @ whitening)


def _calibrated(estimates: Estimates, distances: Floats) -> tuple[float, float]:
    """The statistic, which is q times F, and the denominator's df, for q whitened estimates.

    As in Alexander and Govern's test, each axis has a t and degrees of freedom of its own, so that
    a rare level or a remote row neither decides the test nor blunts it.
    """
    fits, q = estimates.fits, len(distances)
    # Levels of equal variance leave their axes open. One of them then points at the null.
    lean = _TIE_BREAK * distances / max(np.hypot.reduce(np.abs(distances)), _SINGULAR)
    axes = _axes(estimates, np.column_stack([estimates.root, lean])) if q > 1 else np.ones((1, 1))
    axes /= np.hypot.reduce(np.abs(axes), axis=1, keepdims=True)
    contrasts, distances = axes @ estimates.matrix, axes @ distances
    _, below, above, own = fits.uncertainty.spreads(contrasts)
    t = distances / np.maximum(np.where(distances > 0, below, above), _SINGULAR)
    if q == 1:
        if own[0] == 0:
            raise _untestable(estimates)
        return float(t[0] ** 2), float(own[0])
    sizes = np.hypot.reduce(fits.uncertainty.working_root(contrasts), axis=1)
    # The other open axes lie anywhere, and so take the df of that one.
    alike = np.abs(sizes[:, None] / sizes - 1) < _EQUAL_AXES
    own = np.maximum(own[np.where(alike, np.abs(distances), -1).argmax(axis=1)], 1)
    # An axis that rests on one remote row, as a polynomial's does, has most of the variance. It
    # must not take the pooled df below those of a typical axis.
    pooled, noise = fits.uncertainty.joint_law(estimates.matrix, float(np.sqrt(own).mean() ** 2))
    if pooled == 0:
        raise _untestable(estimates)
    variances = np.square(np.maximum(below + above, _SINGULAR) * (sizes.max() / sizes))
    f, df = f_of_axes(t, own, variances, pooled, noise)
    return q * f * _replicate_factor(fits, q), df


def _replicate_factor(fits: GroupFits, q: int) -> float:
    """The inverse of a covariance from few replicates is too large, as in Hotelling's test."""
    if not isinstance(fits.method, Bootstrap):
        return 1.0
    run = fits.resampled[1]
    drawn = run.n_resamples - run.n_failed
    if drawn <= _LEAST_REPLICATES_EACH * q:
        raise InputError(f"a joint test of {q} estimates needs more resamples; raise n_resamples")
    return (drawn - q) / (drawn - 1)


def _untestable(estimates: Estimates) -> UntestableError:
    return _RareLevelError(f"too few rows: the test would rest on {estimates.lack}")


def _whitening(estimates: Estimates) -> Floats:
    """The matrix that makes the rows uncorrelated, each with variance 1."""
    root, q = estimates.root, len(estimates.values)
    se = estimates.checked(np.hypot.reduce(root, axis=1))
    left, singular, _ = np.linalg.svd(root / se[:, None], full_matrices=False)
    if singular.size < q or singular[-1] <= _SINGULAR * singular[0]:
        raise UntestableError(
            f"the covariance of these {q} estimates is singular: they need more clusters or "
            "resamples than that, and rows that do not lie exactly on the fit"
        )
    return np.asarray(left / singular / se[:, None])


def _johansen(estimates: Estimates) -> tuple[Floats, float]:
    """For independent groups, that matrix and Johansen's correction."""
    fits, noise = estimates.fits, estimates.noise
    if fits.signs is not None:
        raise InputError(NEGATIVE_VARIANCE)
    unit = np.where(noise > 0, noise, 1.0)[:, None]
    roots = [
        block @ root / unit for block, root in zip(estimates.blocks, fits.group_roots, strict=True)
    ]
    rank = len(unit) // (len(roots) - 1)
    for group, root in zip(fits.data.groups, roots, strict=True):
        _require_regular(root, rank, group)
    degrees = [group.n - 1 for group in fits.data.groups]
    whitening, correction, singular = johansen_wald(np.stack(roots, axis=1), degrees)
    if singular[-1] <= _SINGULAR * singular[0]:
        raise InputError(
            "the groups' covariances differ too much in size to be combined; "
            "look for a gross outlier, such as a code for missing values"
        )
    return whitening / unit, correction


def _require_regular(root: Floats, rank: int, group: Group) -> None:
    """For a root in which 1 is the size of a rounding error."""
    lengths = np.linalg.svd(root, compute_uv=False)
    if lengths.size < rank or lengths[rank - 1] <= max(1.0, _SINGULAR * lengths[0]):
        raise InputError(
            f"the covariance of the coefficients is singular in group {group.label!r}: a standard "
            "error is zero, as when most rows lie exactly on the fit, or its outcome is constant. "
            "Leave estimator= out, or compare the groups two at a time with compare_lines"
        )
