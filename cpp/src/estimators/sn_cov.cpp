/// Least squares on the rows near the Sn-covariance centre (Lakshmi and Sajesh 2023).
#include <map>

#include "model/solver.hpp"
#include "solvers/reweighting/least_squares.hpp"
#include "solvers/subset_search/factor_levels.hpp"
#include "statistics/scale.hpp"
#include "statistics/sn_covariance.hpp"

namespace robreg {
namespace {

// Makes the mean absolute deviation estimate a normal deviation: the root of pi / 2.
constexpr double mean_distance_factor = 1.2533;

class SnCov final : public Solver {
 public:
  bool solve(const CountedSample& sample, std::span<double> coef) override {
    require_at_most(sample.rows(), max_quadratic_rows, "rows for sn_cov");
    standardise(sample);
    const SnCovariance result = standardised_sn_covariance(table_, work_);
    kept_.assign(result.kept.begin(), result.kept.end());
    Vector weights(sample.stride());
    for (size_t i = 0; i < sample.rows(); ++i) weights[i] = kept_[i] * sample.weights()[i];
    require(least_squares_.fit(sample, weights.data(), coef, residuals_),
            "the rows that sn_cov keeps do not determine the fit: they are too few, or a predictor "
            "is constant among them");
    return true;
  }

  void describe(Report& report) override { report.set_kept_rows(kept_.data()); }

 private:
  /// Sets the dummies aside, and centres the other columns within each combination of them.
  void standardise(const CountedSample& sample) {
    std::vector<size_t> dummies;
    std::vector<size_t> others;
    for (const size_t j : sample.predictor_columns()) {
      std::vector<size_t>& kind = as_dummy(sample, j) ? dummies : others;
      kind.push_back(j);
    }
    others.push_back(sample.k());
    std::map<Vector, std::vector<Index>> cells;
    Vector key(dummies.size());
    for (Index i = 0; i < sample.rows(); ++i) {
      std::ranges::transform(dummies, key.begin(), [&](size_t j) { return sample.column(j)[i]; });
      cells[key].push_back(i);
    }
    table_.reshape(sample.rows(), others.size());
    std::copy_n(sample.weights(), sample.rows(), table_.weights());
    table_.total = sample.n();
    for (const auto& entry : cells) {
      const std::vector<Index>& rows = entry.second;
      cell_.take(sample, rows);
      for (size_t c = 0; c < others.size(); ++c) {
        const double median = work_.select.median(cell_.weighted(cell_.column(others[c])));
        for (const Index i : rows) table_.column(c)[i] = sample.column(others[c])[i] - median;
      }
    }
    for (size_t c = 0; c < others.size(); ++c) {
      const Weighted column = table_.weighted(table_.column(c));
      const double scale =
          others[c] < sample.k()
              ? positive_sn(column,
                            sample.design->predictor_names[others[c] - sample.first_predictor()],
                            work_)
              : response_scale(column);
      for (size_t i = 0; i < sample.rows(); ++i) table_.column(c)[i] /= scale;
    }
  }

  double response_scale(const Weighted& response) {
    if (const double sn = raw_sn(response, work_); sn > 0) return sn;
    const double mean = mean_distance(response, 0);
    return mean > 0 ? mean_distance_factor * mean : 1;
  }

  Columns table_;
  Sample cell_;
  Vector kept_;
  Residuals residuals_;
  LeastSquares least_squares_;
  Workspace work_;
};

}  // namespace

Entry sn_cov_entry() {
  return {.abilities = {.resists_leverage = true, .is_equivariant = false},
          .make = without_options<SnCov>};
}

}  // namespace robreg
