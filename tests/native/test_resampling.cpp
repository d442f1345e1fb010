/// Samplers, the loop that takes them, and the percentile rule.
#include <doctest/doctest.h>

#include <numeric>

#include "odd_values.hpp"
#include "procedures/response_statistics.hpp"
#include "resampling/response_samplers.hpp"
#include "robreg/resample.hpp"

namespace robreg {
namespace {

constexpr size_t rows = 6;
const ResampleOptions options{.n_resamples = 40, .seed = 3, .progress = {}};

std::vector<Vector> resample_twice(const Prepared& prepared, const Sampler& sampler) {
  return resample(std::array{&prepared, &prepared}, sampler, options);
}

/// The statistic that is the resample itself.
std::unique_ptr<Prepared> prepare_counts() {
  const auto copy = [](std::span<const Count> counts, std::span<double> out) {
    std::ranges::copy(counts, out.begin());
    return Status::ok;
  };
  return prepare_function(copy, rows, rows);
}

std::unique_ptr<Prepared> prepare_response() {
  Vector identity(rows * rows, 0);
  for (size_t i = 0; i < rows; ++i) identity[i * rows + i] = 1;
  return prepare_column_sums(identity, rows);
}

TEST_CASE("matched rows are the first group's in every group") {
  const auto independent = resample_twice(*prepare_counts(), *row_sampler());
  const auto matched = resample_twice(*prepare_counts(), *matched_row_sampler());
  CHECK(independent[0] != independent[1]);
  CHECK(matched[0] == independent[0]);
  CHECK(matched[1] == independent[0]);
  CHECK(std::ranges::equal(Values(independent[1]).last(rows), resample_counts(rows, 3, 39, 1)));
}

/// Its resamples differ in size, as those of clusters do.
class GrowingSampler final : public Sampler {
 public:
  void draw(const DrawId& id, size_t size, Draw& out) const override {
    out.counts.assign(size, static_cast<Count>(id.replicate + 1));
  }
};

TEST_CASE("the loop takes a caller's own sampler") {
  const Vector counts = resample_twice(*prepare_counts(), GrowingSampler())[1];
  for (size_t i = 0; i < counts.size(); ++i) CHECK(static_cast<size_t>(counts[i]) == i / rows + 1);
}

TEST_CASE("response samplers draw what they say") {
  const Vector signs = resample_twice(*prepare_response(), *sign_sampler(rows))[0];
  CHECK(std::ranges::count(signs, 1) + std::ranges::count(signs, -1) == signs.size());
  CHECK(std::abs(std::reduce(signs.begin(), signs.end())) < 4 * std::sqrt(signs.size()));

  const Vector fitted{0, 10, 20, 30, 40, 50};
  const Vector residuals{1, 2, 3, 4, 5, 6};
  const Vector drawn = resample_twice(*prepare_response(), *residual_sampler(fitted, residuals))[0];
  for (size_t b = 0; b < options.n_resamples; ++b) {
    std::vector<Count> counts(rows);
    for (size_t i = 0; i < rows; ++i)
      ++counts.at(static_cast<size_t>(drawn[b * rows + i] - fitted[i]) - 1);
    CHECK(counts == resample_counts(rows, 3, b, 0));
  }
}

class EmptySampler final : public Sampler {
  void draw(const DrawId& /*id*/, size_t /*size*/, Draw& /*out*/) const override {}
};

TEST_CASE("a sampler and a statistic that do not go together are refused") {
  CHECK_THROWS_AS(resample_twice(*prepare_counts(), EmptySampler()), InputError);
  CHECK_THROWS_AS(resample_twice(*prepare_counts(), *sign_sampler(rows)), InputError);
  CHECK_THROWS_AS(resample_twice(*prepare_response(), *row_sampler()), InputError);
  CHECK_THROWS_AS(resample_twice(*prepare_response(), *sign_sampler(rows + 1)), InputError);
}

class FirstUniform final : public Prepared {
  class Worker final : public Fitter {
    Status fit(std::span<const Count> counts, RandomStream& stream,
               std::span<double> out) override {
      out[0] = stream.uniform();
      return counts.empty() ? Status::ok : Status::degenerate;
    }
  };

  [[nodiscard]] size_t rows() const override { return 5; }
  [[nodiscard]] size_t width() const override { return 1; }
  [[nodiscard]] bool resamples_rows() const override { return false; }
  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<Worker>();
  }
};

TEST_CASE("a statistic that takes no counts gets its whole stream") {
  CHECK(resample_twice(FirstUniform(), *row_sampler())[1][17] == RandomStream(3, 17, 1).uniform());
}

TEST_CASE("a percentile interval excludes the null exactly when p is at most alpha") {
  RandomStream random;
  for (const size_t count : {9U, 39U, 40U, 199U}) {
    const Vector replicates = values_of_kind(count, 0, random);
    for (const Alternative side :
         {Alternative::two_sided, Alternative::less, Alternative::greater}) {
      for (const double alpha : {0.01, 0.05, 0.2}) {
        for (const double near : replicates) {
          const double null = near + (random.uniform() - 0.5) / 100;
          const PercentileTest test = percentile_rule(replicates, 1, alpha, side, null)[0];
          INFO(count, " replicates at alpha ", alpha, " and null ", null);
          CHECK((null < test.ci_low || null > test.ci_high) == (test.pvalue <= alpha));
        }
      }
    }
  }
}

}  // namespace
}  // namespace robreg
