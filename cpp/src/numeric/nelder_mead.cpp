#include "numeric/nelder_mead.hpp"

namespace robreg {
namespace {

struct Vertex {
  Vector point;
  double value = 0;
};

double simplex_size(const std::vector<Vertex>& simplex) {
  double size = 0;
  for (const Vertex& vertex : simplex) {
    for (size_t j = 0; j < vertex.point.size(); ++j) {
      size = std::max(size, std::abs(vertex.point[j] - simplex[0].point[j]));
    }
  }
  return size;
}

}  // namespace

LocalMinimum nelder_mead(const std::function<double(Values)>& objective, size_t dimension,
                         double tolerance) {
  std::vector<Vertex> simplex(dimension + 1, {Vector(dimension, 0)});
  for (size_t j = 0; j < dimension; ++j) simplex[j + 1].point[j] = 1;
  for (Vertex& vertex : simplex) vertex.value = objective(vertex.point);
  const auto place = [&](Vertex& vertex, Values from, Values to, double share) {
    for (size_t j = 0; j < dimension; ++j) vertex.point[j] = from[j] + share * (to[j] - from[j]);
    vertex.value = objective(vertex.point);
  };
  Vector centre(dimension);
  Vertex reflected{centre};
  Vertex other{centre};
  for (size_t round = 0;; ++round) {
    // An insertion sort, which is stable and meets an almost sorted simplex.
    for (auto next = simplex.begin(); next != simplex.end(); ++next) {
      std::rotate(std::ranges::upper_bound(simplex.begin(), next, next->value, {}, &Vertex::value),
                  next, next + 1);
    }
    const Vertex& best = simplex.front();
    Vertex& worst = simplex.back();
    const bool small = simplex_size(simplex) <= tolerance;
    if (small || round == 2000 * dimension) return {best.point, best.value, small};
    std::ranges::fill(centre, 0);
    for (size_t v = 0; v < dimension; ++v) {
      for (size_t j = 0; j < dimension; ++j)
        centre[j] += simplex[v].point[j] / static_cast<double>(dimension);
    }
    place(reflected, centre, worst.point, -1);
    if (reflected.value < best.value) {
      place(other, centre, worst.point, -2);  // Expansion.
      std::swap(worst, other.value < reflected.value ? other : reflected);
    } else if (reflected.value < simplex[dimension - 1].value) {
      std::swap(worst, reflected);
    } else {
      place(other, centre, worst.point,
            reflected.value < worst.value ? -0.5 : 0.5);  // Contraction.
      if (other.value < std::min(reflected.value, worst.value)) {
        std::swap(worst, other);
      } else {
        for (size_t v = 1; v <= dimension; ++v)
          place(simplex[v], best.point, simplex[v].point, 0.5);
      }
    }
  }
}

}  // namespace robreg
