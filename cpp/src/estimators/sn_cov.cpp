/// Least squares on the rows near the Sn-covariance centre (Lakshmi and Sajesh 2023).
#include <map>

#include "model/solver.hpp"
#include "solvers/reweighting/least_squares.hpp"
#include "statistics/scale.hpp"
#include "statistics/sn_covariance.hpp"

namespace robreg {
namespace {

bool is_dummy(Values column) {
  const auto [least, most] = std::ranges::minmax(column);
  return std::ranges::all_of(
      column, [low = least, high = most](double v) { return v == low || v == high; });
}

class SnCov final : public Solver {
 public:
  bool solve(const Sample& sample, std::span<double> coef) override {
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
  void standardise(const Sample& sample) {
    std::vector<size_t> dummies;
    std::vector<size_t> others;
    for (size_t j = 1; j <= sample.k(); ++j) {
      (j < sample.k() && is_dummy({sample.column(j), sample.rows()}) ? dummies : others)
          .push_back(j);
    }
    std::map<Vector, std::vector<Index>> cells;
    Vector key(dummies.size());
    for (Index i = 0; i < sample.rows(); ++i) {
      std::ranges::transform(dummies, key.begin(), [&](size_t j) { return sample.column(j)[i]; });
      cells[key].push_back(i);
    }
    table_.reshape(sample.rows(), others.size());
    std::copy_n(sample.weights(), sample.rows(), table_.weights());
    table_.total = sample.total;
    for (const auto& entry : cells) {
      const std::vector<Index>& rows = entry.second;
      cell_.take(sample, rows, [&](size_t i) { return sample.weights()[rows[i]]; });
      for (size_t c = 0; c < others.size(); ++c) {
        const double median = work_.select.median(cell_.weighted(cell_.column(others[c])));
        for (const Index i : rows) table_.column(c)[i] = sample.column(others[c])[i] - median;
      }
    }
    for (size_t c = 0; c < others.size(); ++c) {
      const Weighted column = table_.weighted(table_.column(c));
      const double scale = others[c] < sample.k()
                               ? positive_sn(column, sample.frame->names[others[c] - 1], work_)
                               : response_scale(column);
      for (size_t i = 0; i < sample.rows(); ++i) table_.column(c)[i] /= scale;
    }
  }

  double response_scale(const Weighted& response) {
    if (const double sn = raw_sn(response, work_); sn > 0) return sn;
    const double mean = mean_distance(response, 0);
    return mean > 0 ? 1.2533 * mean : 1;
  }

  Columns table_;
  Columns cell_;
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
