#include "inference/ties.hpp"

#include "model/design.hpp"
#include "numeric/checks.hpp"
#include "numeric/moments.hpp"
#include "statistics/broken_ties.hpp"

namespace robreg {
namespace {

// Ties this common make one step of the outcome about as large as a median's standard error.
constexpr double tied_share_times_root_n = 0.35;
// As with 20 equally common values, or one that holds 22% of the rows. The fit passes through up
// to a fifth more, and an S scale is 0 once half of the rows lie on it.
constexpr double heavy_share = 0.05;
// In spreads of the residuals: an outcome rounded to this step lets a slope stick at a simple
// fraction.
constexpr double coarse_step = 0.5;
constexpr double grid_slack = 1e-6;
// So many values may lie beyond an end of the range, as codes for missing values do.
constexpr double stray_share = 0.01;

/// The copies of a row are tied. A pair counts by the product of its sampling weights.
class TiedPairs {
 public:
  explicit TiedPairs(const Data& data) : data_(data), weights_(loss_weights(data)) {
    n_ = std::round(std::reduce(weights_.begin(), weights_.end()));
    const bool counted = !data.frequencies().empty();
    for (const double weight : weights_) with_itself_ += counted ? weight : square(weight);
  }

  /// Neighbours within `slack` are one value.
  double among(Values values, double slack = 0) {
    require(values.size() == weights_.size(), "each row must have a value");
    const Weighted sorted = work_.sorted({values.data(), weights_.data(), values.size(), n_});
    double squares = 0;
    double run = 0;
    for (size_t i = 0; i < sorted.size; ++i) {
      if (i > 0 && sorted.values[i] - sorted.values[i - 1] > slack)
        squares += square(std::exchange(run, 0));
      run += sorted.weights[i];
    }
    return (squares + square(run) - with_itself_) / 2;
  }

  double among_residuals(Values residuals) {
    const Vector ones(data_.y.size(), 1);
    return among(residuals, tie_tolerance * extent_of(unweighted(data_.y, ones), work_).spread);
  }

  [[nodiscard]] bool pin_a_median(double tied) const {
    return tied >= std::max(tied_share_times_root_n * all() / std::sqrt(n_), n_ / 2);
  }

  Ties of_outcome() {
    if (n_ < 2) return Ties::few;
    const double heavy = std::max(heavy_share * all(), n_);
    if (const double most = bound_on(data_.y); most < heavy && !pin_a_median(most))
      return Ties::few;
    const double tied = among(data_.y);
    if (tied >= heavy) return Ties::heavy;
    if (!pin_a_median(tied)) return Ties::few;
    return lies_near_an_end() ? Ties::near_an_end : Ties::pin_a_median;
  }

 private:
  /// The pairs that share a hash code, which is quicker than a sort. There are so many codes that
  /// chance adds only a small part of the ties that matter.
  [[nodiscard]] double bound_on(Values values) const {
    const auto bits = static_cast<unsigned>(std::bit_width(values.size())) / 2 + 5;
    Vector sums(size_t{1} << bits, 0);
    for (size_t i = 0; i < values.size(); ++i)
      sums[hashed(values[i]) >> (64 - bits)] += weights_[i];
    return (std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) - with_itself_) / 2;
  }

  /// Whether an end is closer to the median than the quartiles are to each other.
  bool lies_near_an_end() {
    const Weighted outcomes{data_.y.data(), weights_.data(), weights_.size(), n_};
    const auto [low, high] = ideal_fourths(outcomes, work_.select);
    const double strays = std::ceil(stray_share * n_);
    const double least = work_.select.at(outcomes, strays + 1).value;
    const double most = work_.select.at(outcomes, n_ - strays).value;
    const double median = work_.select.median(outcomes);
    return std::min(median - least, most - median) < high - low;
  }

  [[nodiscard]] double all() const { return n_ * (n_ - 1) / 2; }

  const Data& data_;
  Vector weights_;
  double n_ = 0;
  double with_itself_ = 0;
  Workspace work_;
};

}  // namespace

Vector loss_weights(const Data& data) {
  Vector weights(data.y.size(), 1);
  if (data.weights.empty() || data.weight_type == WeightType::precision) return weights;
  require(data.weights.size() == weights.size(), "each row must have a weight");
  const bool rescaled = data.weight_type == WeightType::sampling;
  const double unit = rescaled ? weighted_mean(unweighted(data.weights, weights)) : 1;
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = data.weights[i] / unit;
  return weights;
}

Ties outcome_ties(const Data& data) { return TiedPairs(data).of_outcome(); }

bool moves_in_steps(const Data& data, Values residuals) {
  TiedPairs pairs(data);
  return pairs.pin_a_median(pairs.among_residuals(residuals)) || pairs.of_outcome() != Ties::few;
}

bool has_lumpy_replicates(const Data& data, Values residuals) {
  if (moves_in_steps(data, residuals)) return true;
  const Vector counts =
      data.frequencies().empty() ? Vector(residuals.size(), 1) : loss_weights(data);
  const double n = std::reduce(counts.begin(), counts.end());
  Workspace work;
  const double least =
      coarse_step * extent_of({residuals.data(), counts.data(), counts.size(), n}, work).spread;
  // Euclid's algorithm finds the step of the outcome's grid, if there is one.
  double step = 0;
  for (const double value : data.y) {
    for (double rest = std::abs(value - data.y[0]); rest > grid_slack * least;)
      rest = std::abs(std::remainder(std::exchange(step, rest), rest));
    if (step > 0 && step < least) return false;
  }
  return true;
}

bool is_pinned(const Data& data, Values residuals) {
  TiedPairs pairs(data);
  if (pairs.of_outcome() == Ties::few) return false;
  const double tied = pairs.among_residuals(residuals);
  if (!pairs.pin_a_median(tied)) return false;
  const Design design({.x = data.x, .y = data.y, .predictors = data.predictors});
  return pairs.pin_a_median(tied -
                            pairs.among(Vector(design.slots().begin(), design.slots().end())));
}

}  // namespace robreg
