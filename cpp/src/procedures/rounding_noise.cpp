#include "model/design.hpp"
#include "numeric/checks.hpp"
#include "procedures/groups.hpp"

namespace robreg {
namespace {

// What a fit's own arithmetic may lose, as a share of the outcome's spread.
constexpr double fit_error = 1e-11;
// What an offset may cost, as a share of that offset.
constexpr double offset_error = 16 * epsilon;

Extent outcome_extent(const Data& data) {
  require_data(data);
  const Columns y = checked_columns(data.y, 1, data.frequencies());
  Workspace work;
  return extent_of(y.weighted(y.column(0)), work);
}

}  // namespace

Vector coefficient_noise(std::span<const Data> groups) {
  require(!groups.empty(), "there is no group");
  Extent y = outcome_extent(groups[0]);
  for (const Data& data : groups.subspan(1))
    y.spread = std::max(y.spread, outcome_extent(data).spread);

  // A coefficient's unit is the outcome's over its predictor's.
  const bool intercept = groups[0].intercept;
  Vector units(intercept ? 1 : 0, 1);
  double offsets = 0;
  const Columns table = checked_columns(groups[0].x, groups[0].predictors, groups[0].frequencies());
  Selector select;
  for (size_t j = 0; j < table.width(); ++j) {
    const Weighted x = table.weighted(table.column(j));
    const double median = select.median(x);
    // Not the MAD: half of a spline's column is all but 0, and the other half fixes its slope.
    const double size = std::max(mean_distance(x, median), intercept ? 0 : std::abs(median));
    // Only a caller's own estimator accepts a constant predictor.
    units.push_back(size > 0 ? size : infinity);
    offsets += std::abs(median) / units.back();
  }
  // An offset in y or in a predictor leaves fewer digits for the differences.
  const double level =
      fit_error * y.spread + offset_error * (std::abs(y.median) + offsets * y.spread);
  Vector noise;
  for (const double unit : units) noise.push_back(level / unit);
  return noise;
}

}  // namespace robreg
