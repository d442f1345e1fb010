/// Sen's slope and the Mann-Kendall test of one series, with pairs formed within seasons (Hirsch,
/// Slack and Smith 1982).
#pragma once

#include "numeric/binned_slopes.hpp"
#include "statistics/kendall.hpp"
#include "statistics/pair_slopes.hpp"
#include "statistics/serial_correlation.hpp"

namespace robreg {

enum class Serial : std::uint8_t { ar1, none, hamed_rao };

/// Values by season, then by time. Each season has at least two.
struct Series {
  Vector times;
  Vector values;
  /// Where each season starts, and the last ends.
  std::vector<Index> seasons;
  /// Each value's place in time, among all seasons. Values that share one are pooled to judge the
  /// serial correlation. Empty if the values are in that order.
  std::vector<Index> steps;
};

/// All NaN for a series that is too short, or constant.
struct Trend {
  double slope = not_a_number;
  SlopeLimits limits{not_a_number, not_a_number};
  /// A normal deviate. It and the limits are NaN if Hamed and Rao's variance is not positive.
  double z = not_a_number;
  double tau = not_a_number;
  /// Of the pairs.
  double tied_share = not_a_number;
  double correlation = not_a_number;
};

/// Holds one thread's scratch memory.
class TrendTest {
 public:
  /// The limits are the slopes at which z is `critical`.
  TrendTest(Serial serial, double critical) : serial_(serial), critical_(critical) {}

  /// Values that differ only by rounding are made equal in `series`.
  Trend operator()(Series& series, double null);

 private:
  /// Kendall's counts, summed over the seasons.
  struct Tally {
    double score = 0;
    double variance = 0;
    double untied_pairs = 0;
    /// The divisor of tau-b.
    double divisor = 0;
  };

  void prepare(Series& series);
  Tally rank(double* values, double noise);
  Tally rank_residuals(double slope);
  Tally with_score(Tally tally);
  void start_slopes();
  double slope_at(double rank);
  void detrend_scores();
  Values scores_in_time();
  SerialEffect serial_effect(double slope);

  Serial serial_;
  double critical_;
  const Series* series_ = nullptr;
  size_t size_ = 0;
  /// Of a series without ties.
  Tally untied_;

  Sorter sorter_;
  Order order_;
  Vector sorted_;
  Vector residuals_;
  /// The last ranking: dense ranks that rise from season to season, and centred shares.
  std::vector<Index> ranks_;
  Vector scores_;
  InversionCounter inversions_;
  Vector sequence_;
  Vector scratch_;

  /// The times, whose `order` and `ranks` are 0, 1, 2, ..
  TiedRanks times_;
  bool listed_ = false;
  BinnedSlopes binned_;
  PairSlopes searched_;
  /// The median, and the last order statistic that was searched for.
  double median_ = 0;
  double last_rank_ = 0;
  double last_slope_ = 0;
};

}  // namespace robreg
