/// The public C++ and C entry points: their checks, threads and exceptions.
#include <doctest/doctest.h>

#include "odd_values.hpp"
#include "robreg/bootstrap.hpp"
#include "robreg/robreg.h"

namespace robreg {
namespace {

struct Line {
  RandomStream random;
  Vector x = values_of_kind(40, 0, random);
  Vector y = values_of_kind(40, 0, random);
};

TEST_CASE_FIXTURE(Line, "the C++ interface") {
  const auto lts = make_estimator("lts");
  BootstrapOptions options;
  options.n_resamples = 500;
  options.workers = 1;
  const Inference one = bootstrap(*lts, {x, y}, options);
  options.workers = 3;
  CHECK(bootstrap(*lts, {x, y}, options).replicates == one.replicates);
  options.paired = true;
  CHECK(compare_slopes(*lts, {x, y}, {x, y}, options).tests[1].pvalue == 1);

  Vector missing = y;
  missing[3] = not_a_number;
  CHECK_THROWS_AS(static_cast<void>(lts->fit({x, missing})), InputError);
  CHECK_THROWS_AS(static_cast<void>(lts->fit({x, y, 2})), InputError);
  CHECK_THROWS_AS(static_cast<void>(lts->fit({x, y, 0})), InputError);
  CHECK_THROWS_AS(static_cast<void>(lts->fit({})), InputError);
  CHECK_THROWS_AS(static_cast<void>(compare_slopes(
                      *lts, {x, y}, {Values(x).first(9), Values(y).first(9)}, options)),
                  InputError);
  CHECK_THROWS_AS(static_cast<void>(make_estimator("nonsense")), InputError);
  CHECK_THROWS_AS(static_cast<void>(make_estimator("lts", {{"q", 0.5}})), InputError);
  CHECK_THROWS_AS(static_cast<void>(make_estimator("quantile", {{"q", not_a_number}})), InputError);
  options.n_resamples = max_resamples + 1;
  CHECK_THROWS_AS(static_cast<void>(bootstrap(*lts, {x, y}, options)), InputError);
}

TEST_CASE("an exception leaves the threads") {
  const auto fail_late = [calls = 0](std::span<const Count>, std::span<double> out) mutable {
    if (++calls == 100'000) throw InputError("stop");
    out[0] = 0;
    return Status::ok;
  };
  const auto prepared = prepare_function(fail_late, 50, 1);
  ResampleOptions options;
  options.n_resamples = 1'000'000;
  options.workers = 3;
  CHECK_THROWS_AS(
      static_cast<void>(resample(std::array<const Prepared*, 1>{prepared.get()}, options)),
      InputError);
}

int mean_as_intercept(const robreg_data* data, const Count* counts, double* coef,
                      void* /*context*/) {
  coef[0] = coef[1] = 0;
  for (size_t i = 0; i < data->rows; ++i)
    coef[0] += counts[i] * data->y[i] / static_cast<double>(data->rows);
  return counts[0] > 2 ? 1 : 0;
}

TEST_CASE_FIXTURE(Line, "the C interface") {
  const std::array<robreg_option, 2> settings{
      {{"h", ROBREG_COUNT, 30, nullptr}, {"reweight", ROBREG_FLAG, 1, nullptr}}};
  robreg_estimator* estimator = nullptr;
  CHECK(robreg_estimator_create("huber", settings.data(), 2, &estimator) == ROBREG_BAD_INPUT);
  CHECK(std::string(robreg_last_error()).starts_with("option 'h'"));
  CHECK(estimator == nullptr);
  CHECK(robreg_estimator_create("lts", settings.data(), 2, &estimator) == ROBREG_OK);

  robreg_data data{x.data(), y.data(), y.size(), 1};
  Vector coef(2);
  Vector residuals(y.size());
  robreg_fit_summary summary{};
  CHECK(robreg_fit(estimator, &data, coef.data(), residuals.data(), &summary) == ROBREG_OK);
  const FitResult fit =
      make_estimator("lts", {{"h", std::int64_t{30}}, {"reweight", true}})->fit({x, y});
  CHECK(coef == fit.coef);
  CHECK(residuals == fit.residuals);
  CHECK(summary.scale == fit.scale);
  CHECK(robreg_fit(estimator, &data, nullptr, nullptr, nullptr) == ROBREG_BAD_INPUT);
  CHECK(robreg_fit(estimator, nullptr, coef.data(), nullptr, nullptr) == ROBREG_BAD_INPUT);
  CHECK(robreg_fit(nullptr, &data, coef.data(), nullptr, nullptr) == ROBREG_BAD_INPUT);
  robreg_estimator_free(estimator);

  std::array<robreg_test, 2> tests{};
  size_t failed = 0;
  CHECK(robreg_estimator_from_function(mean_as_intercept, nullptr, &estimator) == ROBREG_OK);
  CHECK(robreg_bootstrap(estimator, &data, nullptr, tests.data(), &failed) == ROBREG_OK);
  CHECK(tests[0].ci_low < tests[0].estimate);
  CHECK(tests[0].estimate < tests[0].ci_high);
  CHECK(failed > 100);
  CHECK(failed < 220);
  data.rows = max_rows + 1;
  CHECK(robreg_bootstrap(estimator, &data, nullptr, tests.data(), nullptr) == ROBREG_BAD_INPUT);
  robreg_estimator_free(estimator);
}

}  // namespace
}  // namespace robreg
