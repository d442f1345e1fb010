#pragma once

#include "inference/calibration.hpp"
#include "inference/degrees_of_freedom.hpp"
#include "inference/sandwich.hpp"

namespace robreg {

/// How well a covariance is estimated.
struct JointLaw {
  /// The degrees of freedom of the variance in all directions together: 0 if they cannot be tested.
  double pooled = 0;
  /// Half of the summed variances of its whitened entries.
  double noise = 0;
};

/// How the coefficients of one or more groups vary. A contrast has all groups' coefficients in
/// turn.
class Uncertainty {
 public:
  /// From each group's row-major replicates, which `sampler` drew from `seed`. A fit that reports a
  /// `spread_factor` has their standard deviations multiplied by that, in place of the general
  /// rule.
  Uncertainty(std::span<const FittedGroup> groups, bool paired, std::span<const Values> replicates,
              const Sampler& sampler, std::uint64_t seed);

  /// From row-major deviations whose outer products sum to the covariance: a table for each group,
  /// all with the same rows.
  Uncertainty(std::span<const FittedGroup> groups, bool paired, std::span<const Values> deviations);

  /// From the sandwiches of independent groups, of which the first may be `known`.
  Uncertainty(std::span<const FittedGroup> groups, std::span<const SandwichRoot> known);

  /// For each row of `contrasts`. Its `df` is 0 if it cannot be tested.
  [[nodiscard]] std::vector<Spread> spreads(Values contrasts) const;

  /// For the rows of `contrasts`, which must be uncorrelated and of equal variance. If they can be
  /// tested, their pooled degrees of freedom are at least `least`.
  [[nodiscard]] JointLaw joint_law(Values contrasts, double least) const;

  /// A contrast's calibrated replicates less its estimate, for the resamples that did not fail.
  [[nodiscard]] Vector deviations(Values contrast) const;

  /// Row-major: the outer products of its rows sum to the covariance of all the coefficients.
  [[nodiscard]] Vector root() const;

  /// A row for each contrast. Their inner products are the contrasts' covariances, up to a factor,
  /// if within each group the errors are independent and alike.
  [[nodiscard]] Vector working_root(Values contrasts) const;

  [[nodiscard]] size_t width() const { return bases_.size() * bases_[0].k(); }

 private:
  Uncertainty(std::span<const FittedGroup> groups, bool paired);
  /// The degrees of freedom come from the rows of `judges`, which stand for the bases.
  [[nodiscard]] Spread spread(Values contrast, std::span<const HatBasis> judges) const;
  /// Brings the deviations to a unit of at least this size, in which their squares cannot overflow.
  void choose_unit(double least);
  /// A contrast in the bases, scaled to length 1, and the factor that this took out.
  double to_direction(Values contrast, Vector& direction) const;
  /// Adds a group's deviations along its part of a direction to `sum`, and returns their variance.
  double add_along(size_t group, const double* direction, Vector& sum) const;

  std::vector<HatBasis> bases_;
  bool paired_;
  /// Whether several groups have all their subjects or clusters in common.
  bool is_matched_ = false;
  bool resampled_ = false;
  /// Whether each side has a standard error of its own.
  bool is_split_ = false;
  /// Whether the replicates are smooth, so that heavy tails come from the few rows with most say.
  bool has_reweighted_tails_ = false;
  /// Of independent errors, where some rows may lack the long tail unnoticed. Otherwise 0.
  double skewness_ = 0;
  /// In each group's basis, and in `unit_`.
  std::vector<Columns> deviations_;
  double unit_ = 0;
};

}  // namespace robreg
