/// Every estimator on odd data: a finite fit that its resampling form repeats, or a refusal.
#include "harness.hpp"
#include "numeric/checks.hpp"
#include "procedures/new_response.hpp"
#include "robreg/estimator.hpp"
#include "robreg/resample.hpp"

namespace robreg {
namespace {

/// Returns whether the data could be fitted.
bool test_estimator(const std::shared_ptr<const Estimator>& estimator, const Data& data,
                    bool plain) {
  FitResult fit;
  if (refused([&] { fit = estimator->fit(data); })) return false;
  CHECK(all_finite(fit.coef) && all_finite(fit.weights) && !std::isnan(fit.scale));
  CHECK(fit.residuals.size() == data.y.size() && fit.outliers.size() == data.y.size());

  const auto prepared = estimator->prepare(data);
  if (plain) CHECK(std::ranges::equal(prepared->evaluate(), fit.coef, close));
  ResampleOptions options;
  options.n_resamples = data.y.size() > 100 ? 2 : 5;
  const Vector replicates = resample(std::array<const Prepared*, 1>{prepared.get()}, options)[0];
  const Vector single = prepared->evaluate(resample_counts(data.y.size(), 0, 0, 0));
  if (!plain) return true;
  CHECK(std::ranges::equal(single, Values(replicates).first(single.size()), close));
  const auto linearity = prepare_linearity(estimator, data, Vector(data.y.size(), 1));
  const auto residual =
      prepare_residual_bootstrap(estimator, {data.x, fit.fitted, data.predictors}, fit.residuals);
  options.n_resamples = 1;
  for (const Vector& values :
       resample(std::array<const Prepared*, 2>{linearity.get(), residual.get()}, options)) {
    CHECK(data.y.size() < 20 || all_finite(values));
  }
  return true;
}

void test_on_random_data(const std::string& name, const Options& options, Index rounds) {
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
    context = name + " in round " + std::to_string(round);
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
    context = name + " on wide data of kind " + std::to_string(kind);
    const bool fitted = test_estimator(estimator, {x, y, p}, false);
    CHECK(fitted || kind > 0);
  }
}

}  // namespace
}  // namespace robreg

int main(int count, char** arguments) {
  using namespace robreg;
  const auto rounds = static_cast<Index>(count > 1 ? std::stoul(arguments[1]) : 100);
  for (const std::string& name : estimator_names()) test_on_random_data(name, {}, rounds);
  for (const char* name : {"mm", "lms", "s1s"}) test_on_wide_data(name);
  for (const char* scores : {"sign", "normal", "bent"})
    test_on_random_data("rank", {{"scores", scores}}, rounds);
  test_on_random_data("lts", {{"h", 0.8}, {"reweight", true}}, rounds);
  test_on_random_data("quantile", {{"q", 0.01}}, rounds);
}
