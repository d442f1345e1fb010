#include <numeric>

#include "numeric/linear_algebra.hpp"
#include "numeric/sorting.hpp"
#include "parallel/interrupt.hpp"
#include "parallel/tasks.hpp"
#include "statistics/sliding_lowess.hpp"
#include "statistics/smoothers.hpp"

namespace robreg {
namespace {

// As a share of a predictor's range. Neighbours that vary less give it no slope.
constexpr double least_variation = 1e-3;
// Beside the mean absolute residual, a scale this small shows an exact fit.
constexpr double exact_share = 1e-7;

void measure_distances(const Columns& points, const double* from, double* distances) {
  for (size_t i = 0; i < points.rows(); ++i) distances[i] = std::abs(points.column(0)[i] - from[0]);
  for (size_t j = 1; j < points.width(); ++j) {
    const double* column = points.column(j);
    for (size_t i = 0; i < points.rows(); ++i) {
      distances[i] = std::sqrt(square(distances[i]) + square(column[i] - from[j]));
    }
  }
  allow_interrupt(points.rows() * points.width());
}

class Lowess {
 public:
  Lowess(const Columns& points, Values y, double span)
      : points_(points),
        y_(y.begin(), y.end()),
        neighbours_(std::max(2.0, guarded_floor(span * points.total))),
        robustness_(y.size(), 1),
        weights_(points.stride()),
        weighted_(points.stride()),
        centred_(points) {
    y_.resize(points.stride());
    for (size_t j = 0; j < points.width(); ++j) {
      const auto [least, most] = std::ranges::minmax(Values(points.column(j), y.size()));
      ranges_.push_back(most - least);
    }
  }

  /// NaN if no neighbour has weight.
  double at(const double* point) {
    if (!weigh_neighbours(point)) return not_a_number;
    const size_t size = points_.stride();
    Vector offsets;
    for (size_t j = 0; j < points_.width(); ++j) {
      const double* column = points_.column(j);
      const double mean = padded_dot(weights_.data(), column, size);
      double* centred = centred_.column(offsets.size());
      for (size_t i = 0; i < size; ++i) {
        centred[i] = (column[i] - mean) / ranges_[j];
        weighted_[i] = weights_[i] * centred[i];
      }
      if (padded_dot(weighted_.data(), centred, size) > square(least_variation)) {
        offsets.push_back((point[j] - mean) / ranges_[j]);
      }
    }
    const size_t k = offsets.size();
    const double mean = padded_dot(weights_.data(), y_.data(), size);
    Vector gram(k * k);
    Vector slopes(k);
    for (size_t a = 0; a < k; ++a) {
      for (size_t i = 0; i < size; ++i) weighted_[i] = weights_[i] * centred_.column(a)[i];
      for (size_t b = 0; b <= a; ++b)
        gram[a * k + b] = padded_dot(weighted_.data(), centred_.column(b), size);
      slopes[a] = padded_dot(weighted_.data(), y_.data(), size);
    }
    if (!cholesky(gram.data(), k)) return mean;
    cholesky_solve(gram.data(), k, slopes.data());
    return mean + dot(slopes.data(), offsets.data(), k);
  }

  /// The same at many points, which are row-major.
  [[nodiscard]] Vector at_each(Values points, size_t threads) const {
    Vector values(points.size() / points_.width());
    const auto make_runner = [&]() -> TaskRunner {
      return
          [&, own = *this](size_t i) mutable { values[i] = own.at(&points[i * points_.width()]); };
    };
    run_tasks(values.size(), threads, make_runner, {});
    return values;
  }

  /// The same at the data's own points, if they are one ascending column.
  Vector along_line() {
    const size_t rows = points_.rows();
    Vector values(rows);
    sliding_lowess(
        {{points_.column(0), rows},
         y_,
         robustness_,
         static_cast<size_t>(neighbours_),
         least_variation * ranges_[0]},
        [this](double point) { return at(&point); }, values);
    return values;
  }

  /// False if the fit is already all but exact.
  bool downweight_outliers(Values fitted) {
    Vector sizes(fitted.size());
    double mean = 0;
    for (size_t i = 0; i < sizes.size(); ++i) {
      sizes[i] = std::abs(y_[i] - fitted[i]);
      mean += sizes[i] / points_.total;
    }
    const double scale = 6 * select_.median(points_.weighted(sizes.data()));
    if (scale <= exact_share * mean) return false;
    for (size_t i = 0; i < sizes.size(); ++i) {
      robustness_[i] = square(1 - square(std::min(sizes[i] / scale, 1.0)));
    }
    return true;
  }

 private:
  bool weigh_neighbours(const double* point) {
    double* weights = weights_.data();
    measure_distances(points_, point, weights);
    const double bandwidth = select_.at(points_.weighted(weights), neighbours_).value;
    double total = 0;
    for (size_t i = 0; i < points_.rows(); ++i) {
      const double u = weights[i] == 0 ? 0 : std::min(weights[i] / bandwidth, 1.0);
      // A row as far away as the last neighbour has no weight, whatever the rounding.
      const double closeness = u < 1 - boundary_slack ? 1 - u * u * u : 0;
      weights[i] = robustness_[i] * closeness * closeness * closeness;
      total += weights[i];
    }
    if (total == 0) return false;
    for (size_t i = 0; i < points_.rows(); ++i) weights[i] /= total;
    return true;
  }

  const Columns& points_;
  Vector y_;
  double neighbours_;
  Vector ranges_;
  Vector robustness_;
  Vector weights_;
  Vector weighted_;
  Columns centred_;
  Selector select_;
};

}  // namespace

Vector lowess(Values x, size_t width, Values y, double span, std::optional<Values> at,
              size_t threads) {
  if (width > 1)
    require_at_most(y.size(), max_quadratic_rows, "rows for lowess with several predictors");
  const Columns unsorted = checked_points(x, width, y, at.value_or(Values()));
  require(span > 0 && span <= 1, "span must be above 0 and at most 1 for lowess");
  require_rows(unsorted.total, 2, "lowess");
  std::vector<Index> order(y.size());
  std::iota(order.begin(), order.end(), Index{0});
  if (width == 1) Sorter().sort(x, order);
  Columns points;
  points.take(unsorted, order, [](size_t) { return 1.0; });
  // Centred, so that an offset in y costs no digits.
  const double centre = Selector().median(unsorted.weighted(y.data()));
  Vector centred(y.size());
  std::ranges::transform(order, centred.begin(), [=](Index i) { return y[i] - centre; });
  Lowess smoother(points, centred, span);
  Vector fitted;
  constexpr int reweightings = 3;
  for (int round = 0; round <= reweightings; ++round) {
    if (round > 0 && !smoother.downweight_outliers(fitted)) break;
    fitted = width == 1 ? smoother.along_line() : smoother.at_each(x, threads);
    for (size_t i = 0; i < y.size(); ++i) {
      if (std::isnan(fitted[i])) fitted[i] = centred[i];
    }
  }
  Vector result = at ? smoother.at_each(*at, threads) : Vector(y.size());
  for (size_t i = 0; !at && i < y.size(); ++i) result[order[i]] = fitted[i];
  for (double& value : result) value += centre;
  return result;
}

}  // namespace robreg
