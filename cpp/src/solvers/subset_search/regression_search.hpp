#pragma once

#include "solvers/reweighting/least_squares.hpp"
#include "solvers/subset_search/factor_levels.hpp"
#include "solvers/subset_search/outlying_directions.hpp"
#include "solvers/subset_search/staged_search.hpp"

namespace robreg {

/// The staged search for a regression's coefficients, with the starts that it builds from the data:
/// L1 fits, which withstand outliers in y in any number of levels, to all rows and to halves that
/// leave out leverage points. An estimator supplies `propose` and `refine`.
class RegressionSearch : public SearchObjective {
 public:
  Candidate minimise(const Sample& sample, size_t finalists);

 protected:
  LeastSquares least_squares_;
  Residuals residuals_;

 private:
  void propose_built(const Sample& sample, Shortlist& best) final;
  void offer(const Sample& sample, const double* weights, Vector coef, Shortlist& best);
  void approach_l1(const Sample& sample, const double* weights, std::span<double> coef);
  std::vector<Index> take_inliers(const Sample& sample, Values coef);
  bool recentre_levels(const Sample& sample, std::span<double> coef);
  double rough_scale(const Sample& sample);

  StagedSearch stages_;
  OutlyingDirections directions_;
  FactorLevels levels_;
  bool has_levels_ = false;
  Sample inliers_;
  Selector select_;
};

}  // namespace robreg
