/// The last stage of an MM fit on its own: bisquare steps at a scale that is held fixed.
#pragma once

#include "solvers/reweighting/bisquare_descent.hpp"

namespace robreg {

/// Descends from a given fit, and from a Huber fit that does not depend on it.
///
/// One start is not enough, because rows that it rejects stay rejected: a noisy subgroup would keep
/// whatever centre the start gave it.
class FixedScaleDescent {
 public:
  /// A `rough` descent leaves an error of 1e-4 to 1e-3 scales, which a replicate can afford. It
  /// also gives up the second start once that has come close to the first minimum.
  explicit FixedScaleDescent(bool rough = false);

  /// Moves `coef` to the better of the two minima, and returns whether that one was reached. A
  /// coefficient that the sample does not determine keeps its value.
  /// The Huber fit, which cannot resist leverage points, is to the rows of `trusted` alone.
  bool run(const Sample& sample, const Sample& trusted, double scale, double cutoff,
           std::span<double> coef);

  /// From the given fit alone.
  bool descend(const Sample& sample, double scale, double cutoff, std::span<double> coef);

 private:
  bool step_to_huber_fit(const Sample& sample, double scale, double radius, std::span<double> coef);

  double settled_move_;
  double basin_radius_;
  BisquareDescent steps_;
  Vector rival_;
  Vector origin_;
  Vector weights_;
  Residuals residuals_;
  LeastSquares least_squares_;
};

/// Mallows's weights, which are small for rows whose predictors lie far beyond all others.
class LeverageWeights {
 public:
  LeverageWeights() = default;
  explicit LeverageWeights(const CountedSample& sample);

  [[nodiscard]] double of(const Sample& sample, size_t row) const;
  /// The sample with its weights multiplied by these. It is valid until the next call.
  const Sample& apply(const Sample& sample);
  const Sample& apply(Sample&& temporary) = delete;

 private:
  struct Fence {
    size_t column;
    double centre;
    double distance;
  };

  /// Only those that some row lies beyond.
  std::vector<Fence> fences_;
  Sample weighted_;
};

}  // namespace robreg
