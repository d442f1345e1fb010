#include "solvers/subset_search/factor_levels.hpp"

#include <tuple>

#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// A level with this many rows and this share of them is well seen by every stage of a search.
constexpr double large_level = 100;
constexpr double large_share = 0.05;

Dummy flipped(const Dummy& dummy) { return {dummy.column, dummy.off, dummy.on, 1 - dummy.share}; }

bool has_small_level(const Sample& sample, std::span<const Dummy> factor) {
  double reference = 1;
  double least = 1;
  for (const Dummy& dummy : factor) {
    reference -= dummy.share;
    least = std::min({least, dummy.share, reference});
  }
  return least < std::max(large_share, large_level / sample.total);
}

/// The sum of padded weights over the rows in which a column has this value.
double weight_where(const Sample& sample, const double* values, double value,
                    const double* weights) {
  allow_interrupt(sample.rows());
  return vectorised([=, size = sample.stride()] {
    Pack sum;
    for (size_t i = 0; i < size; i += Pack::size)
      sum += if_at_most(abs(Pack::load(values + i) - value), 0.0, Pack::load(weights + i));
    return sum.sum();
  });
}

struct Mode {
  double centre;
  double weight;
};

/// Of some rows in ascending order, the one with the most weight within the radius. Among equals it
/// is the most central, and then the first in the data, so that the response's sign plays no part.
Mode densest(const Weighted& values, std::span<const Index> rows, double radius) {
  Vector below(rows.size() + 1, 0);
  for (size_t i = 0; i < rows.size(); ++i) below[i + 1] = below[i] + values.weights[rows[i]];
  std::tuple<double, double, Index> best{0, 0, 0};
  for (size_t i = 0, first = 0, end = 0; i < rows.size(); ++i) {
    const double centre = values.values[rows[i]];
    while (values.values[rows[first]] < centre - radius) ++first;
    while (end < rows.size() && values.values[rows[end]] <= centre + radius) ++end;
    const double imbalance = std::abs(below[i] + below[i + 1] - below.back());
    best = std::min(best, {below[first] - below[end], imbalance, rows[i]});
  }
  return {values.values[std::get<2>(best)], -std::get<0>(best)};
}

}  // namespace

std::optional<Dummy> as_dummy(const Sample& sample, size_t column) {
  Vector buffer;
  const Values values(sample.unscaled(column, buffer), sample.rows());
  const auto other = std::ranges::find_if(values, [=](double v) { return v != values[0]; });
  if (other == values.end()) return {};
  // A numeric column shows at once.
  if (values.back() != *other && values.back() != values[0]) return {};
  const double weight = weight_where(sample, values.data(), *other, sample.weights());
  const double rest = weight_where(sample, values.data(), values[0], sample.weights());
  if (weight + rest < sample.total * (1 - boundary_slack)) return {};
  const Dummy dummy{column, *other, values[0], weight / sample.total};
  return weight <= rest ? dummy : flipped(dummy);
}

bool FactorLevels::find(const Sample& sample) {
  factors_.clear();
  if (!sample.design->has_intercept) return false;
  for (const size_t j : sample.predictor_columns()) {
    const std::optional<Dummy> dummy = as_dummy(sample, j);
    if (!dummy) continue;
    const auto joins = [&](const Dummy& next) {
      if (weight_where(sample, sample.unscaled(j, buffer_), next.on, levels_.data()) > 0)
        return false;
      factors_.back().push_back(next);
      add_level(sample, next, factors_.back().size());
      return true;
    };
    // The dummy of a level that holds most rows is on in the greater part.
    if (!factors_.empty() && (joins(*dummy) || joins(flipped(*dummy)))) continue;
    if (!factors_.empty() && factors_.back().size() == 1) {
      factors_.back()[0] = flipped(factors_.back()[0]);
      label(sample, factors_.back());
      if (joins(*dummy)) continue;
    }
    factors_.push_back({*dummy});
    label(sample, factors_.back());
  }
  std::erase_if(factors_, [&](const auto& factor) { return !has_small_level(sample, factor); });
  return !factors_.empty();
}

void FactorLevels::label(const Sample& sample, std::span<const Dummy> factor) {
  levels_.assign(sample.stride(), 0);
  for (size_t place = 0; place < factor.size(); ++place)
    add_level(sample, factor[place], place + 1);
}

void FactorLevels::add_level(const Sample& sample, const Dummy& dummy, size_t level) {
  vectorised([=, rows = sample.rows(), values = sample.unscaled(dummy.column, buffer_),
              out = levels_.data()] {
    for (size_t i = 0; i < rows; ++i)
      out[i] = values[i] == dummy.on ? static_cast<double>(level) : out[i];
  });
  allow_interrupt(sample.rows());
}

bool FactorLevels::recentre(const Sample& sample, double radius, std::span<double> coef,
                            Residuals& residuals) {
  bool moved = false;
  for (const std::vector<Dummy>& factor : factors_) {
    label(sample, factor);
    const Vector shift = shifts(sample, factor.size() + 1, radius, residuals);
    if (std::ranges::all_of(shift, [](double value) { return value == 0; })) continue;
    sample.intercept(coef) += shift[0];
    for (size_t place = 0; place < factor.size(); ++place) {
      const Dummy& dummy = factor[place];
      const double change = (shift[place + 1] - shift[0]) / (dummy.on - dummy.off);
      coef[dummy.column] += change;
      sample.intercept(coef) -= change * dummy.off;
    }
    residuals.update(sample, coef.data());
    moved = true;
  }
  return moved;
}

/// How far each of the `count` labelled levels should move.
Vector FactorLevels::shifts(const Sample& sample, size_t count, double radius,
                            const Residuals& residuals) {
  const auto level_of = [&](size_t i) { return static_cast<Index>(levels_[i]); };
  Vector held(count, 0);
  Vector lost(count, 0);
  for (size_t i = 0; i < sample.rows(); ++i) {
    Vector& side = residuals.sizes()[i] <= radius ? held : lost;
    side[level_of(i)] += sample.weights()[i];
  }
  Vector shift(count, 0);
  if (std::ranges::equal(held, lost, std::greater<>())) return shift;

  // A level moves in the response's own units.
  double* values = filled(buffer_, sample.rows());
  for (size_t i = 0; i < sample.rows(); ++i) values[i] = residuals.values()[i] / sample.factor(i);
  sorter_.sort(buffer_, order_);
  std::vector<std::vector<Index>> members(count);
  for (const Index i : order_) {
    if (held[level_of(i)] <= lost[level_of(i)]) members[level_of(i)].push_back(i);
  }
  for (size_t level = 0; level < count; ++level) {
    if (members[level].empty()) continue;
    double factors = 0;
    for (const Index i : members[level]) factors += sample.factor(i);
    const double reach = radius / (factors / static_cast<double>(members[level].size()));
    const Mode mode = densest(sample.weighted(values), members[level], reach);
    if (mode.weight > held[level] && std::abs(mode.centre) > reach) shift[level] = mode.centre;
  }
  return shift;
}

}  // namespace robreg
