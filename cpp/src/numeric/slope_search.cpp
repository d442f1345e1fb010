#include "numeric/slope_search.hpp"

#include "robreg/error.hpp"

namespace robreg {
namespace {

constexpr int max_rounds = 500;

/// A bracket is listed once its points move no further than this: a large list would leave the
/// cache.
size_t listed_distance(size_t points) {
  return std::min({10 * points, 3 * points + 100'000, points + 1'000'000});
}

}  // namespace

void SlopeSearch::start(Values x, Values y, Level level, double least, double most,
                        std::optional<double> guess, Segments segments) {
  points_.assign(x, y, segments);
  level_ = std::move(level);
  guess_ = guess;
  low_.cut = {-infinity, false};
  high_.cut = {infinity, true};
  least_ = least;
  most_ = most;
  low_.level = least;
  high_.level = most;
  low_.sorted = false;
  high_.sorted = false;
  found_ = false;
  random_ = RandomStream();
}

Slab SlopeSearch::find(double target) {
  if (found_ && target > high_.level && std::isfinite(high_.cut.slope)) {
    std::swap(low_, high_);
    high_.cut = {infinity, true};
    high_.level = most_;
    high_.sorted = false;
    found_ = false;
  }
  if (!found_) {
    tie_.reset();
    if (points_.size() <= few_points) {
      points_.list_all(order_at(low_), crossings_);
    } else {
      bracket(target);
      narrow(target);
    }
    found_ = true;
  }
  return {low_.level, high_.level, tie_, crossings_, low_.order, high_.order};
}

const Order& SlopeSearch::order_at(Bound& bound) {
  if (!std::exchange(bound.sorted, true)) points_.sort(bound.cut, bound.order);
  return bound.order;
}

/// Moves one end of the bracket to the cut, if that lies inside.
void SlopeSearch::probe(Cut cut, double target) {
  if (!(low_.cut < cut && cut < high_.cut) || !std::isfinite(cut.slope)) return;
  points_.sort(cut, trial_);
  const double level = level_(trial_);
  Bound& bound = level < target ? low_ : high_;
  bound.cut = cut;
  bound.level = level;
  bound.order.swap(trial_);
  bound.sorted = true;
}

/// Returns whether the bracket now holds that slope alone.
bool SlopeSearch::probe_around(double slope, double target) {
  probe(Cut::before(slope), target);
  probe(Cut::after(slope), target);
  return !(low_.cut < Cut::before(slope)) && !(Cut::after(slope) < high_.cut);
}

void SlopeSearch::draw_slopes() {
  const auto n = static_cast<Index>(points_.size());
  const Values x = points_.x();
  drawn_.clear();
  for (Index draw = 0; draw < 64 + n / 8; ++draw) {
    const Index a = random_.below(n);
    const Index b = points_.draw_partner(a, random_);
    if (x[a] != x[b]) drawn_.push_back(points_.slope(a, b));
  }
}

double SlopeSearch::drawn_quantile(double share) {
  const auto count = static_cast<double>(drawn_.size());
  if (ones_.size() < drawn_.size()) ones_.resize(drawn_.size(), 1);
  const double rank = std::clamp(std::ceil(share * count), 1.0, count);
  return selector_.at(unweighted(drawn_, ones_), rank).value;
}

/// Steps from a first guess until the target is enclosed, at a rate that random slopes suggest.
void SlopeSearch::bracket(double target) {
  draw_slopes();
  if (drawn_.empty()) return;
  const double share = (target - least_) / (most_ - least_);
  const double half_width = 0.02 + 1 / std::sqrt(static_cast<double>(drawn_.size()));
  double rate =
      (drawn_quantile(share + half_width) - drawn_quantile(share - half_width)) / (2 * half_width);
  if (!low_.sorted) {
    const double first = guess_ && rate > 0 ? *guess_ : drawn_quantile(share);
    if (rate > 0) {
      probe(Cut::before(first), target);
    } else {
      probe_around(first, target);
    }
  }
  // The rate is about this uncertain, and the step must go past the target.
  const double caution =
      1 + std::min(0.25, 2 / std::sqrt(half_width * static_cast<double>(drawn_.size())));
  const double margin = 2 / static_cast<double>(points_.size());
  for (int round = 0; round < 4 && low_.sorted != high_.sorted; ++round) {
    const Bound& known = low_.sorted ? low_ : high_;
    const double missing = caution * (target - known.level) / (most_ - least_);
    probe({known.cut.slope + rate * (missing + (low_.sorted ? margin : -margin)), false}, target);
    rate = std::ldexp(rate, round + 1);
  }
}

void SlopeSearch::narrow(double target) {
  const size_t listed = listed_distance(points_.size());
  size_t last = std::numeric_limits<size_t>::max();
  size_t before_last = last;
  for (int round = 0; round < max_rounds; ++round) {
    const size_t distance = points_.compare(order_at(low_), order_at(high_));
    if (distance <= listed) {
      points_.list_crossings(low_.order, high_.order, distance, crossings_);
      return;
    }
    const double share = (target - low_.level) / (high_.level - low_.level);
    const double width = high_.cut.slope - low_.cut.slope;
    const bool stalled = distance > before_last / 4 || distance >= last ||
                         !(width > 16 * epsilon * std::abs(low_.cut.slope)) || std::isinf(width);
    if (stalled) {
      points_.sample_crossings(low_.order, distance, random_, drawn_);
      if (drawn_.empty()) continue;
      const double slope = drawn_quantile(std::clamp(share, 0.1, 0.9));
      if (probe_around(slope, target)) {
        tie_ = slope;
        return;
      }
    } else {
      // Aim past the target towards the far end, so that this end is the one to move.
      // Interpolation errs by less as the bracket narrows.
      const double error = std::min(0.015, (high_.level - low_.level) / (most_ - least_));
      const double overshoot = error * std::min(share, 1 - share) +
                               0.2 * static_cast<double>(listed) / static_cast<double>(distance);
      probe({low_.cut.slope + width * (share + (share < 0.5 ? overshoot : -overshoot)), false},
            target);
    }
    before_last = std::exchange(last, distance);
  }
  throw InputError("the slopes between rows overflow: the values span too wide a range");
}

}  // namespace robreg
