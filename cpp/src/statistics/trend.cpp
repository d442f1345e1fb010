#include "statistics/trend.hpp"

#include <numbers>

#include "numeric/checks.hpp"
#include "numeric/simd.hpp"
#include "statistics/broken_ties.hpp"

namespace robreg {
namespace {

constexpr size_t fewest_values = 3;
// Up to so many pairs for each value, listing them all is faster than searching.
constexpr double listed_pairs_per_value = 110;
// Of a residual, as a share of the line's rise.
constexpr double line_rounding = 8 * epsilon;

/// Maps Kendall's score to a normal deviate, and back.
///
/// A variance that was estimated from residuals calls for a t statistic. That of the correlation
/// r = sin(pi tau / 2) is proportional to tan(pi tau / 2). Wallace's (1959) formula makes it
/// normal.
class Deviate {
 public:
  Deviate(double variance, double divisor, const SerialEffect& effect)
      : sd_(std::sqrt(variance * effect.factor)),
        radius_(2 * divisor / std::numbers::pi),
        df_(effect.df),
        shrinkage_((8 * df_ + 1) / (8 * df_ + 3)) {}

  [[nodiscard]] double of(double score) const {
    if (score == 0) return 0;
    if (std::isinf(df_)) return score / sd_;
    const double t = radius_ * std::tan(score / radius_) / sd_;
    return std::copysign(shrinkage_ * std::sqrt(df_ * std::log1p(t * t / df_)), score);
  }

  [[nodiscard]] double score_at(double z) const {
    if (std::isinf(df_)) return z * sd_;
    const double t = std::sqrt(df_ * std::expm1(square(z / shrinkage_) / df_));
    return std::copysign(radius_ * std::atan(t * sd_ / radius_), z);
  }

 private:
  double sd_;
  double radius_;
  double df_;
  double shrinkage_;
};

}  // namespace

Trend TrendTest::operator()(Series& series, double null) {
  if (series.values.size() < fewest_values) return {};
  prepare(series);
  const Tally own = with_score(rank(series.values.data(), 0));
  if (own.untied_pairs == 0) return {};
  const double pairs = untied_.untied_pairs;
  start_slopes();
  require(std::isfinite(median_), "the slopes overflow: the values span too wide a range");
  Trend trend{
      .slope = median_, .tau = own.score / own.divisor, .tied_share = 1 - own.untied_pairs / pairs};

  const SerialEffect effect = serial_effect(median_);
  if (!(effect.factor > 0)) return trend;
  trend.correlation = effect.correlation;
  const Tally tested = null == 0 ? own : with_score(rank_residuals(null));
  const double for_continuity = std::clamp(tested.score, -1.0, 1.0);
  trend.z = Deviate(tested.variance, tested.divisor, effect).of(tested.score - for_continuity);
  // Taking a slope out of the values breaks their ties, so these concern the test alone.
  const double margin = Deviate(untied_.variance, pairs, effect).score_at(critical_);
  trend.limits = sen_limits(pairs, margin, [this](double rank) { return slope_at(rank); });
  return trend;
}

void TrendTest::prepare(Series& series) {
  series_ = &series;
  size_ = series.values.size();
  series.times.resize(size_ + Pack::size);
  series.values.resize(size_ + Pack::size);
  untied_ = {};
  for (size_t s = 1; s < series.seasons.size(); ++s) {
    const Untied all = Untied::all(series.seasons[s] - series.seasons[s - 1]);
    untied_.untied_pairs += all.pairs;
    untied_.variance += kendall_variance(all, all);
  }
  if (times_.order.size() != size_) {
    times_.ranks = times_.order = all_rows(size_);
    filled(times_.weights, size_, 1);
  }
  times_.x = unweighted({series.times.data(), size_}, times_.weights);
  times_.pairs = untied_.untied_pairs;
  times_.segments = series.seasons;
}

/// Ranks the values within their seasons. The tally has no score yet.
TrendTest::Tally TrendTest::rank(double* values, double noise) {
  Index* ranks = ensure_size(ranks_, size_);
  double* scores = ensure_size(scores_, size_);
  Tally tally;
  for (size_t s = 1; s < series_->seasons.size(); ++s) {
    const Index start = series_->seasons[s - 1];
    const size_t size = series_->seasons[s] - start;
    sorter_.sort({values + start, size}, order_);
    double* sorted = ensure_size(sorted_, size);
    for (size_t i = 0; i < size; ++i) sorted[i] = values[start + order_[i]];
    if (const BrokenTies ties({sorted, size}, noise); !ties.empty())
      std::ranges::copy(ties.restored({sorted, size}), sorted);

    const Untied all = Untied::all(static_cast<double>(size));
    const double per_rank = 1 / (all.size + 1);
    Untied untied;
    for (Index first = 0, end = 1; first < size; first = end++) {
      while (end < size && sorted[end] == sorted[first]) ++end;
      untied.add(end - first);
      for (size_t i = first; i < end; ++i) {
        const size_t place = start + order_[i];
        values[place] = sorted[i];
        ranks[place] = start + first;
        scores[place] = (first + end - all.size) * per_rank;
      }
    }
    tally.variance += kendall_variance(all, untied);
    tally.untied_pairs += untied.pairs;
    tally.divisor += std::sqrt(all.pairs * untied.pairs);
  }
  return tally;
}

TrendTest::Tally TrendTest::rank_residuals(double slope) {
  const double* times = series_->times.data();
  const double origin = times[size_ / 2];
  double* residuals = ensure_size(residuals_, size_);
  for (size_t i = 0; i < size_; ++i)
    residuals[i] = series_->values[i] - slope * (times[i] - origin);
  const double rise = std::abs(slope * (times[size_ * 3 / 4] - times[size_ / 4]));
  return rank(residuals, line_rounding * rise);
}

TrendTest::Tally TrendTest::with_score(Tally tally) {
  const double falls =
      tally.untied_pairs == times_.pairs
          ? inversions_.count_distinct(times_.order, ranks_.data())
          : inversions_.count(times_.order, ranks_.data(), size_, times_.weights.data());
  tally.score = tally.untied_pairs - 2 * falls;
  return tally;
}

void TrendTest::start_slopes() {
  const double pairs = times_.pairs;
  const double* values = series_->values.data();
  listed_ = pairs <= listed_pairs_per_value * static_cast<double>(size_);
  last_rank_ = std::floor(pairs / 2) + 1;
  if (listed_) {
    binned_.assign(times_.x.values, values, times_.segments, static_cast<size_t>(pairs));
    median_ = midpoint(binned_.at(Selector::middle_rank(pairs)), binned_.at(last_rank_));
  } else {
    searched_.start(times_, values);
    median_ = last_slope_ = searched_.median();
  }
}

double TrendTest::slope_at(double rank) {
  if (listed_) return binned_.at(rank);
  // The lower limit is near the mirror image of the upper.
  if (rank < last_rank_) searched_.start(times_, series_->values.data(), 2 * median_ - last_slope_);
  last_rank_ = rank;
  return last_slope_ = searched_.at(rank);
}

/// Where ties hold Sen's slope at 0, its residuals keep the trend, which would pass for
/// correlation.
void TrendTest::detrend_scores() {
  const auto for_each_value = [this](auto visit) {
    for (size_t s = 1; s < series_->seasons.size(); ++s) {
      const Index start = series_->seasons[s - 1];
      const Index size = series_->seasons[s] - start;
      const double per_place = 1 / (size + 1.0);
      for (Index i = 0; i < size; ++i) visit(scores_[start + i], (2.0 * i + 1 - size) * per_place);
    }
  };
  double products = 0;
  double squares = 0;
  for_each_value([&](double score, double place) {
    products += score * place;
    squares += place * place;
  });
  for_each_value(
      [slope = products / squares](double& score, double place) { score -= slope * place; });
}

/// The scores of the last ranking in the order of time, with 0 in the gaps, and padded.
Values TrendTest::scores_in_time() {
  const std::vector<Index>& steps = series_->steps;
  const size_t length = steps.empty() ? size_ : std::ranges::max(steps) + 1;
  double* sequence = filled(sequence_, length + Pack::size);
  for (size_t i = 0; i < size_; ++i) sequence[steps.empty() ? i : steps[i]] += scores_[i];
  return {sequence, length};
}

/// The last ranking must be that of the values.
SerialEffect TrendTest::serial_effect(double slope) {
  if (serial_ == Serial::none) return {};
  const bool is_long = static_cast<double>(size_) > longest_short_series;
  const double noise = is_long ? noise_share(scores_in_time()) : 1;
  rank_residuals(slope);
  if (serial_ == Serial::hamed_rao) return hamed_rao_effect(scores_in_time());
  detrend_scores();
  const Values scores = scores_in_time();
  SerialEffect effect = autoregressive_effect(scores, noise, scratch_);
  if (scores.size() < size_) {
    // The covariance of the values that were pooled.
    const double* own = scores_.data();
    const double pooled = padded_dot(scores.data(), scores.data(), scores.size());
    const double apart = std::inner_product(own, own + size_, own, 0.0);
    if (pooled > epsilon * apart) effect.factor *= pooled / apart;
  }
  return effect;
}

}  // namespace robreg
