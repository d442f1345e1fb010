# cython: freethreading_compatible=True
"""Compares two groups' slopes, and fits a weighted model, without holding the GIL."""

from libc.stdint cimport uint64_t

from robreg_core cimport capi


cdef capi.robreg_data one_predictor(const double[::1] x, const double[::1] y) except *:
    if x.shape[0] != y.shape[0]:
        raise ValueError("x and y differ in length")
    return capi.robreg_data(&x[0], &y[0], y.shape[0], 1)


def slope_difference(x1, y1, x2, y2, uint64_t seed):
    cdef capi.robreg_data first = one_predictor(x1, y1)
    cdef capi.robreg_data second = one_predictor(x2, y2)
    cdef capi.robreg_bootstrap_options options = capi.robreg_default_options()
    cdef capi.robreg_estimator* estimator = NULL
    cdef capi.robreg_test tests[2]
    cdef capi.robreg_status status
    options.seed = seed
    with nogil:
        status = capi.robreg_estimator_create("theil_sen", NULL, 0, &estimator)
        if status == capi.ROBREG_OK:
            status = capi.robreg_compare_slopes(estimator, &first, &second, &options, tests, NULL)
        capi.robreg_estimator_free(estimator)
    if status != capi.ROBREG_OK:
        raise ValueError(capi.robreg_last_error().decode())
    return tests[1]


def slope_through_origin(x, y, const double[::1] precisions):
    """The MM slope of a model with precision weights and no intercept."""
    cdef capi.robreg_data data = one_predictor(x, y)
    if <size_t>precisions.shape[0] != data.rows:
        raise ValueError("the weights and y differ in length")
    cdef capi.robreg_model model = capi.robreg_model(
        data, True, capi.ROBREG_PRECISION, &precisions[0], NULL)
    cdef capi.robreg_estimator* estimator = NULL
    cdef capi.robreg_status status
    cdef double slope
    with nogil:
        status = capi.robreg_estimator_create("mm", NULL, 0, &estimator)
        if status == capi.ROBREG_OK:
            status = capi.robreg_fit_model(estimator, &model, &slope, NULL, NULL)
        capi.robreg_estimator_free(estimator)
    if status != capi.ROBREG_OK:
        raise ValueError(capi.robreg_last_error().decode())
    return slope
