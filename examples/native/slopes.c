/* Compares two groups' rank regression slopes. It reads lines of "group x y", group being 0 or 1.
 */
#include <robreg/robreg.h>
#include <stdio.h>

enum { MAX_ROWS = 1000 };

int main(void) {
  static double x[2][MAX_ROWS];
  static double y[2][MAX_ROWS];
  robreg_data data[2] = {{x[0], y[0], 0, 1}, {x[1], y[1], 0, 1}};
  unsigned group = 0;
  double row_x = 0;
  double row_y = 0;
  while (scanf("%u %lf %lf", &group, &row_x, &row_y) == 3) {
    if (group > 1 || data[group].rows == MAX_ROWS) return 2;
    x[group][data[group].rows] = row_x;
    y[group][data[group].rows++] = row_y;
  }

  const robreg_option scores = {"scores", ROBREG_TEXT, 0, "wilcoxon"};
  robreg_bootstrap_options options = robreg_default_options();
  options.seed = 1;
  robreg_estimator* rank = NULL;
  robreg_test tests[2];
  robreg_status status = robreg_estimator_create("rank", &scores, 1, &rank);
  if (status == ROBREG_OK)
    status = robreg_compare_slopes(rank, &data[0], &data[1], &options, tests, NULL);
  robreg_estimator_free(rank);
  if (status != ROBREG_OK) {
    fprintf(stderr, "%s\n", robreg_last_error());
    return 1;
  }
  printf("rank %.17g %.17g %.17g %.17g\n", tests[1].estimate, tests[1].ci_low, tests[1].ci_high,
         tests[1].pvalue);
  return 0;
}
