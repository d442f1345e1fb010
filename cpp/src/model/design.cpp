#include "model/design.hpp"

#include <bit>

#include "numeric/checks.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {

PredictorExtents::PredictorExtents(const Data& data) {
  const Columns table = checked_columns(data.x, data.predictors);
  Workspace work;
  for (size_t j = 0; j < table.width(); ++j)
    columns.push_back(extent_of(table.weighted(table.column(j)), work));
}

Design::Design(const Data& data) {
  const size_t rows = data.y.size();
  const size_t p = data.predictors;
  require_regression(data.x, p, data.y);
  require(data.intercept && data.weights.empty(),
          "this estimator takes no weights, and needs an intercept");
  for (size_t j = 0; j < p; ++j) info_.predictor_names.push_back(column_name(data.names, j));

  Sample table;
  table.design = &info_;
  const size_t first = table.first_predictor();
  table.reshape(rows, first + p + 1);
  table.total = static_cast<double>(rows);
  if (info_.has_intercept) std::fill_n(table.column(0), rows, 1);
  std::fill_n(table.weights(), rows, 1);
  std::ranges::copy(data.y, table.column(table.k()));
  for (size_t i = 0; i < rows; ++i) {
    for (size_t j = 0; j < p; ++j) table.column(first + j)[i] = data.x[i * p + j];
  }
  standardise(table, data.extents);
  merge_equal_rows(std::move(table));
}

void Design::standardise(Sample& table, const PredictorExtents* known) {
  // Sums of products with coefficients must not overflow.
  constexpr double largest_value = 1e250;
  Workspace work;
  centres_.assign(table.width(), 0);
  units_.assign(table.width(), 1);
  info_.spreads.assign(table.width(), 1);
  for (size_t j = table.first_predictor(); j < table.width(); ++j) {
    const std::span<double> values(table.column(j), table.rows());
    const auto [median, size] = known != nullptr && j < table.k()
                                    ? known->columns[j - table.first_predictor()]
                                    : extent_of(table.weighted(values.data()), work);
    const double centre = std::abs(median) > 4 * size ? median : 0;
    centres_[j] = centre;
    units_[j] = binary_unit(size);
    const double per_unit = 1 / units_[j];
    if (size > 0) info_.spreads[j] = size * per_unit;
    if (size > 0 && j < table.k()) {
      info_.precision = std::max(info_.precision, 8 * epsilon * std::abs(centre) / size);
    }
    // Adding 0 turns -0 into 0, so that equal rows have equal bits.
    for (double& value : values) value = (value - centre) * per_unit + 0.0;
    if (!std::isfinite(size) ||
        !std::ranges::all_of(values, [](double v) { return std::abs(v) < largest_value; })) {
      const std::string name =
          j < table.k() ? info_.predictor_names[j - table.first_predictor()] : "the response";
      throw InputError("the values of " + name + " span too wide a range to compute with");
    }
    allow_interrupt(values.size());
  }
  info_.unit_ratio = y_unit() / units_[table.k() - 1];
}

void Design::merge_equal_rows(Sample table) {
  const size_t rows = table.rows();
  const size_t width = table.width();
  std::vector<std::uint64_t> hashes;
  filled(hashes, rows);
  for (size_t j = table.first_predictor(); j < width; ++j) {
    const double* values = table.column(j);
    for (size_t i = 0; i < rows; ++i) {
      const std::uint64_t mixed = hashes[i] ^ std::bit_cast<std::uint64_t>(values[i]);
      hashes[i] = (mixed ^ (mixed >> 32U)) * 0x9e3779b97f4a7c15U;
    }
  }
  const auto equal = [&](size_t a, size_t b) {
    if (hashes[a] != hashes[b]) return false;
    for (size_t j = table.first_predictor(); j < width; ++j) {
      if (table.column(j)[a] != table.column(j)[b]) return false;
    }
    return true;
  };
  // A hash table with linear probing, which holds each distinct row's first occurrence.
  constexpr Index empty = std::numeric_limits<Index>::max();
  std::vector<Index> buckets;
  filled(buckets, std::bit_ceil(4 * rows), empty);
  const auto shift = static_cast<unsigned>(std::countl_zero(std::uint64_t{buckets.size() - 1}));
  std::vector<Index> firsts;
  firsts.reserve(rows);
  filled(slots_, rows);
  for (Index i = 0; i < rows; ++i) {
    size_t place = hashes[i] >> shift;
    while (buckets[place] != empty && !equal(buckets[place], i))
      place = (place + 1) & (buckets.size() - 1);
    if (buckets[place] == empty) {
      buckets[place] = i;
      slots_[i] = static_cast<Index>(firsts.size());
      firsts.push_back(i);
    } else {
      slots_[i] = slots_[buckets[place]];
      ++table.weights()[buckets[place]];
    }
  }
  if (firsts.size() == rows) {
    whole_ = {std::move(table)};
  } else {
    whole_.take(table, firsts,
                [&](size_t i) { return static_cast<Count>(table.weights()[firsts[i]]); });
  }
}

void Design::require_full_rank() const {
  require_rows(whole_.n(), static_cast<double>(whole_.k()), "this model");
  if (const auto j = whole_.dependent_predictor()) {
    throw InputError(info_.predictor_names[*j] +
                     " is constant or collinear with the predictors before it");
  }
}

void Design::to_input_units(std::span<double> coef) const {
  double& intercept = whole_.intercept(coef);
  intercept = y_centre() + y_unit() * intercept;
  for (const size_t j : whole_.predictor_columns()) {
    coef[j] *= y_unit() / units_[j];
    intercept -= coef[j] * centres_[j];
  }
}

void Design::to_standard_units(std::span<double> coef) const {
  double& intercept = whole_.intercept(coef);
  for (const size_t j : whole_.predictor_columns()) {
    intercept += coef[j] * centres_[j];
    coef[j] *= units_[j] / y_unit();
  }
  intercept = (intercept - y_centre()) / y_unit();
}

const CountedSample& Gatherer::operator()(std::span<const Count> counts) {
  const CountedSample& whole = design_.whole();
  if (std::ranges::all_of(counts, [](Count count) { return count == 1; })) return whole;
  Index* present = ensure_size(present_, whole.rows() + 1);
  const Count* weights = counts.data();
  // Each row is written to the list, which then grows only if it counts: a branch would mispredict.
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
      const Index slot = design_.slots()[i];
      present[size] = slot;
      size += static_cast<size_t>(counts[i] > 0) & static_cast<size_t>(merged_[slot] == 0);
      merged_[slot] += counts[i];
    }
  }
  sample_.take(whole, {present, size}, [=](size_t i) { return weights[present[i]]; });
  return sample_;
}

}  // namespace robreg
