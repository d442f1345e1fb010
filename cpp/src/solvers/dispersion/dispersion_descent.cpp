#include "solvers/dispersion/dispersion_descent.hpp"

#include <Eigen/Core>

#include "numeric/checks.hpp"
#include "numeric/nearest_point.hpp"
#include "numeric/products.hpp"
#include "parallel/helpers.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

constexpr size_t smooth_rows = 100;
// The dispersion's relative excess over its minimum is about the square of this mean gradient.
constexpr double smooth_tolerance = 1e-6;
constexpr double zero_gradient = 1e-10;
// Of a combination of the columns whose mean square is 1.
constexpr double least_variance = 1e-4;

// The rounding error of a residual or of a column, as a share of the terms that make it.
constexpr double rounding_share = 1e-14;
// A tie fixes a new direction if more than this share of it lies outside the others.
constexpr double new_direction = 1e-9;
// A line search ends once the derivative has fallen to this share (Wolfe's condition).
constexpr double wolfe_share = 0.6;

using Eigen::MatrixXd;
using Eigen::VectorXd;

auto mapped(std::span<double> values) { return VectorXd::Map(values.data(), std::ssize(values)); }

/// The BFGS update of an inverse Hessian.
void learn_curvature(MatrixXd& inverse, const VectorXd& step, const VectorXd& change) {
  const double curvature = step.dot(change);
  const VectorXd image = inverse * change;
  const double gain = 1 + change.dot(image) / curvature;
  inverse += (step * (gain * step - image).transpose() - image * step.transpose()) / curvature;
}

}  // namespace

bool DispersionDescent::minimise(const CountedSample& sample, const RankScores& scores,
                                 std::span<double> slopes) {
  const size_t p = slopes.size();
  scores_ = &scores;
  sample_ = &sample;
  basis_.reshape(sample.rows(), p);
  basis_.total = 1;
  share_with<Selector>(p, [&](size_t j, Selector& select) {
    const double* column = sample.predictor(j);
    const double median = select.median(sample.weighted(column));
    for (size_t i = 0; i < sample.rows(); ++i) basis_.column(j)[i] = column[i] - median;
  });
  for (size_t i = 0; i < sample.rows(); ++i) basis_.weights()[i] = sample.weights()[i] / sample.n();
  Vector factor;
  require(orthonormalise(basis_, 0, p, factor, rounding_share) == p,
          "the predictors are all but collinear, or one row dwarfs the others");

  point_.assign(p, 0);
  for (size_t a = 0; a < p && !rough_start_.empty(); ++a)
    point_[a] = dot(&factor[a * p + a], &rough_start_[sample.first_predictor() + a], p - a);
  filled(row_scores_, sample.stride());
  const bool converged =
      (sample.rows() >= smooth_rows && descend_smoothly()) || descend_by_vertices();
  for (size_t a = p; a-- > 0;) {
    slopes[a] =
        (point_[a] - dot(&factor[a * p + a] + 1, &slopes[a] + 1, p - a - 1)) / factor[a * p + a];
  }
  return converged;
}

/// Adds the columns times their factors to `start`.
void DispersionDescent::combine(const double* start, Values factors, double* values) const {
  for_blocks(basis_.stride(), [&](size_t first, size_t end) {
    vectorised([=, size = basis_.stride(), columns = basis_.column(0)] {
      for (size_t i = first; i < end; i += Pack::size) {
        Pack sum = Pack::load(start + i);
        for (size_t j = 0; j < factors.size(); ++j)
          sum += factors[j] * Pack::load(columns + j * size + i);
        sum.store(values + i);
      }
    });
  });
}

/// A subgradient, per row. It leaves the residuals and their order behind.
Vector DispersionDescent::gradient_at(Values point) {
  Vector gradient(point.size());
  std::ranges::transform(point, gradient.begin(), std::negate<>());
  combine(sample_->y(), gradient, ensure_size(residuals_, basis_.stride()));
  sorter_.sort({residuals_.data(), basis_.rows()}, order_);
  scores_->assign(sample_->counted(nullptr), order_, row_scores_.data());
  share(point.size(), [&](size_t j) {
    gradient[j] = -padded_dot(row_scores_.data(), basis_.column(j), basis_.stride()) / sample_->n();
  });
  allow_interrupt(basis_.rows() * point.size());
  return gradient;
}

/// True if the gradient vanishes; false once the kinks get in the way.
bool DispersionDescent::descend_smoothly() {
  auto point = mapped(point_);
  const auto gradient_of = [&](const VectorXd& at) -> VectorXd {
    Vector gradient = gradient_at({at.data(), point_.size()});
    return mapped(gradient);
  };
  // The curvature follows the columns' covariance, and dummies are far from centred.
  VectorXd means(point.size());
  column_moments(basis_, basis_.weights(), {means.data(), point_.size()});
  MatrixXd inverse = means * means.transpose() / std::max(1 - means.squaredNorm(), least_variance);
  inverse.diagonal().array() += 1;
  VectorXd gradient = gradient_of(point);
  // The gradient's length at the true slopes.
  const double noise = std::sqrt(static_cast<double>(point_.size()) / sample_->n());
  const double tolerance = rough_start_.empty() ? smooth_tolerance : rough_tolerance * noise;
  double shortest = infinity;
  for (size_t idle = 0; idle < 4;) {
    const double length = gradient.norm();
    if (length <= tolerance) return true;
    idle = length < 0.7 * shortest ? 0 : idle + 1;
    const bool first_round = std::isinf(shortest);
    if (idle == 0) shortest = length;
    const VectorXd direction = -(inverse * gradient);
    const double descent = -gradient.dot(direction);
    // Derivatives alone steer the search, because gross outliers swamp differences in the value.
    double low = 0;
    double high = infinity;
    double step = 1;
    VectorXd next;
    for (int trial = 0;; ++trial) {
      if (trial == 40 || !(descent > 0)) return false;
      next = gradient_of(point + step * direction);
      const double slope = next.dot(direction) / descent;
      if (std::abs(slope) <= wolfe_share) break;
      (slope < 0 ? low : high) = step;
      step = std::isinf(high) ? 3 * step : (low + high) / 2;
    }
    const VectorXd taken = step * direction;
    const VectorXd change = next - gradient;
    if (first_round) inverse *= taken.dot(change) / change.dot(inverse * change);
    learn_curvature(inverse, taken, change);
    point += taken;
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
    const double length = mapped(way).norm();
    if (length <= zero_gradient) return true;
    mapped(way) /= -length;
    direction_.assign(basis_.stride(), 0);
    combine(direction_.data(), way, direction_.data());
    line_.start(*scores_, sample_->counted(direction_.data()), residuals_.data(), 0);
    const double step = line_.lowest_minimiser();
    stuck = !(step > 4 * epsilon * mapped(point_).norm());
    if (stuck && at_vertex) return true;
    if (!stuck) mapped(point_) += step * mapped(way);
  }
  return false;
}

void DispersionDescent::find_ties() {
  const size_t p = point_.size();
  ties_.clear();
  tied_directions_.reset(p);
  Vector difference(p);
  const double size = 1 + mapped(point_).norm();
  const double* y = sample_->y();
  double before = 0;
  for (size_t place = 1; place < order_.size(); ++place) {
    const Index a = order_[place - 1];
    const Index b = order_[place];
    const double noise = rounding_share * (size + std::abs(y[a] - residuals_[a]) +
                                           std::abs(y[b] - residuals_[b]) + std::abs(y[a]));
    if (residuals_[b] - residuals_[a] <= noise) {
      if (ties_.empty() || ties_.back().end != place) ties_.push_back({place - 1, place, before});
      ++ties_.back().end;
      for (size_t j = 0; j < p; ++j) difference[j] = basis_.column(j)[b] - basis_.column(j)[a];
      if (tied_directions_.rank() < p) tied_directions_.extend(difference.data(), new_direction);
    }
    before += sample_->weights()[a];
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
        keys[c] = (scores_->sum(before, sample_->weights()[rows[c]]) - row_scores_[rows[c]]) /
                  sample_->n();
        before += sample_->weights()[rows[c]];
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
