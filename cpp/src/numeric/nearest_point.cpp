#include "numeric/nearest_point.hpp"

#include "numeric/linear_algebra.hpp"

namespace robreg {
namespace {

// As a share of the squared distance.
constexpr double optimality_gap = 1e-9;

/// The shares of the points in the point of their affine hull that is nearest to the origin.
Vector affine_shares(const std::vector<Vector>& points) {
  const size_t dimension = points[0].size();
  const size_t others = points.size() - 1;
  Vector shares(points.size(), 1);
  if (others == 0) return shares;
  const size_t rows = std::max(dimension, others);
  Vector columns(rows * others, 0);
  Vector target = points[0];
  target.resize(rows, 0);
  for (size_t c = 0; c < others; ++c) {
    for (size_t j = 0; j < dimension; ++j) columns[c * rows + j] = points[0][j] - points[c + 1][j];
  }
  least_squares(columns.data(), rows, others, target.data(), &shares[1]);
  shares[0] -= std::accumulate(shares.begin() + 1, shares.end(), 0.0);
  return shares;
}

/// Moves the shares towards the affine optimum, dropping each point whose share reaches 0.
void settle(std::vector<Vector>& points, Vector& shares) {
  while (true) {
    const Vector wanted = affine_shares(points);
    double step = 1;
    size_t blocking = points.size();
    for (size_t c = 0; c < points.size(); ++c) {
      if (wanted[c] > 0) continue;
      const double limit = shares[c] > 0 ? shares[c] / (shares[c] - wanted[c]) : 0;
      if (limit > step) continue;
      step = limit;
      blocking = c;
    }
    for (size_t c = 0; c < points.size(); ++c) shares[c] += step * (wanted[c] - shares[c]);
    if (blocking == points.size()) return;
    points.erase(points.begin() + static_cast<std::ptrdiff_t>(blocking));
    shares.erase(shares.begin() + static_cast<std::ptrdiff_t>(blocking));
  }
}

}  // namespace

Vector nearest_point(Vector vertex, const std::function<Vector(Values)>& extreme, double zero) {
  const size_t dimension = vertex.size();
  std::vector<Vector> points{vertex};
  Vector shares{1};
  Vector nearest = std::move(vertex);
  double before = infinity;
  for (size_t round = 0; round < 200 * dimension; ++round) {
    const double squared = dot(nearest.data(), nearest.data(), dimension);
    if (squared <= square(zero) || !(squared < before)) break;
    before = squared;
    points.push_back(extreme(nearest));
    // A slow search settles for a point that the polytope lies beyond half of.
    const double slack = round < 3 * dimension + 10 ? optimality_gap : 0.5;
    if (dot(nearest.data(), points.back().data(), dimension) >= (1 - slack) * squared) break;
    shares.push_back(0);
    settle(points, shares);
    std::ranges::fill(nearest, 0);
    for (size_t c = 0; c < points.size(); ++c) {
      for (size_t j = 0; j < dimension; ++j) nearest[j] += shares[c] * points[c][j];
    }
  }
  return nearest;
}

}  // namespace robreg
