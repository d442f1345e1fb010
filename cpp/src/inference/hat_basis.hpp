#pragma once

#include "numeric/columns.hpp"
#include "robreg/estimator.hpp"

namespace robreg {

/// One group's data and the fit to them. Both must outlive it.
struct FittedGroup {
  Data data;
  const FitResult* fit = nullptr;
  bool resists_leverage = false;

  /// A detail of the fit, or nothing if its estimator has none of that name.
  [[nodiscard]] Values detail(const std::string& name) const {
    const auto found = fit->details.find(name);
    return found == fit->details.end() ? Values() : found->second;
  }
  /// Whether its rows have smooth weights, as those of an M-estimator do.
  [[nodiscard]] bool is_reweighted() const { return !detail("curvatures").empty(); }
  /// Whether it resists leverage through medians or a search instead.
  [[nodiscard]] bool is_rough() const { return resists_leverage && !is_reweighted(); }
};

/// An orthonormal basis of a fit's design, with each row scaled by the root of its weight in that
/// fit. A row's squared length is its leverage. Units and offsets cannot overflow or cancel here.
class HatBasis {
 public:
  explicit HatBasis(const FittedGroup& group);
  /// The basis alone, for any positive `weights`, which multiply the data's own.
  HatBasis(const Data& data, Values weights);

  /// The basis, with the rows' frequencies as weights.
  [[nodiscard]] const Columns& table() const { return table_; }
  [[nodiscard]] size_t k() const { return table_.width(); }
  [[nodiscard]] size_t rows() const { return table_.rows(); }
  /// For one copy of each row. These three are padded.
  [[nodiscard]] const Vector& leverages() const { return leverages_; }
  [[nodiscard]] const Vector& root_weights() const { return root_weights_; }
  /// Of a scaled row's error, up to a factor.
  [[nodiscard]] const Vector& error_variances() const { return error_variances_; }

  /// Each row's cluster, from 0, and each cluster's id. Both are empty for independent rows.
  [[nodiscard]] std::span<const Index> clusters() const { return clusters_; }
  [[nodiscard]] std::span<const std::int64_t> cluster_ids() const { return cluster_ids_; }

  /// For each cluster, the sum of `term(row)` over its rows.
  template <class Term>
  [[nodiscard]] Vector cluster_sums(Term term) const {
    Vector sums(cluster_ids_.size());
    for (size_t i = 0; i < clusters_.size(); ++i) sums[clusters_[i]] += term(i);
    return sums;
  }
  /// For how many each cluster stands: 1, unless the basis is thinned.
  [[nodiscard]] const Vector& cluster_copies() const { return cluster_copies_; }

  /// Whether some cluster has several observations.
  [[nodiscard]] bool is_clustered() const {
    return !clusters_.empty() && static_cast<double>(cluster_ids_.size()) < table_.total;
  }
  /// Each cluster's leverage among the dummies that are constant within clusters: 1 / m in a level
  /// of m clusters. It is 0 if each cluster is one observation.
  [[nodiscard]] const Vector& level_leverages() const { return level_leverages_; }

  /// Raises the error variances of rows that are noisier than the rest, as Welch's test does for
  /// groups. A row's is the variance of its fitted value over its leverage.
  ///
  /// A reweighted fit shows that variance in its residuals, where its `deviations` would also show
  /// how far resamples extrapolate that lose a remote row. Its rows of low leverage may fall below
  /// the mean too. No others do, or a small level that happens to be tight would seem not to
  /// matter.
  void learn_variances(const FittedGroup& group, const Columns& deviations);
  [[nodiscard]] bool has_residual_variances() const { return !noise_gram_.empty(); }

  /// The root mean square residual of the rows on which row-major `directions` would rest at full
  /// weight, over that of all rows. It is 1 unless the variances come from residuals.
  [[nodiscard]] double relative_noise(Values directions) const;

  /// A fixed random sample of the rows or clusters, for the sums in `degrees_of_freedom`. A unit's
  /// leverage bounds its share in any estimate, so each is drawn by that, and the few on which an
  /// estimate may rest are all kept. Nothing if that would keep most of them.
  [[nodiscard]] std::optional<HatBasis> thinned() const;

  /// Takes columns of changes in the coefficients to the basis, in place.
  void to_basis(Columns& changes) const;
  void from_basis(std::span<double> change) const;
  /// Takes a linear function of the coefficients to the basis, in place.
  void contrast_to_basis(std::span<double> contrast) const;
  /// The basis times a direction: a value for each row, padded.
  void combine(Values direction, Vector& out) const;

 private:
  HatBasis() = default;
  /// False if the rows of positive weight do not determine every coefficient.
  bool build(const Data& data, Values weights, double tolerance);
  /// The rows at full weight. Those with more leverage than the fit gives any row fade out.
  [[nodiscard]] Columns at_full_weight(const Data& data) const;
  void number_clusters(const Data& data);
  void find_level_leverages(const Data& data);

  Columns table_;
  /// Upper triangular. The scaled design, less `centres_`, is the basis times this.
  Vector factor_;
  Vector centres_;
  Vector leverages_;
  Vector root_weights_;
  /// The data's own weights, unless they are frequencies.
  Vector given_weights_;
  Vector error_variances_;
  /// Of the rows at full weight: their outer products, and those times the squared residuals.
  Vector full_gram_;
  Vector noise_gram_;
  Vector level_leverages_;
  Vector cluster_copies_;
  std::vector<Index> clusters_;
  std::vector<std::int64_t> cluster_ids_;
};

}  // namespace robreg
