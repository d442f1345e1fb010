/* The C interface. No exception escapes: every call returns a status. */
#ifndef ROBREG_ROBREG_H
#define ROBREG_ROBREG_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum robreg_status {
  ROBREG_OK = 0,
  ROBREG_BAD_INPUT = 1,
  ROBREG_OUT_OF_MEMORY = 2,
  ROBREG_FAILED = 3
} robreg_status;

/* The cause of this thread's last failure. It is valid until the thread's next failure. */
const char* robreg_last_error(void);

/* x is row-major, `rows` by `predictors`, without a column of ones. */
typedef struct robreg_data {
  const double* x;
  const double* y;
  size_t rows;
  size_t predictors;
} robreg_data;

typedef enum robreg_weight_type {
  ROBREG_UNWEIGHTED,
  /* Whole numbers: a row stands for so many equal rows. */
  ROBREG_FREQUENCY,
  /* Inverse variances. */
  ROBREG_PRECISION,
  /* Factors of the rows' losses. */
  ROBREG_SAMPLING
} robreg_weight_type;

/* Data and their model. With all else zero, it has an intercept, and no weights or clusters. */
typedef struct robreg_model {
  robreg_data data;
  /* Not 0 for a model without an intercept, which has only `predictors` coefficients. */
  int no_intercept;
  int weight_type;
  /* A positive weight for each row; NULL for ROBREG_UNWEIGHTED. */
  const double* weights;
  /* NULL, or an id for each row. Rows with one id are dependent, also between groups. */
  const int64_t* clusters;
} robreg_model;

typedef enum robreg_option_type {
  ROBREG_NUMBER,
  ROBREG_COUNT,
  ROBREG_FLAG,
  ROBREG_TEXT
} robreg_option_type;

/* The value is in `text` for ROBREG_TEXT, and otherwise in `number`. */
typedef struct robreg_option {
  const char* name;
  int type;
  double number;
  const char* text;
} robreg_option;

/* It is immutable, so threads may share one. */
typedef struct robreg_estimator robreg_estimator;

/* Names and options are those of the Python package. `options` may be NULL if there are none. */
robreg_status robreg_estimator_create(const char* name, const robreg_option* options,
                                      size_t n_options, robreg_estimator** estimator);

/* Your own estimator. It fits the data with row i taken counts[i] times, writes the intercept and
 * the slopes, and returns 0, or anything else for a resample that it cannot fit. Unless `workers`
 * is 1, several threads call it at once. Frequencies reach it as counts; it takes no other weights.
 */
typedef int (*robreg_fit_function)(const robreg_data* data, const uint32_t* counts, double* coef,
                                   void* context);
robreg_status robreg_estimator_from_function(robreg_fit_function function, void* context,
                                             robreg_estimator** estimator);

void robreg_estimator_free(robreg_estimator* estimator);

typedef struct robreg_fit_summary {
  double scale;
  /* NaN if the estimator has none. */
  double objective;
  int converged;
} robreg_fit_summary;

/* Writes predictors + 1 coefficients, intercept first. `residuals` and `summary` may be NULL. */
robreg_status robreg_fit(const robreg_estimator* estimator, const robreg_data* data, double* coef,
                         double* residuals, robreg_fit_summary* summary);

typedef enum robreg_alternative {
  ROBREG_TWO_SIDED,
  ROBREG_LESS,
  ROBREG_GREATER
} robreg_alternative;

typedef struct robreg_bootstrap_options {
  size_t n_resamples;
  uint64_t seed;
  /* 0 means all usable cores. */
  size_t workers;
  double confidence_level;
  int alternative;
  /* Not 0 if row i of both groups is the same subject. */
  int paired;
} robreg_bootstrap_options;

robreg_bootstrap_options robreg_default_options(void);

typedef struct robreg_test {
  double estimate;
  double se;
  double ci_low;
  double ci_high;
  double pvalue;
} robreg_test;

/* Percentile bootstraps. Both write predictors + 1 tests, intercept first; the difference is first
 * minus second. `options` and `n_failed` may be NULL. */
robreg_status robreg_bootstrap(const robreg_estimator* estimator, const robreg_data* data,
                               const robreg_bootstrap_options* options, robreg_test* tests,
                               size_t* n_failed);
robreg_status robreg_compare_slopes(const robreg_estimator* estimator, const robreg_data* first,
                                    const robreg_data* second,
                                    const robreg_bootstrap_options* options, robreg_test* tests,
                                    size_t* n_failed);

/* The three calls above for a model. The bootstraps draw whole clusters if it has them. */
robreg_status robreg_fit_model(const robreg_estimator* estimator, const robreg_model* model,
                               double* coef, double* residuals, robreg_fit_summary* summary);
robreg_status robreg_bootstrap_model(const robreg_estimator* estimator, const robreg_model* model,
                                     const robreg_bootstrap_options* options, robreg_test* tests,
                                     size_t* n_failed);
robreg_status robreg_compare_slopes_model(const robreg_estimator* estimator,
                                          const robreg_model* first, const robreg_model* second,
                                          const robreg_bootstrap_options* options,
                                          robreg_test* tests, size_t* n_failed);

/* The default inference, whose tests keep their level: that of Python's infer and compare_slopes.
 * A NULL `estimator` is chosen as it is there. A test that would rest on a single row or cluster is
 * NaN. */
robreg_status robreg_infer(const robreg_estimator* estimator, const robreg_model* model,
                           const robreg_bootstrap_options* options, robreg_test* tests,
                           size_t* n_failed);
robreg_status robreg_infer_difference(const robreg_estimator* estimator, const robreg_model* first,
                                      const robreg_model* second,
                                      const robreg_bootstrap_options* options, robreg_test* tests,
                                      size_t* n_failed);

#ifdef __cplusplus
}
#endif

#endif
