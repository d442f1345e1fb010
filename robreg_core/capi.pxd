# The C interface for Cython, usable without the GIL. robreg/robreg.h documents it.
from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef extern from "robreg/robreg.h" nogil:
    ctypedef enum robreg_status:
        ROBREG_OK, ROBREG_BAD_INPUT, ROBREG_OUT_OF_MEMORY, ROBREG_FAILED

    ctypedef enum robreg_option_type:
        ROBREG_NUMBER, ROBREG_COUNT, ROBREG_FLAG, ROBREG_TEXT

    ctypedef enum robreg_alternative:
        ROBREG_TWO_SIDED, ROBREG_LESS, ROBREG_GREATER

    ctypedef enum robreg_weight_type:
        ROBREG_UNWEIGHTED, ROBREG_FREQUENCY, ROBREG_PRECISION, ROBREG_SAMPLING

    ctypedef struct robreg_data:
        const double* x
        const double* y
        size_t rows
        size_t predictors

    ctypedef struct robreg_model:
        robreg_data data
        int no_intercept
        int weight_type
        const double* weights
        const int64_t* clusters

    ctypedef struct robreg_option:
        const char* name
        int type
        double number
        const char* text

    ctypedef struct robreg_estimator:
        pass

    ctypedef struct robreg_fit_summary:
        double scale
        double objective
        int converged

    ctypedef struct robreg_bootstrap_options:
        size_t n_resamples
        uint64_t seed
        size_t workers
        double confidence_level
        int alternative
        int paired

    ctypedef struct robreg_test:
        double estimate
        double se
        double ci_low
        double ci_high
        double pvalue

    ctypedef int (*robreg_fit_function)(
        const robreg_data* data, const uint32_t* counts, double* coef, void* context
    ) noexcept nogil

    const char* robreg_last_error()
    robreg_status robreg_estimator_create(
        const char* name, const robreg_option* options, size_t n_options,
        robreg_estimator** estimator)
    robreg_status robreg_estimator_from_function(
        robreg_fit_function function, void* context, robreg_estimator** estimator)
    void robreg_estimator_free(robreg_estimator* estimator)
    robreg_status robreg_fit(
        const robreg_estimator* estimator, const robreg_data* data, double* coef,
        double* residuals, robreg_fit_summary* summary)
    robreg_bootstrap_options robreg_default_options()
    robreg_status robreg_bootstrap(
        const robreg_estimator* estimator, const robreg_data* data,
        const robreg_bootstrap_options* options, robreg_test* tests, size_t* n_failed)
    robreg_status robreg_compare_slopes(
        const robreg_estimator* estimator, const robreg_data* first, const robreg_data* second,
        const robreg_bootstrap_options* options, robreg_test* tests, size_t* n_failed)
    robreg_status robreg_fit_model(
        const robreg_estimator* estimator, const robreg_model* model, double* coef,
        double* residuals, robreg_fit_summary* summary)
    robreg_status robreg_bootstrap_model(
        const robreg_estimator* estimator, const robreg_model* model,
        const robreg_bootstrap_options* options, robreg_test* tests, size_t* n_failed)
    robreg_status robreg_compare_slopes_model(
        const robreg_estimator* estimator, const robreg_model* first, const robreg_model* second,
        const robreg_bootstrap_options* options, robreg_test* tests, size_t* n_failed)
    robreg_status robreg_infer(
        const robreg_estimator* estimator, const robreg_model* model,
        const robreg_bootstrap_options* options, robreg_test* tests, size_t* n_failed)
    robreg_status robreg_infer_difference(
        const robreg_estimator* estimator, const robreg_model* first, const robreg_model* second,
        const robreg_bootstrap_options* options, robreg_test* tests, size_t* n_failed)
