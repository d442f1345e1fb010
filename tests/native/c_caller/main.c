/* Prints what the C interface gives: c_caller ESTIMATOR PAIRED. It reads two groups, each as its
 * rows of x, of two columns, and then its y. */
#include <robreg/robreg.h>
#include <stdio.h>

enum { rows = 40, predictors = 2, width = predictors + 1 };

static void print(const robreg_test* tests) {
  for (const robreg_test* test = tests; test < tests + width; ++test)
    printf("%a %a %a %a %a\n", test->estimate, test->se, test->ci_low, test->ci_high, test->pvalue);
}

int main(int count, char** arguments) {
  double values[2][rows * width];
  if (count != 3 || fread(values, sizeof values, 1, stdin) != 1) return 2;
  const robreg_data first = {values[0], values[0] + rows * predictors, rows, predictors};
  const robreg_data second = {values[1], values[1] + rows * predictors, rows, predictors};
  robreg_bootstrap_options options = robreg_default_options();
  options.n_resamples = 199;
  options.seed = 1;
  options.paired = arguments[2][0] == '1';

  robreg_estimator* estimator;
  double coef[width];
  robreg_test one[width];
  robreg_test both[width];
  if (robreg_estimator_create(arguments[1], NULL, 0, &estimator) ||
      robreg_fit(estimator, &first, coef, NULL, NULL) ||
      robreg_bootstrap(estimator, &first, &options, one, NULL) ||
      robreg_compare_slopes(estimator, &first, &second, &options, both, NULL)) {
    fputs(robreg_last_error(), stderr);
    return 1;
  }
  printf("%a %a %a\n", coef[0], coef[1], coef[2]);
  print(one);
  print(both);

  int64_t clusters[rows];
  double weights[rows];
  for (int i = 0; i < rows; ++i) {
    clusters[i] = i / 3;
    weights[i] = 1 + i % 4;
  }
  const robreg_model models[2] = {{.data = first}, {.data = second}};
  const robreg_model survey = {
      .data = first, .weight_type = ROBREG_SAMPLING, .weights = weights, .clusters = clusters};
  robreg_bootstrap_options unpaired = options;
  unpaired.paired = 0;
  robreg_test chosen[width];
  if (robreg_infer(estimator, &models[0], &options, one, NULL) ||
      robreg_infer_difference(estimator, &models[0], &models[1], &options, both, NULL) ||
      robreg_infer(NULL, &survey, &unpaired, chosen, NULL)) {
    fputs(robreg_last_error(), stderr);
    return 1;
  }
  robreg_estimator_free(estimator);
  print(one);
  print(both);
  print(chosen);
}
