/// Sample statistics on odd data: counts equal repeated rows.
#include "harness.hpp"
#include "robreg/resample.hpp"
#include "statistics/correlation.hpp"
#include "statistics/outliers.hpp"
#include "statistics/smoothers.hpp"

namespace robreg {
namespace {

Vector repeated(const Vector& values, const std::vector<Count>& counts) {
  Vector result;
  for (size_t i = 0; i < values.size(); ++i) result.insert(result.end(), counts[i], values[i]);
  return result;
}

void test_counts(const Vector& a, const Vector& b, bool compare) {
  const std::vector<Count> counts = resample_counts(a.size(), 1, 0, 0);
  const Vector all_a = repeated(a, counts);
  const Vector all_b = repeated(b, counts);
  const auto agree = [&](const Vector& counted, const Vector& plain) {
    CHECK(counted.size() == plain.size() &&
          (!compare || std::ranges::equal(counted, plain, close)));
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

void test_tables(const Vector& table, size_t width, const Vector& y) {
  const size_t rows = y.size();
  for (const char* rule : {"mad_median", "boxplot", "projection", "sn_cov"}) {
    refused([&] { CHECK(find_outliers(rule, table, width, {}).size() == rows); });
  }
  refused([&] { CHECK(lowess(table, width, y, 0.5, Values(table)).size() == rows); });
  for (const double value :
       running_interval(table, width, y, table, 1, make_summary("median", {}))) {
    CHECK(value >= std::ranges::min(y) && value <= std::ranges::max(y));
  }
}

}  // namespace
}  // namespace robreg

int main() {
  using namespace robreg;
  RandomStream random;
  for (const size_t rows : {1U, 2U, 3U, 4U, 9U, 40U, 101U}) {
    for (Index first = 0; first < value_kinds; ++first) {
      for (Index second = 0; second < value_kinds; ++second) {
        context = std::to_string(rows) + " rows of kinds " + std::to_string(first) + ", " +
                  std::to_string(second);
        const Vector b = values_of_kind(rows, second, random);
        test_counts(values_of_kind(rows, first, random), b, first < 4 && second < 4);
        const size_t width = 1 + second % 3;
        test_tables(values_of_kind(rows * width, first, random), width, b);
      }
    }
  }
}
