#include "statistics/outliers.hpp"

#include <numbers>

#include "numeric/linear_algebra.hpp"
#include "numeric/special.hpp"
#include "parallel/interrupt.hpp"
#include "statistics/quartile_sample.hpp"
#include "statistics/scale.hpp"
#include "statistics/sn_covariance.hpp"

namespace robreg {
namespace {

[[noreturn]] void refuse_zero_mad(ColumnNames names, size_t column) {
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

Mask mad_median(Columns& table, ColumnNames names, Workspace& work) {
  require(table.width() == 1, "the mad_median rule takes one column; use projection for several");
  const auto [median, mad] = median_and_mad(table.weighted(table.column(0)), work);
  if (mad == 0) refuse_zero_mad(names, 0);
  const double radius = mad_median_cutoff * madn_factor * mad;
  return outside(table, median - radius, median + radius);
}

Mask boxplot(Columns& table, ColumnNames /*names*/, Workspace& work) {
  require(table.width() == 1, "the boxplot rule takes one column; use projection for several");
  require_rows(table.total, 3, "the boxplot rule");
  const auto [low, high] = ideal_fourths(table.weighted(table.column(0)), work.select);
  return outside(table, low - 1.5 * (high - low), high + 1.5 * (high - low));
}

/// Returns how many columns have a positive MAD before one that has not.
size_t standardise(Columns& table, Workspace& work) {
  for (size_t j = 0; j < table.width(); ++j) {
    double* column = table.column(j);
    const auto [median, mad] = median_and_mad(table.weighted(column), work);
    if (mad == 0) return j;
    for (size_t i = 0; i < table.rows(); ++i) {
      column[i] = (column[i] - median) / (madn_factor * mad);
    }
  }
  return table.width();
}

/// The distances of a standardised table's rows from the origin, along one direction at a time.
class Projector {
 public:
  Projector(const Columns& table, Workspace& work)
      : table_(table),
        work_(work),
        cutoff_(std::sqrt(chi_squared_quantile(0.975, static_cast<double>(table.width())))),
        direction_(table.width()) {}

  /// False for a row at the origin. The rule does not depend on the length of the direction.
  bool aim_at(const Columns& rows, size_t i) {
    double largest = 0;
    for (size_t j = 0; j < rows.width(); ++j) {
      largest = std::max(largest, std::abs(rows.column(j)[i]));
    }
    if (largest < boundary_slack) return false;
    for (size_t j = 0; j < rows.width(); ++j) direction_[j] = rows.column(j)[i] / largest;
    return true;
  }

  void aim_in_plane(double angle) { direction_ = {std::cos(angle), std::sin(angle)}; }

  /// Returns the distances, which are valid until the workspace is next used.
  Values flag(Mask& flagged) {
    const double limit = project();
    const double* distances = work_.scratch.data();
    std::uint8_t* flags = flagged.data();
    const size_t rows = table_.rows();
    for (size_t i = 0; i < rows; ++i) flags[i] |= static_cast<std::uint8_t>(distances[i] > limit);
    return {distances, rows};
  }

  /// Whether a row of another table lies beyond this one's fence.
  bool is_beyond(const Columns& rows, size_t i) {
    double along = 0;
    for (size_t j = 0; j < rows.width(); ++j) along += direction_[j] * rows.column(j)[i];
    return std::abs(along) > project();
  }

 private:
  /// Leaves the distances in the scratch memory, and returns the fence.
  double project() {
    const size_t rows = table_.rows();
    double* distances = ensure_size(work_.scratch, table_.stride());
    std::fill_n(distances, table_.stride(), 0);
    for (size_t j = 0; j < table_.width(); ++j) {
      padded_add(distances, direction_[j], table_.column(j), table_.stride());
    }
    for (size_t i = 0; i < rows; ++i) distances[i] = std::abs(distances[i]);
    const double length = std::sqrt(dot(direction_.data(), direction_.data(), direction_.size()));
    const Weighted few = shrink_(table_.weighted(distances), 2 * length);
    const auto [low, high] = ideal_fourths(few, work_.select);
    const double fence = work_.select.median(few) + cutoff_ * (high - low);
    allow_interrupt(rows * table_.width());
    return fence + boundary_slack * (1 + fence);
  }

  const Columns& table_;
  Workspace& work_;
  double cutoff_;
  Vector direction_;
  QuartileSample shrink_;
};

Order descending(const Columns& table, const Vector& keys) {
  Order order = ascending({keys.data(), table.rows()});
  std::ranges::reverse(order);
  return order;
}

std::vector<Index> evenly_spaced(std::span<const Index> order, size_t count) {
  std::vector<Index> rows(std::min(count, order.size()));
  for (size_t k = 0; k < rows.size(); ++k) {
    rows[k] = order[(2 * k + 1) * order.size() / (2 * rows.size())];
  }
  return rows;
}

/// No few directions cover a space of many dimensions, and there an outlier may stand out only
/// along its own. So rows are also tried along that, the likeliest outliers first: the first few
/// against all rows, and the rest against the fence of a sample.
void flag_in_space(const Columns& table, Mask& flagged, Workspace& work, size_t directions) {
  constexpr size_t sampled_rows = 2000;
  // After so many ordinary rows on end, the less likely ones are taken to be ordinary too.
  constexpr size_t patience = 300;
  const Vector lengths = squared_lengths(table, table.width());
  const std::vector<Index> by_length = descending(table, lengths);
  Projector on_all(table, work);
  // A row's products with typical rows add up to its length times the spread in its direction.
  Vector products(table.rows());
  for (const Index i : evenly_spaced(by_length, directions)) {
    if (!on_all.aim_at(table, i)) continue;
    const Values distances = on_all.flag(flagged);
    if (flagged[i] != 0) continue;
    const double to_product = lengths[i] / distances[i];
    for (size_t l = 0; l < products.size(); ++l) products[l] += to_product * distances[l];
  }
  Vector promise(table.rows());
  for (size_t i = 0; i < promise.size(); ++i) {
    promise[i] = flagged[i] == 0 ? lengths[i] / (products[i] + boundary_slack) : 0;
    if (std::isnan(promise[i])) promise[i] = infinity;
  }

  Columns sample;
  sample.take(table, evenly_spaced(by_length, sampled_rows));
  Projector on_sample(sample, work);
  size_t tried = 0;
  size_t ordinary = 0;
  for (const Index i : descending(table, promise)) {
    if (flagged[i] != 0) continue;
    if (++tried <= directions) {
      if (on_all.aim_at(table, i)) on_all.flag(flagged);
    } else if (on_sample.aim_at(table, i) && on_sample.is_beyond(table, i)) {
      flagged[i] = 1;
    }
    ordinary = flagged[i] == 0 ? ordinary + 1 : 0;
    if (ordinary == patience) break;
  }
}

Mask projection(Columns& table, ColumnNames names, Workspace& work) {
  if (table.width() == 1) return mad_median(table, names, work);
  require_rows(table.total, 3, "the projection rule");
  Mask flagged;
  const size_t usable = flag_by_projection(table, flagged, work);
  if (usable < table.width()) refuse_zero_mad(names, usable);
  return flagged;
}

/// A part of what `projection` flags, at little cost.
Mask far_projection(Columns& table, ColumnNames names, Workspace& work) {
  constexpr size_t directions = 16;
  require_rows(table.total, 3, "the projection rule");
  const size_t usable = standardise(table, work);
  if (usable < table.width()) refuse_zero_mad(names, usable);
  Projector projector(table, work);
  Mask flagged(table.rows());
  const std::vector<Index> order = descending(table, squared_lengths(table, table.width()));
  for (const Index i : std::span(order).first(std::min(directions, order.size()))) {
    if (projector.aim_at(table, i)) projector.flag(flagged);
  }
  return flagged;
}

Mask sn_cov(Columns& table, ColumnNames names, Workspace& work) {
  Mask flagged = sn_covariance(table, names, work).kept;
  for (std::uint8_t& flag : flagged) flag ^= 1U;
  return flagged;
}

using Rule = Named<Mask (*)(Columns&, ColumnNames, Workspace&)>;

constexpr std::array<Rule, 5> rules{{{"mad_median", mad_median},
                                     {"boxplot", boxplot},
                                     {"projection", projection},
                                     {"far_projection", far_projection},
                                     {"sn_cov", sn_cov}}};

}  // namespace

Mask find_outliers(std::string_view rule, Values table, size_t width, ColumnNames names,
                   Values frequencies) {
  const Rule& found = find_named(rules, rule, "outlier rule");
  Columns columns = checked_columns(table, width, frequencies);
  Workspace work;
  return found.value(columns, names, work);
}

size_t flag_by_projection(Columns& table, Mask& flagged, Workspace& work, ProjectionEffort effort) {
  const size_t usable = standardise(table, work);
  if (usable < table.width()) return usable;
  flagged.assign(table.rows(), 0);
  Projector projector(table, work);
  if (table.total <= static_cast<double>(effort.exact_rows)) {
    for (size_t i = 0; i < table.rows(); ++i) {
      if (projector.aim_at(table, i)) projector.flag(flagged);
    }
  } else if (table.width() == 2) {
    const double step = std::numbers::pi / static_cast<double>(effort.directions);
    for (size_t k = 0; k < effort.directions; ++k) {
      projector.aim_in_plane(static_cast<double>(k) * step);
      projector.flag(flagged);
    }
  } else {
    flag_in_space(table, flagged, work, effort.directions);
  }
  return usable;
}

}  // namespace robreg
