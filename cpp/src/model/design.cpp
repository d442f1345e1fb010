#include "model/design.hpp"

#include "numeric/checks.hpp"
#include "numeric/columns.hpp"
#include "numeric/tabulate.hpp"
#include "parallel/helpers.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {

namespace {

// Rows are turned into columns in blocks that stay in the cache.
constexpr size_t copied_rows = 64;
// Of the largest sampling weight. A smaller one could underflow, and its row then not count.
constexpr double least_share = 1e-100;
// Of an uncentred response's size: its rounding error must stay far below what counts as zero.
constexpr double least_spread = 1e-5;
// Of the typical size of a predictor's values other than 0, where a quarter or more are 0.
constexpr double least_sparse_spread = 1e-2;

/// A spline's column is 0 in about half of the rows, and rises slowly from there. In units of its
/// MADN the other half would dwarf all other columns, which would then look collinear.
Extent predictor_extent(const Weighted& column, Workspace& work) {
  Extent extent = extent_of(column, work);
  if (std::abs(extent.median) > extent.spread) return extent;
  const double zeros = column.count_if([](double value) { return value == 0; });
  if (zeros < column.total / 4 || zeros > column.total / 2) return extent;
  const double typical =
      work.select.at(work.distances(column, 0), (zeros + column.total) / 2).value;
  extent.spread = std::max(extent.spread, least_sparse_spread * typical);
  return extent;
}

bool are_equal(Values values) {
  return std::ranges::adjacent_find(values, std::not_equal_to<>()) == values.end();
}

/// The first run of predictors of which every row has a 1 in just one, and 0 in the others.
std::optional<std::pair<size_t, size_t>> find_cells(const Data& data) {
  const size_t p = data.predictors;
  std::vector<size_t> ones(p, 0);
  // A run that holds a column cannot start before this one.
  std::vector<size_t> earliest(p, 0);
  for (size_t i = 0; i < data.y.size(); ++i) {
    size_t after_last = 0;
    for (size_t j = 0; j < p; ++j) {
      const double value = data.x[i * p + j];
      if (value == 0) continue;
      ++ones[j];
      earliest[j] = std::max(earliest[j], value == 1 ? after_last : j + 1);
      after_last = j + 1;
    }
  }
  size_t covered = 0;
  for (size_t first = 0, j = 0; j < p; ++j) {
    covered += ones[j];
    while (first < earliest[j]) covered -= ones[first++];
    if (covered < data.y.size()) continue;
    while (ones[first] == 0) ++first;
    return std::pair(first, j + 1);
  }
  return {};
}

}  // namespace

void require_data(const Data& data) {
  require_regression(data.x, data.predictors, data.y);
  require(data.clusters.empty() || data.clusters.size() == data.y.size(),
          "each row must have a cluster");
  if (data.weight_type == WeightType::none) {
    require(data.weights.empty(), "weights need a weight_type: frequency, precision or sampling");
  } else if (data.weight_type == WeightType::frequency) {
    require_frequencies(data.weights, data.y.size());
  } else {
    require_weights(data.weights, data.y.size());
  }
}

double observations(const Data& data) {
  const Values counts = data.frequencies();
  return counts.empty() ? static_cast<double>(data.y.size())
                        : std::reduce(counts.begin(), counts.end());
}

std::vector<Count> frequencies_of(const Data& data) {
  std::vector<Count> counts(data.frequencies().size());
  std::ranges::transform(data.frequencies(), counts.begin(),
                         [](double weight) { return static_cast<Count>(weight); });
  return counts;
}

Vector evaluate_on(const Prepared& statistic, const Data& data) {
  const bool knows = statistic.frequencies().size() == data.frequencies().size();
  return knows ? statistic.evaluate() : statistic.evaluate(frequencies_of(data));
}

PredictorExtents::PredictorExtents(const Data& data) {
  const Columns table = checked_columns(data.x, data.predictors, data.frequencies());
  Workspace work;
  for (size_t j = 0; j < table.width(); ++j)
    columns.push_back(predictor_extent(table.weighted(table.column(j)), work));
}

Design::Design(const Data& data) {
  const size_t rows = data.y.size();
  const size_t p = data.predictors;
  require_data(data);
  if (!data.intercept && p > 1) cells_ = find_cells(data);
  info_.has_intercept = data.intercept || cells_;

  Sample table;
  table.design = &info_;
  table.reshape(rows, data.coefficients() + 1);
  if (info_.has_intercept) std::fill_n(table.column(0), rows, 1);
  std::ranges::copy(data.y, table.column(table.k()));
  for (const size_t j : table.predictor_columns())
    info_.predictor_names.push_back(column_name(data.names, source_of(j)));
  for_blocks(rows, [&](size_t start, size_t stop) {
    for (size_t first = start; first < stop; first += copied_rows) {
      const size_t end = std::min(stop, first + copied_rows);
      for (const size_t j : table.predictor_columns()) {
        const double* source = &data.x[source_of(j)];
        double* column = table.column(j);
        for (size_t i = first; i < end; ++i) column[i] = source[i * p];
      }
    }
  });
  set_weights(table, data);
  standardise(table, data.extents);
  if (data.weight_type == WeightType::precision) scale_rows(table, data.weights);
  merge_equal_rows(std::move(table));
  whole_.large_factor.find(whole_, whole_.k());
}

size_t Design::source_of(size_t column) const {
  const bool is_shifted = cells_ ? column <= cells_->first : info_.has_intercept;
  return is_shifted ? column - 1 : column;
}

void Design::set_weights(Sample& table, const Data& data) {
  const std::span<double> weights(table.weights(), table.rows());
  std::ranges::fill(weights, 1);
  table.total = static_cast<double>(table.rows());
  if (data.weight_type == WeightType::frequency) {
    frequencies_ = frequencies_of(data);
    std::ranges::copy(data.weights, weights.begin());
    table.total = std::reduce(weights.begin(), weights.end());
  } else if (data.weight_type == WeightType::sampling && !are_equal(data.weights)) {
    const double largest = std::ranges::max(data.weights);
    for (const double weight : data.weights)
      shares_.push_back(std::max(weight / largest, least_share));
    const double mean = std::accumulate(shares_.begin(), shares_.end(), 0.0) / table.total;
    for (double& share : shares_) share /= mean;
    std::ranges::copy(shares_, weights.begin());
    table.fractional = true;
  }
}

void Design::standardise(Sample& table, const PredictorExtents* known) {
  centres_.assign(table.width(), 0);
  units_.assign(table.width(), 1);
  info_.spreads.assign(table.width(), 1);
  Vector errors(table.width());
  share_with<Workspace>(table.p() + 1, [&](size_t part, Workspace& work) {
    const size_t j = table.first_predictor() + part;
    const std::span<double> values(table.column(j), table.rows());
    const auto measure = j < table.k() ? predictor_extent : extent_of;
    const auto [median, spread] = known != nullptr && j < table.k()
                                      ? known->columns[source_of(j)]
                                      : measure(table.weighted(values.data()), work);
    const double centre = info_.has_intercept && std::abs(median) > 4 * spread ? median : 0;
    const double size = info_.has_intercept ? spread : std::max(spread, std::abs(median));
    centres_[j] = centre;
    units_[j] = binary_unit(size);
    const double per_unit = 1 / units_[j];
    if (size > 0)
      info_.spreads[j] = (j < table.k() ? size : std::max(spread, least_spread * size)) * per_unit;
    if (size > 0 && j < table.k()) errors[j] = 8 * epsilon * std::abs(centre) / size;
    // Adding 0 turns -0 into 0, so that equal rows have equal bits.
    for (double& value : values) value = (value - centre) * per_unit + 0.0;
    if (!std::isfinite(size) || !is_computable(values)) {
      const std::string name =
          j < table.k() ? info_.predictor_names[j - table.first_predictor()] : "the response";
      throw InputError("the values of " + name + " span too wide a range to compute with");
    }
    allow_interrupt(values.size());
  });
  info_.precision = std::ranges::max(errors);
  info_.unit_ratio = y_unit() / units_[table.k() - 1];
}

/// The intercept's column is scaled with the rest, so the centres still pass into its coefficient.
void Design::scale_rows(Sample& table, Values precisions) {
  factor_unit_ = std::sqrt(Selector().median(table.weighted(precisions.data())));
  if (are_equal(precisions)) return;
  info_.unscaled.copy(table);
  double* factors = info_.unscaled.weights();
  for (size_t i = 0; i < table.rows(); ++i) factors[i] = std::sqrt(precisions[i]) / factor_unit_;
  for (size_t j = 0; j < table.width(); ++j) {
    double* values = table.column(j);
    for (size_t i = 0; i < table.rows(); ++i) values[i] *= factors[i];
    require(is_computable({values, table.rows()}),
            "the weights span too wide a range to compute with");
  }
  table.origins = all_rows(table.rows());
}

void Design::merge_equal_rows(Sample table) {
  const size_t rows = table.rows();
  slots_ = first_occurrences(table, table.has_ones() ? 1 : 0);
  std::vector<Index> firsts;
  firsts.reserve(rows);
  for (Index i = 0; i < rows; ++i) {
    const Index first = slots_[i];
    if (first == i) {
      slots_[i] = static_cast<Index>(firsts.size());
      firsts.push_back(i);
    } else {
      slots_[i] = slots_[first];
      table.weights()[first] += table.weights()[i];
    }
  }
  if (firsts.size() == rows) {
    whole_ = {std::move(table)};
  } else {
    whole_.Sample::take(table, firsts);
    whole_.total = table.total;
  }
}

void Design::require_full_rank() const {
  require_rows(whole_.n(), static_cast<double>(whole_.k()), "this model");
  if (const auto j = whole_.dependent_predictor()) {
    throw InputError(info_.predictor_names[*j] +
                     (info_.has_intercept ? " is constant" : " is zero") +
                     " or collinear with the predictors before it");
  }
}

Vector Design::in_response_units(const double* values) const {
  Vector rows = tabulate(slots_.size(),
                         [&, unit = units_.back()](size_t i) { return unit * values[slots_[i]]; });
  for (size_t i = 0; i < info_.unscaled.rows(); ++i) rows[i] /= info_.unscaled.weights()[i];
  return rows;
}

void Design::to_input_units(std::span<double> coef) const {
  for (const size_t j : whole_.predictor_columns()) coef[j] *= units_.back() / units_[j];
  if (!info_.has_intercept) return;
  double& intercept = whole_.intercept(coef);
  intercept = y_centre() + units_.back() * intercept;
  for (const size_t j : whole_.predictor_columns()) intercept -= coef[j] * centres_[j];
  if (!cells_) return;
  const auto [first, end] = *cells_;
  for (size_t j = first + 1; j < end; ++j) coef[j] += intercept;
  std::rotate(coef.data(), coef.data() + 1, coef.data() + first + 1);
}

void Design::to_standard_units(std::span<double> coef) const {
  if (cells_) {
    const auto [first, end] = *cells_;
    for (size_t j = first + 1; j < end; ++j) coef[j] -= coef[first];
    std::rotate(coef.data(), coef.data() + first, coef.data() + first + 1);
  }
  if (info_.has_intercept) {
    double& intercept = whole_.intercept(coef);
    for (const size_t j : whole_.predictor_columns()) intercept += coef[j] * centres_[j];
    intercept = (intercept - y_centre()) / units_.back();
  }
  for (const size_t j : whole_.predictor_columns()) coef[j] *= units_[j] / units_.back();
}

bool Gatherer::is_whole(std::span<const Count> counts) const {
  return design_.frequencies().empty()
             ? std::ranges::all_of(counts, [](Count count) { return count == 1; })
             : std::ranges::equal(counts, design_.frequencies());
}

const double* Gatherer::weights(std::span<const Count> counts) {
  const CountedSample& whole = design_.whole();
  const Values shares = design_.sampling_shares();
  if (whole.rows() == counts.size() && shares.empty()) {
    vectorised(
        [counts, out = ensure_size(weights_, whole.stride())] { std::ranges::copy(counts, out); });
    return weights_.data();
  }
  double* sums = filled(weights_, whole.stride());
  for (size_t i = 0; i < counts.size(); ++i)
    sums[design_.slots()[i]] += counts[i] * (shares.empty() ? 1 : shares[i]);
  return sums;
}

const CountedSample& Gatherer::operator()(std::span<const Count> counts) {
  const CountedSample& whole = design_.whole();
  if (is_whole(counts)) return whole;
  Index* present = ensure_size(present_, whole.rows() + 1);
  const Count* weights = counts.data();
  size_t size = 0;
  if (whole.rows() == counts.size()) {
    size = rows_where(counts.size(), present_, [=](Index i) { return counts[i] > 0; }).size();
  } else {
    // As in `rows_where`, without a branch.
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
  if (whole.fractional) weigh_by_shares(counts, {present, size});
  return sample_;
}

/// As in the data, the sampling weights of a resample have a mean of 1.
void Gatherer::weigh_by_shares(std::span<const Count> counts, std::span<const Index> present) {
  const double* sums = weights(counts);
  double total = 0;
  for (const Index row : present) total += sums[row];
  double* own = sample_.Sample::weights();
  const double per_share = sample_.n() / total;
  for (size_t i = 0; i < present.size(); ++i) own[i] = sums[present[i]] * per_share;
}

}  // namespace robreg
