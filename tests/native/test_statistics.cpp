/// Sample statistics on odd data, against repeated rows and plain definitions.
#include <doctest/doctest.h>

#include "odd_values.hpp"
#include "robreg/resample.hpp"
#include "statistics/correlation.hpp"
#include "statistics/outliers.hpp"
#include "statistics/smoothers.hpp"
#include "statistics/summaries.hpp"
#include "statistics/untied_pairs.hpp"

namespace robreg {
namespace {

Vector repeated(const Vector& values, const std::vector<Count>& counts) {
  Vector result;
  for (size_t i = 0; i < values.size(); ++i) result.insert(result.end(), counts[i], values[i]);
  return result;
}

void test_counts(const Vector& a, const Vector& b, const std::vector<Count>& counts, bool compare) {
  const Vector all_a = repeated(a, counts);
  const Vector all_b = repeated(b, counts);
  const auto agree = [&](const Vector& counted, const Vector& plain) {
    CHECK(counted.size() == plain.size());
    if (compare) CHECK(std::ranges::equal(counted, plain, close));
  };
  const Vector parameter{0.2};
  for (const char* name :
       {"median", "trimmed_mean", "harrell_davis", "onestep_m", "modified_onestep_m",
        "winsorized_variance", "trimmed_moments", "madn", "fourth_spread", "spread", "sn_scale",
        "biweight_midvariance", "percentage_bend_midvariance"}) {
    agree(prepare_summary(name, a, parameter)->evaluate(counts), summarize(name, all_a, parameter));
  }
  for (const char* name :
       {"pearson", "spearman", "kendall", "winsorized", "percentage_bend", "skipped"}) {
    agree(prepare_correlation(name, a, b)->evaluate(counts),
          prepare_correlation(name, all_a, all_b)->evaluate());
  }
  agree(prepare_paired_trimmed(a, b, 0.2)->evaluate(counts),
        prepare_paired_trimmed(all_a, all_b, 0.2)->evaluate());
}

void test_tables(const Vector& table, size_t width, const Vector& y, bool plain) {
  const size_t rows = y.size();
  for (const char* rule : {"mad_median", "boxplot", "projection", "sn_cov"}) {
    try {
      const Mask flagged = find_outliers(rule, table, width, {});
      CHECK(flagged.size() == rows);
    } catch (const InputError& error) {
      // Ordinary values are refused only for their number or their width.
      CHECK_MESSAGE((!plain || rows < 9 || width > 1), error.what());
    }
  }
  if (rows > 1) CHECK(lowess(table, width, y, 0.5, Values(table)).size() == rows);
  CHECK(running_interval(table, width, y, table, 1, "trimmed_mean", Vector{0.2}).size() == rows);
  for (const double value : running_interval(table, width, y, table, 1, "median", {})) {
    CHECK(value >= std::ranges::min(y));
    CHECK(value <= std::ranges::max(y));
  }
}

TEST_CASE("counts of any total equal repeated rows") {
  RandomStream random;
  for (const size_t rows : {1U, 2U, 3U, 4U, 9U, 40U, 101U}) {
    for (Index first = 0; first < value_kinds; ++first) {
      for (Index second = 0; second < value_kinds; ++second) {
        INFO(rows, " rows of kinds ", first, " and ", second);
        const Vector b = values_of_kind(rows, second, random);
        std::vector<Count> counts = resample_counts(rows, 1, 0, 0);
        counts[0] += second % 2 * 7;
        test_counts(values_of_kind(rows, first, random), b, counts, first < 4 && second < 4);
        const size_t width = 1 + second % 3;
        test_tables(values_of_kind(rows * width, first, random), width, b, first == 0);
      }
    }
  }
}

TEST_CASE("an extended quantile moves the extreme in a resample of any total") {
  const Vector values{1, 2, 4, 8, 16};
  const Vector quantiles{0.1, 0.9};
  const std::vector<Count> counts{2, 3, 0, 1, 4};
  const Vector extended =
      prepare_extended_quantiles(values, quantiles, Vector{-3, 5})->evaluate(counts);
  CHECK(close(extended[0],
              summarize("harrell_davis", repeated({-2, 2, 4, 8, 16}, counts), quantiles)[0]));
  CHECK(close(extended[1],
              summarize("harrell_davis", repeated({1, 2, 4, 8, 21}, counts), quantiles)[1]));
}

/// The distances in `values` between all rows whose outcomes differ, ascending.
Vector untied_distances(const Vector& outcomes, const Vector& values) {
  Vector distances;
  for (size_t i = 0; i < values.size(); ++i) {
    for (size_t l = 0; l < i; ++l) {
      if (outcomes[i] != outcomes[l]) distances.push_back(std::abs(values[i] - values[l]));
    }
  }
  std::ranges::sort(distances);
  return distances;
}

void test_untied_pairs(const Vector& outcomes, const Vector& values, double share) {
  const size_t rows = values.size();
  std::vector<Count> counts = resample_counts(rows, 2, 0, 0);
  for (Count& count : counts) ++count;
  const Vector weights(counts.begin(), counts.end());
  UntiedPairs pairs;
  pairs.assign({outcomes.data(), weights.data(), rows, 2 * static_cast<double>(rows)});
  const Vector distances = untied_distances(repeated(outcomes, counts), repeated(values, counts));
  const auto all = static_cast<double>(distances.size());
  const double quantile = all == 0 ? 0 : distances[static_cast<size_t>(std::ceil(share * all)) - 1];
  CHECK(pairs.distance_quantile(values.data(), share) == quantile);
  if (all == 0) return;

  // One more copy of a row adds its pairs, and so changes the logarithm of the share that is close.
  const double limit = quantile * (1 + UntiedPairs::distance_slack);
  const auto near =
      static_cast<double>(std::ranges::upper_bound(distances, limit) - distances.begin());
  const Vector influence = pairs.influence(values.data(), share);
  for (size_t i = 0; i < rows; ++i) {
    double expected = 0;
    for (size_t l = 0; l < rows; ++l) {
      if (outcomes[i] == outcomes[l]) continue;
      expected += weights[l] / all;
      if (std::abs(values[i] - values[l]) <= limit) expected -= weights[l] / near;
    }
    CHECK(close(influence[i], expected));
  }
}

TEST_CASE("untied pairs equal their plain definition") {
  RandomStream random;
  for (const size_t rows : {1U, 2U, 7U, 70U}) {
    for (const Index outcome_kind : {0U, 1U, 2U, 8U}) {
      for (Index kind = 0; kind < value_kinds; ++kind) {
        INFO(rows, " rows of kinds ", outcome_kind, " and ", kind);
        const Vector outcomes = values_of_kind(rows, outcome_kind, random);
        const Vector values = values_of_kind(rows, kind, random);
        for (const double share : {0.01, 0.25, 1.0}) test_untied_pairs(outcomes, values, share);
      }
    }
  }
}

}  // namespace
}  // namespace robreg
