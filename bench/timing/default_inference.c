/* Lets survey.py time the C interface. */
#include <robreg/robreg.h>

int default_inference(const double* x, const double* y, size_t rows, size_t predictors,
                      robreg_test* tests) {
  const robreg_model model = {.data = {x, y, rows, predictors}};
  return robreg_infer(NULL, &model, NULL, tests, NULL);
}
