#include "solvers/subset_search/regression_search.hpp"

#include "statistics/scale.hpp"

namespace robreg {
namespace {

// Residuals beyond this many rough scales are outliers.
constexpr double outlier_cutoff = 3;
// Directions show well enough in this many rows for each coefficient.
constexpr double rows_for_directions = 25;
// Built starts are few, so they can be given more steps than random ones before they are ranked.
constexpr int ranking_steps = 4;
constexpr int most_unmaskings = 4;
// A round that leaves the objective above this share of what it was has unmasked nothing.
constexpr double real_gain = 0.95;
// In standard units. The first step towards L1 takes larger responses as about this large.
constexpr double gross_response = 1e4;
constexpr int most_l1_steps = 50;
// An L1 fit is near enough once it moves by less than this many rough scales.
constexpr double l1_tolerance = 0.2;

}  // namespace

Candidate RegressionSearch::minimise(const Sample& sample, size_t finalists) {
  Candidate best = stages_.minimise(*this, sample, finalists);
  if (!levels_.find(sample)) return best;
  Vector coef = best.parameters;
  if (!recentre_levels(sample, coef)) return best;
  const double score = refine(sample, coef, StagedSearch::to_convergence, Shortlist(0));
  // A level that fits one row alone scores the same whether or not that row is the outlier.
  const double rounding = same_score * best.score + square(sample.zero());
  return score <= best.score + rounding ? Candidate{score, coef} : best;
}

void RegressionSearch::propose_built(const Sample& sample, Shortlist& best) {
  has_levels_ = levels_.find(sample);
  const Vector zeros(sample.k(), 0);
  offer(sample, sample.weights(), zeros, best);
  offer(sample, directions_.central_half(sample).data(), zeros, best);
  // Each round looks among the rows that the best fit so far accepts, so that groups of outliers
  // come to light one after another (as in Pena and Yohai 1999).
  for (int round = 0; round < most_unmaskings && !best.entries.empty(); ++round) {
    const Candidate leader = best.entries.front();
    const std::vector<Index> rows = take_inliers(sample, leader.parameters);
    Vector weights(sample.stride(), 0);
    for (const Vector& half : directions_.halves(inliers_, inliers_.width())) {
      for (size_t i = 0; i < rows.size(); ++i) weights[rows[i]] = half[i];
      offer(sample, weights.data(), leader.parameters, best);
    }
    if (!(best.entries.front().score < real_gain * leader.score)) break;
  }
}

/// Starts from the L1 fit to the weighted rows. What they leave open is taken from `coef`.
void RegressionSearch::offer(const Sample& sample, const double* weights, Vector coef,
                             Shortlist& best) {
  approach_l1(sample, weights, coef);
  if (!is_usable(coef)) return;
  if (has_levels_) recentre_levels(sample, coef);
  const double score = refine(sample, coef, ranking_steps, Shortlist(0));
  if (is_usable(coef)) best.offer(score, coef);
}

/// By reweighted least squares: with hundreds of columns the simplex would take far longer.
void RegressionSearch::approach_l1(const Sample& sample, const double* weights,
                                   std::span<double> coef) {
  Vector reweighted(weights, weights + sample.stride());
  for (size_t i = 0; i < sample.rows(); ++i)
    reweighted[i] *= gross_response / std::max(std::abs(sample.y()[i]), gross_response);
  residuals_.update(sample, coef.data());
  for (int step = 0; step < most_l1_steps; ++step) {
    least_squares_.reweighted_step(sample, reweighted.data(), residuals_, coef.data());
    if (!is_usable(coef)) break;
    const double move = residuals_.update(sample, coef.data());
    const double small = l1_tolerance * rough_scale(sample);
    if (step > 0 && move < small) break;
    for (size_t i = 0; i < sample.rows(); ++i)
      reweighted[i] = weights[i] * small / std::max(residuals_.sizes()[i], small);
  }
}

/// The rows that a fit accepts, thinned at random if they are many.
std::vector<Index> RegressionSearch::take_inliers(const Sample& sample, Values coef) {
  residuals_.update(sample, coef.data());
  const double limit = outlier_cutoff * rough_scale(sample);
  const double share =
      rows_for_directions * static_cast<double>(sample.k()) / static_cast<double>(sample.rows());
  RandomStream random;
  std::vector<Index> rows;
  for (Index i = 0; i < sample.rows(); ++i) {
    if (random.uniform() < share && residuals_.sizes()[i] <= limit) rows.push_back(i);
  }
  inliers_.take(sample, rows);
  return rows;
}

bool RegressionSearch::recentre_levels(const Sample& sample, std::span<double> coef) {
  residuals_.update(sample, coef.data());
  return levels_.recentre(sample, outlier_cutoff * rough_scale(sample), coef, residuals_);
}

/// From the median residual, without the k smallest, which any fit can make 0.
double RegressionSearch::rough_scale(const Sample& sample) {
  const double median = select_.at(sample.weighted(residuals_.sizes()), half_weight(sample)).value;
  return std::max(madn_factor * median, sample.zero());
}

}  // namespace robreg
