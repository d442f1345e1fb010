#include "procedures/rounding_noise.hpp"

#include "numeric/checks.hpp"
#include "statistics/scale.hpp"

namespace robreg {
namespace {

// What a fit's own arithmetic may lose, as a share of the outcome's spread.
constexpr double fit_error = 1e-11;
// What an offset may cost, as a share of that offset.
constexpr double offset_error = 16 * epsilon;

struct Extent {
  double offset;
  double spread;
};

Extent extent_of(Values values, Workspace& work) {
  const Vector ones(values.size(), 1);
  const Weighted sample = unweighted(values, ones);
  const MedianAndMad middle = median_and_mad(sample, work);
  return {std::abs(middle.median), spread(sample, middle)};
}

}  // namespace

Vector coefficient_noise(std::span<const Data> groups) {
  require(!groups.empty(), "there is no group");
  for (const Data& data : groups) require_regression(data.x, data.predictors, data.y);
  const Data& first = groups[0];
  Workspace work;
  Extent y = extent_of(first.y, work);
  for (const Data& data : groups.subspan(1))
    y.spread = std::max(y.spread, extent_of(data.y, work).spread);

  // A coefficient's unit is the outcome's over its predictor's.
  Vector units{1};
  double offsets = 0;
  Vector column(first.y.size());
  for (size_t j = 0; j < first.predictors; ++j) {
    for (size_t i = 0; i < column.size(); ++i) column[i] = first.x[i * first.predictors + j];
    const Extent x = extent_of(column, work);
    // Only a caller's own estimator accepts a constant predictor.
    units.push_back(x.spread > 0 ? x.spread : infinity);
    offsets += x.offset / units.back();
  }
  // An offset in y or in a predictor leaves fewer digits for the differences.
  const double level = fit_error * y.spread + offset_error * (y.offset + offsets * y.spread);
  Vector noise;
  for (const double unit : units) noise.push_back(level / unit);
  return noise;
}

}  // namespace robreg
