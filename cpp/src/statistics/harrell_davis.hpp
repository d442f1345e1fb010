/// The Harrell-Davis (1982) estimator. Order statistics whose weights sum to about 1e-12 are left
/// out.
#pragma once

#include "statistics/workspace.hpp"

namespace robreg {

/// The cumulative weights of the n order statistics, for one quantile.
class QuantileWeights {
 public:
  QuantileWeights(double n, double q);
  /// For the median, from the weights through rank `first` and those after it.
  QuantileWeights(double n, double first, Vector cumulative)
      : n_(n), q_(0.5), first_(first), cumulative_(std::move(cumulative)) {}

  [[nodiscard]] double n() const { return n_; }
  [[nodiscard]] double through(double rank) const {
    const auto last = static_cast<double>(cumulative_.size() - 1);
    return cumulative_[static_cast<size_t>(
        static_cast<std::int64_t>(std::min(std::max(rank - first_, 0.0), last)))];
  }
  /// The estimate for a sorted sample of size n.
  [[nodiscard]] double average(const Weighted& sorted) const;

 private:
  double n_;
  double q_;
  double first_ = 0;
  Vector cumulative_;
};

/// The median of values that arrive in ascending runs. The number of pairwise slopes changes with
/// every resample, so its weights come from a quick expansion, and recent ones are kept.
class HarrellDavisMedian {
 public:
  void start(double n);

  /// Only the ranks from here to there have weight.
  [[nodiscard]] double first_rank() const { return first_rank_; }
  [[nodiscard]] double last_rank() const { return n_ + 1 - first_rank_; }

  /// Value i fills the ranks up to `ends[i]`, which is overwritten.
  void add(const double* values, double* ends, size_t size);
  /// The same for values in any order, which follow the rank `before`.
  void add(const Weighted& run, double before, Workspace& work);
  [[nodiscard]] double result() const { return centre_ + sum_; }

  /// All of the above for one sample.
  double operator()(const Weighted& sample, Workspace& work);

 private:
  /// Null where a table would cost more than `size` values of the expansion.
  const QuantileWeights* table_for(size_t size);

  std::vector<std::optional<QuantileWeights>> tables_;
  double n_ = 0;
  double first_rank_ = 1;
  double centre_ = 0;
  double sum_ = 0;
  double reached_ = 0;
};

}  // namespace robreg
