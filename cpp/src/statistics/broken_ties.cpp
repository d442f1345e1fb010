#include "statistics/broken_ties.hpp"

#include "numeric/checks.hpp"
#include "numeric/selection.hpp"
#include "numeric/tabulate.hpp"

namespace robreg {
namespace {

// Where most values are tied, their spread is rounding error itself, and the range must serve.
constexpr double share_of_range = 1e-11;
// A sample with no range but rounding error has only its size to go by. Whole numbers are exact.
constexpr double share_of_size = 1e-12;
// Rounding gives one number only a few forms. More are real variation, far from 0.
constexpr size_t most_forms = 16;

double quartile_range(Values sorted, Values frequencies) {
  if (frequencies.empty())
    return sorted[sorted.size() - 1 - sorted.size() / 4] - sorted[sorted.size() / 4];
  require_weights(frequencies, sorted.size());
  const double n = std::reduce(frequencies.begin(), frequencies.end());
  const Weighted sample{sorted.data(), frequencies.data(), sorted.size(), n, true};
  const double quarter = std::floor(n / 4);
  return Selector().at(sample, n - quarter).value - Selector().at(sample, quarter + 1).value;
}

/// The places i at which only rounding parts `sorted[i]` from the next value.
std::vector<size_t> rounding_gaps(Values sorted, double spread, double noise) {
  const double range = sorted.back() - sorted.front();
  if (range < std::min(share_of_size * std::abs(sorted.front()), 1.0)) noise += range;
  const auto gap = [=](size_t i) { return sorted[i + 1] - sorted[i]; };

  std::vector<size_t> places;
  double largest_error = 0;
  for (size_t i = 0; i + 1 < sorted.size(); ++i) {
    if (gap(i) == 0 || gap(i) > tie_tolerance * range + noise) continue;
    places.push_back(i);
    const double size = std::abs(sorted[i]);
    const double tolerance =
        std::max(tie_tolerance * std::min(size, spread), share_of_range * std::min(size, range));
    if (gap(i) <= tolerance) largest_error = std::max(largest_error, gap(i));
  }
  // The error found elsewhere is the only measure for values near 0.
  std::erase_if(places, [&](size_t i) { return gap(i) > std::max(noise, 2 * largest_error); });
  return places;
}

}  // namespace

BrokenTies::BrokenTies(Values sorted, double noise, Values frequencies) {
  if (sorted.empty()) return;
  const std::vector<size_t> gaps =
      rounding_gaps(sorted, quartile_range(sorted, frequencies), noise);
  // Each chain of such gaps closes on its lowest value.
  for (size_t first = 0, end = 0; first < gaps.size(); first = end) {
    end = first + 1;
    while (end < gaps.size() && sorted[gaps[end]] == sorted[gaps[end - 1] + 1]) ++end;
    if (end - first >= most_forms) continue;
    for (size_t link = first; link < end; ++link) {
      broken_.push_back(sorted[gaps[link] + 1]);
      mended_.push_back(sorted[gaps[first]]);
    }
  }
}

Vector BrokenTies::restored(Values sample) const {
  // A hash code clears almost every value of a large sample, without a search.
  const auto bits = static_cast<unsigned>(std::bit_width(broken_.size())) + 6;
  const auto mark = [=](double value) { return hashed(value) >> (64 - bits); };
  std::vector<bool> suspect(size_t{1} << bits);
  for (const double value : broken_) suspect[mark(value)] = true;
  return tabulate(sample.size(), [&](size_t i) {
    const double value = sample[i];
    if (!suspect[mark(value)]) return value;
    const auto found = std::ranges::lower_bound(broken_, value);
    if (found == broken_.end() || *found != value) return value;
    return mended_[static_cast<size_t>(found - broken_.begin())];
  });
}

}  // namespace robreg
