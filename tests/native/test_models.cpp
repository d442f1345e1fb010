/// Weights, clusters and models without an intercept, through the C++ and C entry points.
#include <doctest/doctest.h>

#include <numeric>

#include "odd_values.hpp"
#include "robreg/bootstrap.hpp"
#include "robreg/robreg.h"

namespace robreg {
namespace {

struct Table {
  Table() {
    for (size_t i = 0; i < y.size(); ++i) {
      counts.push_back(1 + random.below(3));
      ids.push_back(static_cast<std::int64_t>(i / 4) * -1000);
      long_x.insert(long_x.end(), static_cast<size_t>(counts[i]), x[i]);
      long_y.insert(long_y.end(), static_cast<size_t>(counts[i]), y[i]);
      long_ids.insert(long_ids.end(), static_cast<size_t>(counts[i]), ids[i]);
    }
    options.n_resamples = 20;
  }

  [[nodiscard]] Data weighted(WeightType type) const {
    return {.x = x, .y = y, .weights = counts, .weight_type = type};
  }

  RandomStream random;
  Vector x = values_of_kind(40, 0, random);
  Vector y = values_of_kind(40, 0, random);
  Vector counts, long_x, long_y;
  std::vector<std::int64_t> ids, long_ids;
  BootstrapOptions options;
};

void check_close(Values first, Values second) {
  REQUIRE(first.size() == second.size());
  for (size_t i = 0; i < first.size(); ++i) {
    if (std::isnan(first[i]) && std::isnan(second[i])) continue;
    CHECK(first[i] == doctest::Approx(second[i]).epsilon(1e-6));
  }
}

TEST_CASE_FIXTURE(Table, "frequencies give the bootstrap of repeated rows, also in clusters") {
  for (const std::string& name : estimator_names()) {
    CAPTURE(name);
    const auto estimator = make_estimator(name);
    Data table = weighted(WeightType::frequency);
    Data rows{long_x, long_y};
    const Inference plain = bootstrap(*estimator, rows, options);
    check_close(fit_regression(*estimator, table).coef, plain.estimate);
    check_close(bootstrap(*estimator, table, options).replicates, plain.replicates);
    table.clusters = ids;
    rows.clusters = long_ids;
    const Inference clustered = bootstrap(*estimator, rows, options);
    CHECK(clustered.replicates != plain.replicates);
    check_close(bootstrap(*estimator, table, options).replicates, clustered.replicates);
  }
}

TEST_CASE_FIXTURE(Table, "a huge table is resampled to its own total") {
  const std::vector<Count> frequencies{1, 9, 400, 600'000'000, 300'000'000};
  const std::array<SampledRows, 1> groups{{{.frequencies = frequencies}}};
  Draw draw;
  for (size_t replicate = 0; replicate < 200; ++replicate) {
    frequency_sampler(groups)->draw({.replicate = replicate}, frequencies.size(), draw);
    CHECK(std::reduce(draw.counts.begin(), draw.counts.end()) == 900'000'410);
  }
}

TEST_CASE_FIXTURE(Table, "every weight type works without an intercept") {
  for (const char* name : {"ols", "mm", "s", "huber", "quantile"}) {
    for (const auto type : {WeightType::frequency, WeightType::precision, WeightType::sampling}) {
      Data data = weighted(type);
      data.intercept = false;
      const Inference result = bootstrap(*make_estimator(name), data, options);
      REQUIRE(result.tests.size() == 1);
      const FitResult fit = fit_regression(*make_estimator(name), data);
      CHECK(fit.coef == result.estimate);
      CHECK(fit.residuals[3] == doctest::Approx(y[3] - fit.coef[0] * x[3]));
    }
  }
}

TEST_CASE_FIXTURE(Table, "bad weights and clusters are refused") {
  const auto refused = [&](const Data& data, const char* name = "ols") {
    CHECK_THROWS_AS(static_cast<void>(bootstrap(*make_estimator(name), data, options)), InputError);
  };
  refused(weighted(WeightType::none));
  refused(weighted(WeightType::sampling), "lts");
  refused({.x = x, .y = y, .intercept = false}, "rank");
  refused({.x = x, .y = y, .weight_type = WeightType::precision});
  refused({.x = x, .y = y, .clusters = long_ids});
  refused({.x = x, .y = y, .clusters = std::vector<std::int64_t>(y.size(), 7)});
  for (const double weight : {0.0, -1.0, 1.5, 2e9, 1e300, infinity, not_a_number}) {
    counts[2] = weight;
    refused(weighted(WeightType::frequency));
  }
  options.paired = true;
  refused({.x = x, .y = y, .clusters = ids});
}

int total_as_intercept(const robreg_data* data, const Count* counts, double* coef,
                       void* /*context*/) {
  coef[0] = std::reduce(counts, counts + data->rows);
  coef[1] = 0;
  return 0;
}

TEST_CASE_FIXTURE(Table, "a model in C") {
  robreg_estimator* estimator = nullptr;
  REQUIRE(robreg_estimator_create("mm", nullptr, 0, &estimator) == ROBREG_OK);
  robreg_model model{
      {x.data(), y.data(), y.size(), 1}, 1, ROBREG_SAMPLING, counts.data(), ids.data()};
  robreg_bootstrap_options chosen = robreg_default_options();
  chosen.n_resamples = options.n_resamples;
  robreg_test test{};
  CHECK(robreg_bootstrap_model(estimator, &model, &chosen, &test, nullptr) == ROBREG_OK);
  Data data = weighted(WeightType::sampling);
  data.intercept = false;
  data.clusters = ids;
  CHECK(test.se == bootstrap(*make_estimator("mm"), data, options).tests[0].se);
  // The groups share every cluster, and so every resample.
  CHECK(robreg_compare_slopes_model(estimator, &model, &model, &chosen, &test, nullptr) ==
        ROBREG_OK);
  CHECK(test.se == 0);
  std::array<double, 2> coef{};
  CHECK(robreg_fit_model(estimator, nullptr, coef.data(), nullptr, nullptr) == ROBREG_BAD_INPUT);
  model.weight_type = 4;
  CHECK(robreg_fit_model(estimator, &model, coef.data(), nullptr, nullptr) == ROBREG_BAD_INPUT);
  robreg_estimator_free(estimator);

  REQUIRE(robreg_estimator_from_function(total_as_intercept, nullptr, &estimator) == ROBREG_OK);
  model.no_intercept = 0;
  model.weight_type = ROBREG_PRECISION;
  CHECK(robreg_fit_model(estimator, &model, coef.data(), nullptr, nullptr) == ROBREG_BAD_INPUT);
  model.weight_type = ROBREG_FREQUENCY;
  CHECK(robreg_fit_model(estimator, &model, coef.data(), nullptr, nullptr) == ROBREG_OK);
  CHECK(coef[0] == static_cast<double>(long_y.size()));
  robreg_estimator_free(estimator);
}

}  // namespace
}  // namespace robreg
