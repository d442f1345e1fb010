#include "estimators/shared/factor_levels.hpp"

#include <tuple>

#include "numeric/interrupt.hpp"

namespace robreg {
namespace {

Dummy flipped(const Dummy& dummy) { return {dummy.column, dummy.off, dummy.on}; }

struct Cluster {
  double centre;
  double weight;
};

/// Of some rows in ascending order, the one with the most weight within reach. Among equals it is
/// the most central, and then the first in the data, so that the response's sign plays no part.
Cluster densest(const Weighted& values, std::span<const Index> rows, double reach) {
  Vector below(rows.size() + 1, 0);
  for (size_t i = 0; i < rows.size(); ++i) below[i + 1] = below[i] + values.weights[rows[i]];
  std::tuple<double, double, Index> best{0, 0, 0};
  for (size_t i = 0, first = 0, end = 0; i < rows.size(); ++i) {
    const double centre = values.values[rows[i]];
    while (values.values[rows[first]] < centre - reach) ++first;
    while (end < rows.size() && values.values[rows[end]] <= centre + reach) ++end;
    const double imbalance = std::abs(below[i] + below[i + 1] - below.back());
    best = std::min(best, {below[first] - below[end], imbalance, rows[i]});
  }
  return {values.values[std::get<2>(best)], -std::get<0>(best)};
}

}  // namespace

std::optional<Dummy> as_dummy(const Sample& sample, size_t column) {
  const double* values = sample.column(column);
  Dummy dummy{column, values[0], values[0]};
  double weight = 0;
  for (size_t i = 0; i < sample.rows(); ++i) {
    if (values[i] == dummy.off) continue;
    if (weight > 0 && values[i] != dummy.on) return {};
    dummy.on = values[i];
    weight += sample.weights()[i];
  }
  allow_interrupt(sample.rows());
  if (weight == 0) return {};
  return 2 * weight <= sample.total ? dummy : flipped(dummy);
}

bool FactorLevels::find(const Sample& sample) {
  factors_.clear();
  for (size_t j = 1; j < sample.k(); ++j) {
    const std::optional<Dummy> dummy = as_dummy(sample, j);
    if (!dummy) continue;
    const auto joins = [&](const Dummy& next) {
      if (!add_level(sample, next, factors_.back().size() + 1)) return false;
      factors_.back().push_back(next);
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
  return !factors_.empty();
}

void FactorLevels::label(const Sample& sample, std::span<const Dummy> factor) {
  levels_.assign(sample.rows(), 0);
  for (size_t place = 0; place < factor.size(); ++place)
    add_level(sample, factor[place], place + 1);
}

/// False, with nothing changed, if one of the dummy's rows has a level already.
bool FactorLevels::add_level(const Sample& sample, const Dummy& dummy, size_t level) {
  const double* values = sample.column(dummy.column);
  for (size_t i = 0; i < sample.rows(); ++i) {
    if (values[i] == dummy.on && levels_[i] != 0) return false;
  }
  for (size_t i = 0; i < sample.rows(); ++i)
    levels_[i] = values[i] == dummy.on ? static_cast<Index>(level) : levels_[i];
  allow_interrupt(sample.rows());
  return true;
}

bool FactorLevels::recentre(const Sample& sample, double reach, std::span<double> coef,
                            Residuals& residuals) {
  bool moved = false;
  for (const std::vector<Dummy>& factor : factors_) {
    label(sample, factor);
    const Vector shift = shifts(sample, factor.size() + 1, reach, residuals);
    if (std::ranges::all_of(shift, [](double value) { return value == 0; })) continue;
    coef[0] += shift[0];
    for (size_t place = 0; place < factor.size(); ++place) {
      const Dummy& dummy = factor[place];
      const double change = (shift[place + 1] - shift[0]) / (dummy.on - dummy.off);
      coef[dummy.column] += change;
      coef[0] -= change * dummy.off;
    }
    residuals.update(sample, coef.data());
    moved = true;
  }
  return moved;
}

/// How far each of the `count` labelled levels should move.
Vector FactorLevels::shifts(const Sample& sample, size_t count, double reach,
                            const Residuals& residuals) {
  Vector held(count, 0);
  Vector lost(count, 0);
  for (size_t i = 0; i < sample.rows(); ++i)
    (residuals.sizes()[i] <= reach ? held : lost)[levels_[i]] += sample.weights()[i];
  Vector shift(count, 0);
  if (std::ranges::equal(held, lost, std::greater<>())) return shift;

  sorter_.sort({residuals.values(), sample.rows()}, order_);
  std::vector<std::vector<Index>> members(count);
  for (const Index i : order_) {
    if (held[levels_[i]] <= lost[levels_[i]]) members[levels_[i]].push_back(i);
  }
  for (size_t level = 0; level < count; ++level) {
    const Cluster cluster = densest(sample.weighted(residuals.values()), members[level], reach);
    if (cluster.weight > held[level] && std::abs(cluster.centre) > reach)
      shift[level] = cluster.centre;
  }
  return shift;
}

}  // namespace robreg
