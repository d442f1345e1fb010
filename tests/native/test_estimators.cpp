/// Every estimator on odd data: a finite fit that its resampling form repeats, or a refusal.
#include <doctest/doctest.h>

#include "numeric/checks.hpp"
#include "odd_values.hpp"
#include "procedures/response_statistics.hpp"
#include "resampling/response_samplers.hpp"
#include "robreg/estimator.hpp"
#include "robreg/resample.hpp"

namespace robreg {
namespace {

/// Returns whether the data could be fitted.
bool test_estimator(const std::shared_ptr<const Estimator>& estimator, const Data& data,
                    bool plain) {
  FitResult fit;
  try {
    fit = estimator->fit(data);
  } catch (const InputError&) {
    return false;
  }
  CHECK(all_finite(fit.coef));
  CHECK(all_finite(fit.weights));
  CHECK(!std::isnan(fit.scale));
  CHECK(fit.residuals.size() == data.y.size());
  CHECK(fit.outliers.size() == data.y.size());

  const auto prepared = estimator->prepare(data);
  if (plain) CHECK(std::ranges::equal(prepared->evaluate(), fit.coef, close));
  ResampleOptions options;
  options.n_resamples = data.y.size() > 100 ? 2 : 5;
  const Vector replicates = resample(std::array<const Prepared*, 1>{prepared.get()}, options)[0];
  const Vector single = prepared->evaluate(resample_counts(data.y.size(), 0, 0, 0));
  if (!plain) return true;
  CHECK(std::ranges::equal(single, Values(replicates).first(single.size()), close));
  if (data.y.size() < 20) return true;
  options.n_resamples = 1;
  const auto [linearity, wild] = prepare_linearity(estimator, data);
  CHECK(all_finite(resample(std::array<const Prepared*, 1>{linearity.get()}, *wild, options)[0]));

  const auto refit = prepare_refit(estimator, data);
  const auto sampler = residual_sampler(fit.fitted, fit.residuals);
  Draw draw;
  sampler->draw({}, data.y.size(), draw);
  CHECK(std::ranges::equal(
      resample(std::array<const Prepared*, 1>{refit.get()}, *sampler, options)[0],
      estimator->fit({data.x, draw.response, data.predictors}).coef, close));
  return true;
}

void test_on_random_data(const std::string& name, const Options& options = {}) {
  constexpr Index rounds = 100;
  constexpr std::array<size_t, 9> sizes{2, 3, 4, 6, 11, 30, 60, 130, 450};
  const auto estimator = make_estimator(name, options);
  Index fitted = 0;
  for (Index round = 0; round <= rounds; ++round) {
    RandomStream random(round);
    const bool large = round == rounds;
    const size_t rows = large && name != "sn_cov" ? 4000 : sizes[random.below(sizes.size())];
    const size_t p = 1 + random.below(3) / 2 * (1 + random.below(2));
    const bool plain = large || round % 5 == 0;
    const Vector x = values_of_kind(rows * p, plain ? 0 : random.below(value_kinds), random);
    const Vector y = values_of_kind(rows, plain ? 0 : random.below(value_kinds), random);
    INFO(name, " in round ", round);
    fitted += test_estimator(estimator, {x, y, p}, plain) ? 1 : 0;
  }
  CHECK(fitted > rounds / 5);
}

/// Enough predictors for the starts that a search builds, half of them the dummies of a factor.
void test_on_wide_data(const std::string& name) {
  constexpr size_t p = 18;
  const auto estimator = make_estimator(name);
  for (Index kind = 0; kind < value_kinds; ++kind) {
    RandomStream random(kind);
    const size_t rows = kind == 0 ? 900 : 20 + random.below(60);
    Vector x = values_of_kind(rows * p, kind, random);
    for (size_t i = 0; i < rows; ++i) {
      for (size_t j = 0; j < p / 2; ++j) x[i * p + j] = i % (p / 2 + 1) == j ? 1 : 0;
    }
    const Vector y = values_of_kind(rows, kind == 0 ? 0 : random.below(value_kinds), random);
    INFO(name, " on wide data of kind ", kind);
    const bool fitted = test_estimator(estimator, {x, y, p}, false);
    CHECK((fitted || kind > 0));
  }
}

TEST_CASE("every estimator fits odd data or refuses them") {
  for (const std::string& name : estimator_names()) test_on_random_data(name);
}

TEST_CASE("estimators with options fit odd data or refuse them") {
  for (const char* scores : {"sign", "normal", "bent"})
    test_on_random_data("rank", {{"scores", scores}});
  test_on_random_data("lts", {{"h", 0.8}, {"reweight", true}});
  test_on_random_data("quantile", {{"q", 0.01}});
}

TEST_CASE("searches fit wide data") {
  for (const char* name : {"mm", "lms", "s1s"}) test_on_wide_data(name);
}

}  // namespace
}  // namespace robreg
