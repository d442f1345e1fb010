#pragma once

#include "model/design.hpp"

namespace robreg {

/// Builds the result of a single fit. It takes values in standard units, one for each distinct
/// row, and gives them out in the input's units and rows.
class Report {
 public:
  Report(const Design& design, Values coef);

  [[nodiscard]] const CountedSample& sample() const { return design_.whole(); }
  /// Computed on first use, so that a solver which needs none can free its memory first.
  const Residuals& residuals();

  /// The default is the MADN of the residuals.
  void set_scale(double scale) { scale_ = scale; }
  /// The scale by which residuals are judged to be outliers, if it is not that one.
  void set_outlier_scale(double scale) { outlier_scale_ = scale; }
  /// `power` says how the objective grows with the units of y: 0, 1 or 2.
  void set_objective(double value, int power);
  void set_weights(const double* weights);
  /// Weights that an exact fit replaces by 1 for zero residuals and 0 for the others.
  void set_robustness_weights(const double* weights);
  /// Gives weight 1 to the first `kept[i]` copies of each row, and 0 to the rest. A row with a
  /// frequency gets the mean of its copies.
  void set_kept_copies(Vector kept);
  /// Gives these weights, and makes the rows of weight 0 the outliers.
  void set_kept_rows(const double* kept);
  /// For an M-estimate, each row's psi'(u) / w(u). With these its sandwich is known.
  void set_curvatures(const Vector& ratios);
  void add_residuals(const std::string& name, const Residuals& residuals);
  /// What a unit of weight on each row changes. It is given out for one more copy of the row.
  void add_influence(const std::string& name, const Vector& values);
  /// A value in the units of y.
  void add_length(const std::string& name, double length);
  void add_constants(const std::string& name, Vector constants);

  FitResult finish(bool converged);

 private:
  [[nodiscard]] Vector by_input_row(const double* values, double unit = 1) const;

  const Design& design_;
  Vector coef_;
  std::optional<Residuals> residuals_;
  FitResult result_;
  std::optional<double> scale_;
  std::optional<double> outlier_scale_;
  bool robustness_weights_ = false;
};

}  // namespace robreg
