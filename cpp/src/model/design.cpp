#include "model/design.hpp"

#include <bit>

#include "numeric/checks.hpp"
#include "parallel/interrupt.hpp"
#include "statistics/scale.hpp"

namespace robreg {

Design::Design(const Data& data) {
  const size_t rows = data.y.size();
  const size_t p = data.predictors;
  require_regression(data.x, p, data.y);
  for (size_t j = 0; j < p; ++j) frame_.names.push_back(column_name(data.names, j));

  whole_.reshape(rows, p + 2);
  whole_.total = static_cast<double>(rows);
  whole_.frame = &frame_;
  std::fill_n(whole_.column(0), rows, 1);
  std::fill_n(whole_.weights(), rows, 1);
  std::ranges::copy(data.y, whole_.column(p + 1));
  for (size_t i = 0; i < rows; ++i) {
    for (size_t j = 0; j < p; ++j) whole_.column(j + 1)[i] = data.x[i * p + j];
  }
  standardise();
  merge_equal_rows();
}

void Design::standardise() {
  Workspace work;
  centres_.assign(whole_.width(), 0);
  units_.assign(whole_.width(), 1);
  frame_.spreads.assign(whole_.width(), 1);
  for (size_t j = 1; j < whole_.width(); ++j) {
    const std::span<double> values(whole_.column(j), whole_.rows());
    const MedianAndMad middle = median_and_mad(whole_.weighted(values.data()), work);
    const double size = spread(whole_.weighted(values.data()), middle);
    const double centre = centres_[j] = std::abs(middle.median) > 4 * size ? middle.median : 0;
    const double per_unit = 1 / (units_[j] = binary_unit(size));
    if (size > 0) frame_.spreads[j] = size * per_unit;
    if (size > 0 && j < whole_.k()) {
      frame_.precision = std::max(frame_.precision, 8 * epsilon * std::abs(centre) / size);
    }
    // Adding 0 turns -0 into 0, so that equal rows have equal bits.
    for (double& value : values) value = (value - centre) * per_unit + 0.0;
    if (!std::isfinite(size) ||
        !std::ranges::all_of(values, [](double v) { return std::abs(v) < 1e250; })) {
      throw InputError("the values of " + (j < whole_.k() ? frame_.names[j - 1] : "the response") +
                       " span too wide a range to compute with");
    }
    allow_interrupt(values.size());
  }
}

void Design::merge_equal_rows() {
  const size_t rows = whole_.rows();
  const size_t width = whole_.width();
  std::vector<std::uint64_t> hashes;
  filled(hashes, rows);
  for (size_t j = 1; j < width; ++j) {
    const double* values = whole_.column(j);
    for (size_t i = 0; i < rows; ++i) {
      const std::uint64_t mixed = hashes[i] ^ std::bit_cast<std::uint64_t>(values[i]);
      hashes[i] = (mixed ^ (mixed >> 32U)) * 0x9e3779b97f4a7c15U;
    }
  }
  const auto equal = [&](size_t a, size_t b) {
    if (hashes[a] != hashes[b]) return false;
    for (size_t j = 1; j < width; ++j) {
      if (whole_.column(j)[a] != whole_.column(j)[b]) return false;
    }
    return true;
  };
  constexpr Index empty = std::numeric_limits<Index>::max();
  std::vector<Index> table;
  filled(table, std::bit_ceil(4 * rows), empty);
  const auto shift = static_cast<unsigned>(std::countl_zero(std::uint64_t{table.size() - 1}));
  std::vector<Index> firsts;
  firsts.reserve(rows);
  filled(slots_, rows);
  for (Index i = 0; i < rows; ++i) {
    size_t place = hashes[i] >> shift;
    while (table[place] != empty && !equal(table[place], i))
      place = (place + 1) & (table.size() - 1);
    if (table[place] == empty) {
      table[place] = i;
      slots_[i] = static_cast<Index>(firsts.size());
      firsts.push_back(i);
    } else {
      slots_[i] = slots_[table[place]];
      ++whole_.weights()[table[place]];
    }
  }
  if (firsts.size() == rows) return;
  Columns merged;
  merged.take(whole_, firsts, [&](size_t i) { return whole_.weights()[firsts[i]]; });
  static_cast<Columns&>(whole_) = std::move(merged);
}

void Design::require_full_rank() const {
  require_rows(whole_.total, static_cast<double>(whole_.k()), "this model");
  if (const auto j = whole_.dependent_predictor()) {
    throw InputError(frame_.names[*j] + " is constant or collinear with the predictors before it");
  }
}

void Design::to_input_units(std::span<double> coef) const {
  coef[0] = y_centre() + y_unit() * coef[0];
  for (size_t j = 1; j < coef.size(); ++j) {
    coef[j] *= y_unit() / units_[j];
    coef[0] -= coef[j] * centres_[j];
  }
}

void Design::to_standard_units(std::span<double> coef) const {
  for (size_t j = 1; j < coef.size(); ++j) {
    coef[0] += coef[j] * centres_[j];
    coef[j] *= units_[j] / y_unit();
  }
  coef[0] = (coef[0] - y_centre()) / y_unit();
}

const Sample& Gatherer::operator()(std::span<const Count> counts) {
  const Sample& whole = design_.whole();
  if (std::ranges::all_of(counts, [](Count count) { return count == 1; })) return whole;
  Index* present = ensure_size(present_, whole.rows() + 1);
  const Count* weights = counts.data();
  size_t size = 0;
  if (whole.rows() == counts.size()) {
    for (Index i = 0; i < counts.size(); ++i) {
      present[size] = i;
      size += static_cast<size_t>(counts[i] > 0);
    }
  } else {
    merged_.assign(whole.rows(), 0);
    weights = merged_.data();
    for (size_t i = 0; i < counts.size(); ++i) {
      const Index slot = present[size] = design_.slots()[i];
      size += static_cast<size_t>(counts[i] > 0) & static_cast<size_t>(merged_[slot] == 0);
      merged_[slot] += counts[i];
    }
  }
  sample_.take(whole, {present, size}, [=](size_t i) { return weights[present[i]]; });
  sample_.frame = whole.frame;
  return sample_;
}

}  // namespace robreg
