#include "statistics/location.hpp"

#include "statistics/scale.hpp"

namespace robreg {
namespace {

constexpr double bend = 1.28;
// In scales. The equation is piecewise linear, so only rounding keeps the last step from 0.
constexpr double least_step = 1e-12;
// A sum of values past this size could overflow.
constexpr double overflowing = 1e290;

/// Newton's step, in units of the scale, towards the root of the sum of clipped deviations.
double huber_step(const Weighted& sample, double centre, double scale) {
  double clipped = 0;
  double inside = 0;
  for (size_t i = 0; i < sample.size; ++i) {
    const double u = (sample.values[i] - centre) / scale;
    clipped += sample.weights[i] * std::min(std::max(u, -bend), bend);
    inside += sample.weights[i] * static_cast<double>(std::abs(u) <= bend);
  }
  return clipped / std::max(inside, 1.0);
}

}  // namespace

double trimmed_from_each_tail(double total, double trim) {
  return std::min(guarded_floor(trim * total), std::floor((total - 1) / 2));
}

Trimming trimming(const Weighted& sample, double trim, Workspace& work) {
  const double tail = trimmed_from_each_tail(sample.total, trim);
  return {work.select.at(sample, tail + 1).value, work.select.at(sample, sample.total - tail).value,
          tail};
}

double trimmed_mean(const Weighted& sample, const Trimming& bounds) {
  if (bounds.low == bounds.high) return bounds.low;
  // Not centred, so that whole numbers give correctly rounded means, and equal means tie.
  const double shrink = std::max(-bounds.low, bounds.high) > overflowing ? 0x1p-40 : 1;
  double sum = 0;
  for (size_t i = 0; i < sample.size; ++i) {
    sum += sample.weights[i] * shrink * bounds.clip(sample.values[i]);
  }
  sum -= bounds.each_tail * (shrink * bounds.low + shrink * bounds.high);
  return sum / (sample.total - 2 * bounds.each_tail) / shrink;
}

double onestep_m(const Weighted& sample, Workspace& work) {
  const auto [median, mad] = median_and_mad(sample, work);
  if (mad == 0) return median;
  return median + madn_factor * mad * huber_step(sample, median, madn_factor * mad);
}

double modified_onestep_m(const Weighted& sample, Workspace& work) {
  const auto [median, mad] = median_and_mad(sample, work);
  if (mad == 0) return median;
  const double radius = mad_median_cutoff * madn_factor * mad;
  double sum = 0;
  double kept = 0;
  for (size_t i = 0; i < sample.size; ++i) {
    const double weight =
        sample.weights[i] * static_cast<double>(std::abs(sample.values[i] - median) <= radius);
    sum += weight * sample.values[i];
    kept += weight;
  }
  return sum / kept;
}

double huber_location(const Weighted& sample, Workspace& work) {
  auto [location, mad] = median_and_mad(sample, work);
  for (int round = 0; round < 100 && mad > 0; ++round) {
    const double step = huber_step(sample, location, madn_factor * mad);
    location += madn_factor * mad * step;
    if (std::abs(step) < least_step) break;
  }
  return location;
}

}  // namespace robreg
