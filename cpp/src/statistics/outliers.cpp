#include "statistics/outliers.hpp"

#include <array>
#include <numeric>

#include "numeric/checks.hpp"
#include "numeric/special.hpp"
#include "parallel/interrupt.hpp"
#include "statistics/scale.hpp"
#include "statistics/sn_covariance.hpp"

namespace robreg {
namespace {

using Names = std::span<const std::string>;

[[noreturn]] void refuse_zero_mad(Names names, size_t column) {
  throw InputError("the MAD of " + column_name(names, column) +
                   " is zero, because most of its values are tied, so the outlier rule would flag "
                   "all the others");
}

Mask outside(const Columns& table, double low, double high) {
  const double slack = boundary_slack * (high - low);
  Mask flagged(table.rows());
  std::ranges::transform(Values(table.column(0), table.rows()), flagged.begin(),
                         [=](double v) { return v < low - slack || v > high + slack; });
  return flagged;
}

Mask mad_median(Columns& table, Names names, Workspace& work) {
  require(table.width() == 1, "the mad_median rule takes one column; use projection for several");
  const auto [median, mad] = median_and_mad(table.weighted(table.column(0)), work);
  if (mad == 0) refuse_zero_mad(names, 0);
  const double radius = mad_median_cutoff * madn_factor * mad;
  return outside(table, median - radius, median + radius);
}

Mask boxplot(Columns& table, Names /*names*/, Workspace& work) {
  require(table.width() == 1, "the boxplot rule takes one column; use projection for several");
  require_rows(table.total, 3, "the boxplot rule");
  const auto [low, high] = ideal_fourths(table.weighted(table.column(0)), work.select);
  return outside(table, low - 1.5 * (high - low), high + 1.5 * (high - low));
}

Mask projection(Columns& table, Names names, Workspace& work) {
  if (table.width() == 1) return mad_median(table, names, work);
  require_rows(table.total, 3, "the projection rule");
  require_at_most(table.rows(), max_quadratic_rows, "rows for the projection rule");
  Mask flagged;
  const size_t usable = flag_by_projection(table, flagged, work);
  if (usable < table.width()) refuse_zero_mad(names, usable);
  return flagged;
}

/// A part of what `projection` flags, in linear time.
Mask far_projection(Columns& table, Names names, Workspace& work) {
  constexpr size_t directions = 16;
  require_rows(table.total, 3, "the projection rule");
  Mask flagged;
  const size_t usable = flag_by_projection(table, flagged, work, directions);
  if (usable < table.width()) refuse_zero_mad(names, usable);
  return flagged;
}

/// The `count` rows that are farthest from the origin, or all.
std::vector<Index> farthest_rows(const Columns& table, size_t count) {
  std::vector<Index> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  if (count >= rows.size()) return rows;
  Vector lengths(table.rows());
  for (size_t j = 0; j < table.width(); ++j) {
    for (const Index i : rows) lengths[i] += square(table.column(j)[i]);
  }
  std::ranges::nth_element(rows, rows.begin() + static_cast<std::ptrdiff_t>(count), std::greater(),
                           [&](Index i) { return std::pair(lengths[i], i); });
  rows.resize(count);
  return rows;
}

Mask sn_cov(Columns& table, Names names, Workspace& work) {
  Mask flagged = sn_covariance(table, names, work).kept;
  for (std::uint8_t& flag : flagged) flag ^= 1U;
  return flagged;
}

struct Rule {
  std::string_view name;
  Mask (*apply)(Columns&, Names, Workspace&);
};

constexpr std::array<Rule, 5> rules{{{"mad_median", mad_median},
                                     {"boxplot", boxplot},
                                     {"projection", projection},
                                     {"far_projection", far_projection},
                                     {"sn_cov", sn_cov}}};

}  // namespace

Mask find_outliers(std::string_view rule, Values table, size_t width, Names names,
                   Values frequencies) {
  const Rule& found = find_named(rules, rule, "outlier rule");
  Columns columns = checked_columns(table, width, frequencies);
  Workspace work;
  return found.apply(columns, names, work);
}

size_t flag_by_projection(Columns& table, Mask& flagged, Workspace& work, size_t directions) {
  const size_t rows = table.rows();
  const size_t width = table.width();
  for (size_t j = 0; j < width; ++j) {
    double* column = table.column(j);
    const auto [median, mad] = median_and_mad(table.weighted(column), work);
    if (mad == 0) return j;
    for (size_t i = 0; i < rows; ++i) column[i] = (column[i] - median) / (madn_factor * mad);
  }
  const double cutoff = std::sqrt(chi_squared_quantile(0.975, static_cast<double>(width)));
  flagged.assign(rows, 0);
  for (const Index i : farthest_rows(table, directions)) {
    double largest = 0;
    for (size_t j = 0; j < width; ++j) largest = std::max(largest, std::abs(table.column(j)[i]));
    if (largest < boundary_slack) continue;
    // The rule does not depend on the length of the direction.
    double* distances = ensure_size(work.scratch, table.stride());
    std::fill_n(distances, table.stride(), 0);
    for (size_t j = 0; j < width; ++j) {
      padded_add(distances, table.column(j)[i] / largest, table.column(j), table.stride());
    }
    for (size_t l = 0; l < rows; ++l) distances[l] = std::abs(distances[l]);
    const auto [low, high] = ideal_fourths(table.weighted(distances), work.select);
    const double fence = work.select.median(table.weighted(distances)) + cutoff * (high - low);
    const double limit = fence + boundary_slack * (1 + fence);
    std::uint8_t* flags = flagged.data();
    for (size_t l = 0; l < rows; ++l) flags[l] |= static_cast<std::uint8_t>(distances[l] > limit);
    allow_interrupt(rows * width);
  }
  return width;
}

}  // namespace robreg
