#include "solvers/slope_window/slope_window.hpp"

#include <iterator>

#include "numeric/moments.hpp"
#include "numeric/urn.hpp"
#include "statistics/shifted_slopes.hpp"

namespace robreg {
namespace {

// The window grows as n^1.5. Past this size every resample is searched on its own.
constexpr size_t most_pairs = size_t{1} << 20U;
constexpr size_t most_rows = 20'000;

/// Cuts that enclose about four standard deviations of a resample's middle, judged by random pairs.
std::pair<Cut, Cut> window_edges(const Design& design, const Arrangement& points, SlopeRule rule) {
  Cut low{-infinity, false};
  Cut high{infinity, true};
  const CountedSample& sample = design.whole();
  if (sample.rows() <= 20) return {low, high};
  Urn urn;
  urn.assign(Values(sample.weights(), sample.rows()));
  RandomStream random;
  Vector slopes;
  Vector weights;
  double total = 0;
  for (size_t draw = 0; draw < 12 * std::min<size_t>(urn.total(), most_rows); ++draw) {
    const Index a = urn.draw(random);
    const Index b = urn.draw(random);
    const double gap = std::abs(points.x()[a] - points.x()[b]);
    if (gap == 0) continue;
    slopes.push_back(points.slope(a, b));
    weights.push_back(rule == SlopeRule::wilcoxon ? gap : 1);
    total += weights.back();
  }
  if (slopes.empty()) return {low, high};
  double half_width = 1.5 / std::sqrt(sample.n());
  if (rule == SlopeRule::harrell_davis) half_width += 6 / sample.n();
  if (rule == SlopeRule::wilcoxon) {
    half_width *= 1.6 * standard_deviation(sample.weighted(sample.predictor(0))) *
                  static_cast<double>(slopes.size()) / total;
  }
  if (!(half_width < 0.45)) return {low, high};
  Selector select;
  const Weighted drawn{slopes.data(), weights.data(), slopes.size(), total};
  low = Cut::before(select.at(drawn, (0.5 - half_width) * total).value);
  high = Cut::after(select.at(drawn, (0.5 + half_width) * total).value);
  return {low, high};
}

}  // namespace

std::optional<SlopeWindow> SlopeWindow::build(const Design& design, SlopeRule rule) {
  const CountedSample& sample = design.whole();
  if (sample.rows() > most_rows) return {};
  const Values x(sample.predictor(0), sample.rows());
  const Values y(sample.y(), sample.rows());
  SlopeWindow window;
  Arrangement points;
  points.assign(x, y);
  Vector negated;
  if (rule == SlopeRule::shifted_median) {
    window.sums = coordinate_sums(x, y, sample.design->unit_ratio);
    // On x + y, the slopes of y and of -x have one order. The smaller keeps more digits.
    if (sample.design->unit_ratio > 1)
      std::ranges::transform(x, std::back_inserter(negated), std::negate());
    points.assign(window.sums, negated.empty() ? y : negated);
  }
  const auto [low, high] = window_edges(design, points, rule);
  if (!(low < high)) return {};
  Order high_order;
  points.sort(low, window.low_order);
  points.sort(high, high_order);
  const size_t distance = points.compare(window.low_order, high_order);
  if (distance > 3 * most_pairs / 2) return {};
  Crossings unsorted;
  points.list_crossings(window.low_order, high_order, distance, unsorted);

  const Order order = ascending({unsorted.slopes.data(), unsorted.size});
  Crossings& pairs = window.pairs;
  pairs.size = (unsorted.size + chunk - 1) / chunk * chunk;
  pairs.slopes.assign(pairs.size, 0);
  pairs.left.assign(pairs.size, static_cast<Index>(x.size()));
  pairs.right = pairs.left;
  if (rule == SlopeRule::wilcoxon) window.gaps.assign(pairs.size, 0);
  for (size_t c = 0; c < order.size(); ++c) {
    pairs.slopes[c] = unsorted.slopes[order[c]];
    pairs.left[c] = unsorted.left[order[c]];
    pairs.right[c] = unsorted.right[order[c]];
    const double gap = x[pairs.right[c]] - x[pairs.left[c]];
    if (rule == SlopeRule::wilcoxon) window.gaps[c] = gap;
    if (rule == SlopeRule::shifted_median)
      pairs.slopes[c] = gap > 0 ? (y[pairs.right[c]] - y[pairs.left[c]]) / gap : infinity;
  }
  window.rule = rule;
  window.x.assign(sample.weighted(points.x().data()));
  return window;
}

}  // namespace robreg
