#include "solvers/dispersion/dispersion_descent.hpp"

#include "numeric/checks.hpp"
#include "numeric/nearest_point.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

constexpr size_t smooth_rows = 100;
// The dispersion's relative excess over its minimum is about the square of this mean gradient.
constexpr double smooth_tolerance = 1e-6;
constexpr double zero_gradient = 1e-10;

double product(const Vector& a, const Vector& b) { return dot(a.data(), b.data(), a.size()); }

Vector moved(Vector point, double step, const Vector& direction) {
  for (size_t j = 0; j < point.size(); ++j) point[j] += step * direction[j];
  return point;
}

Vector times(const Vector& matrix, const Vector& vector) {
  Vector result(vector.size());
  for (size_t a = 0; a < result.size(); ++a)
    result[a] = dot(&matrix[a * vector.size()], vector.data(), vector.size());
  return result;
}

/// The BFGS update of an inverse Hessian.
void learn_curvature(Vector& inverse, const Vector& step, const Vector& change) {
  const size_t p = step.size();
  const double curvature = product(step, change);
  const Vector image = times(inverse, change);
  const double gain = 1 + product(change, image) / curvature;
  for (size_t a = 0; a < p; ++a) {
    for (size_t b = 0; b < p; ++b) {
      inverse[a * p + b] +=
          (gain * step[a] * step[b] - step[a] * image[b] - image[a] * step[b]) / curvature;
    }
  }
}

}  // namespace

bool DispersionDescent::minimise(const Sample& sample, const RankScores& scores,
                                 std::span<double> slopes) {
  const size_t p = slopes.size();
  scores_ = &scores;
  y_ = sample.y();
  basis_.reshape(sample.rows(), p);
  basis_.total = sample.total;
  Selector select;
  for (size_t j = 0; j < p; ++j) {
    const double* column = sample.column(j + 1);
    const double median = select.median(sample.weighted(column));
    for (size_t i = 0; i < sample.rows(); ++i) basis_.column(j)[i] = column[i] - median;
  }
  for (size_t i = 0; i < sample.rows(); ++i)
    basis_.weights()[i] = sample.weights()[i] / sample.total;
  Vector factor;
  require(orthonormalise(basis_, 0, p, factor, 1e-14) == p,
          "the predictors are all but collinear, or one row dwarfs the others");
  std::copy_n(sample.weights(), sample.rows(), basis_.weights());

  point_.assign(p, 0);
  filled(row_scores_, sample.stride());
  const bool converged =
      (sample.rows() >= smooth_rows && descend_smoothly()) || descend_by_vertices();
  for (size_t a = p; a-- > 0;) {
    slopes[a] =
        (point_[a] - dot(&factor[a * p + a] + 1, &slopes[a] + 1, p - a - 1)) / factor[a * p + a];
  }
  return converged;
}

void DispersionDescent::combine(Values factors, double* values) const {
  vectorised([=, size = basis_.stride(), columns = basis_.column(0)] {
    for (size_t i = 0; i < size; i += Pack::size) {
      Pack sum = Pack::load(values + i);
      for (size_t j = 0; j < factors.size(); ++j)
        sum += factors[j] * Pack::load(columns + j * size + i);
      sum.store(values + i);
    }
  });
}

/// A subgradient, per row. It leaves the residuals and their order behind.
Vector DispersionDescent::gradient_at(Values point) {
  Vector gradient(point.size());
  std::ranges::transform(point, gradient.begin(), std::negate<>());
  std::copy_n(y_, basis_.stride(), ensure_size(residuals_, basis_.stride()));
  combine(gradient, residuals_.data());
  sorter_.sort({residuals_.data(), basis_.rows()}, order_);
  scores_->assign(basis_.weighted(nullptr), order_, row_scores_.data());
  for (size_t j = 0; j < point.size(); ++j) {
    gradient[j] = -padded_dot(row_scores_.data(), basis_.column(j), basis_.stride()) / basis_.total;
  }
  allow_interrupt(basis_.rows() * point.size());
  return gradient;
}

/// True if the gradient vanishes; false once the kinks get in the way.
bool DispersionDescent::descend_smoothly() {
  const size_t p = point_.size();
  Vector inverse(p * p, 0);
  for (size_t a = 0; a < p; ++a) inverse[a * p + a] = 1;
  Vector gradient = gradient_at(point_);
  double shortest = infinity;
  for (size_t idle = 0; idle < 4;) {
    const double length = std::sqrt(product(gradient, gradient));
    if (length <= smooth_tolerance) return true;
    idle = length < 0.7 * shortest ? 0 : idle + 1;
    const bool first_round = std::isinf(shortest);
    shortest = std::min(shortest, length);
    const Vector direction = times(inverse, moved(Vector(p), -1, gradient));
    const double descent = -product(gradient, direction);
    // Derivatives alone steer the search, because gross outliers swamp differences in the value.
    double low = 0;
    double high = infinity;
    double step = 1;
    Vector next;
    for (int trial = 0;; ++trial) {
      if (trial == 40 || !(descent > 0)) return false;
      next = gradient_at(moved(point_, step, direction));
      const double slope = product(next, direction) / descent;
      if (std::abs(slope) <= 0.6) break;
      (slope < 0 ? low : high) = step;
      step = std::isinf(high) ? 3 * step : (low + high) / 2;
    }
    const Vector taken = moved(Vector(p), step, direction);
    const Vector change = moved(next, -1, gradient);
    if (first_round) {
      for (double& entry : inverse) entry *= product(taken, change) / product(change, change);
    }
    learn_curvature(inverse, taken, change);
    point_ = moved(point_, 1, taken);
    gradient = next;
  }
  return false;
}

bool DispersionDescent::descend_by_vertices() {
  const size_t p = point_.size();
  bool stuck = false;
  for (size_t round = 0; round < 200 + 100 * p; ++round) {
    const Vector gradient = gradient_at(point_);
    find_ties();
    Vector way = gradient;
    const bool at_vertex = stuck || tied_directions_.rank() == p ||
                           tied_directions_.remove_from(way.data()) <= zero_gradient;
    if (at_vertex) way = shortest_subgradient(gradient);
    const double length = std::sqrt(product(way, way));
    if (length <= zero_gradient) return true;
    for (double& value : way) value /= -length;
    direction_.assign(basis_.stride(), 0);
    combine(way, direction_.data());
    line_.start(*scores_, basis_.weighted(direction_.data()), residuals_.data(), 0);
    const double step = line_.lowest_minimiser();
    stuck = !(step > 4 * epsilon * std::sqrt(product(point_, point_)));
    if (stuck && at_vertex) return true;
    if (!stuck) point_ = moved(point_, step, way);
  }
  return false;
}

void DispersionDescent::find_ties() {
  const size_t p = point_.size();
  ties_.clear();
  tied_directions_.reset(p);
  Vector difference(p);
  const double size = 1 + std::sqrt(product(point_, point_));
  double before = 0;
  for (size_t place = 1; place < order_.size(); ++place) {
    const Index a = order_[place - 1];
    const Index b = order_[place];
    const double noise = 1e-14 * (size + std::abs(y_[a] - residuals_[a]) +
                                  std::abs(y_[b] - residuals_[b]) + std::abs(y_[a]));
    if (residuals_[b] - residuals_[a] <= noise) {
      if (ties_.empty() || ties_.back().end != place) ties_.push_back({place - 1, place, before});
      ++ties_.back().end;
      for (size_t j = 0; j < p; ++j) difference[j] = basis_.column(j)[b] - basis_.column(j)[a];
      if (tied_directions_.rank() < p) tied_directions_.extend(difference.data(), 1e-9);
    }
    before += basis_.weights()[a];
  }
}

/// Each way of ordering the tied rows gives a subgradient, and sorting them finds an extreme one.
Vector DispersionDescent::shortest_subgradient(const Vector& gradient) {
  const size_t p = point_.size();
  Vector keys;
  Order within;
  const auto extreme = [&](Values along) {
    Vector vertex = gradient;
    for (const Tie& tie : ties_) {
      const std::span<const Index> rows(&order_[tie.first], tie.end - tie.first);
      keys.assign(rows.size(), 0);
      for (size_t j = 0; j < p; ++j) {
        for (size_t c = 0; c < rows.size(); ++c) keys[c] += along[j] * basis_.column(j)[rows[c]];
      }
      sorter_.sort(keys, within);
      double before = tie.before;
      for (const Index c : within) {
        keys[c] =
            (scores_->sum(before, basis_.weights()[rows[c]]) - row_scores_[rows[c]]) / basis_.total;
        before += basis_.weights()[rows[c]];
      }
      for (size_t j = 0; j < p; ++j) {
        for (size_t c = 0; c < rows.size(); ++c) vertex[j] -= keys[c] * basis_.column(j)[rows[c]];
      }
      allow_interrupt(rows.size() * p);
    }
    return vertex;
  };
  return nearest_point(gradient, extreme, zero_gradient);
}

}  // namespace robreg
