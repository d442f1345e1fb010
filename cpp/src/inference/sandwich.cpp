#include "inference/sandwich.hpp"

#include "inference/rank_influence.hpp"
#include "inference/unseen_events.hpp"
#include "model/design.hpp"
#include "numeric/checks.hpp"
#include "numeric/linear_algebra.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// With fewer observations the bootstrap takes no time worth saving.
constexpr double least_observations = 2000;
// Up to this the sandwich kept its level with skewed predictors, fans and noisy subgroups.
constexpr double most_leverage = 0.01;
// So many of a tied outcome's rarer values make their count nearly normal.
constexpr double least_events = 20;
constexpr double least_divisor = 1e-3;
// The root of the share of a direction's information that is only rounding error.
constexpr double least_root_share = 1e-5;

/// Replaces each row z by the solution of L v = z, or of L' v = z.
void solve_rows(const Vector& factor, bool transposed, Columns& table) {
  const size_t k = table.width();
  for (size_t step = 0; step < k; ++step) {
    const size_t a = transposed ? k - 1 - step : step;
    for (size_t b = transposed ? a + 1 : 0; b < (transposed ? k : a); ++b) {
      const double entry = transposed ? factor[b * k + a] : factor[a * k + b];
      padded_add(table.column(a), -entry, table.column(b), table.stride());
    }
    for (double& value : std::span(table.column(a), table.rows())) value /= factor[a * k + a];
    allow_interrupt(k * table.rows());
  }
}

double largest_eigenvalue(const Vector& matrix, size_t k) {
  return quadratic_form(matrix, Values(eigenvectors(matrix, k)).last(k));
}

/// Each row's leverage, or that of its whole cluster.
Vector unit_leverages(const Columns& whitened, const HatBasis& basis) {
  Vector own = squared_lengths(whitened, whitened.width());
  const Vector sums = basis.cluster_sums([&](size_t i) { return whitened.weights()[i] * own[i]; });
  for (size_t i = 0; const Index cluster : basis.clusters()) own[i++] = sums[cluster];
  return own;
}

Columns sum_by_cluster(const Columns& rows, const HatBasis& basis) {
  Columns sums;
  sums.reshape(basis.cluster_ids().size(), rows.width());
  std::fill_n(sums.weights(), sums.rows(), 1);
  for (size_t j = 0; j < rows.width(); ++j) {
    const auto term = [&](size_t i) { return rows.weights()[i] * rows.column(j)[i]; };
    std::ranges::copy(basis.cluster_sums(term), sums.column(j));
  }
  return sums;
}

/// Under skewed errors an M-estimate moves with the logarithm of the scale.
Vector scale_slopes(const FittedGroup& group, const HatBasis& basis, const Columns& solved) {
  const Values curvatures = group.detail("curvatures");
  Vector terms(solved.stride());
  for (size_t i = 0; i < solved.rows(); ++i) {
    const double residual = basis.root_weights()[i] * group.fit->residuals[i];
    terms[i] = solved.weights()[i] * residual * (1 - curvatures[i]);
  }
  Vector slopes(solved.width());
  for (size_t j = 0; j < slopes.size(); ++j)
    slopes[j] = padded_dot(solved.column(j), terms.data(), terms.size());
  return slopes;
}

}  // namespace

std::optional<Sandwich> sandwich_of(const FittedGroup& group, const HatBasis& basis) {
  if (group.fit->scale == 0) return {};
  std::optional<RankInfluence> ranks;
  if (!group.detail("rank_scores").empty()) ranks = rank_influence(group, basis);
  if (!group.detail("median_slope").empty()) ranks = median_slope_influence(group, basis);
  const Values curvatures = ranks ? ranks->curvatures : group.detail("curvatures");
  if (curvatures.empty()) return {};
  const size_t k = basis.k();
  const size_t rows = basis.rows();
  Vector hessian = weighted_gram(basis.table(), curvatures);
  if (!cholesky(hessian.data(), k)) return {};
  Sandwich out;
  Columns& table = out.influence;
  table.copy(basis.table());
  solve_rows(hessian, /*transposed=*/false, table);
  const Vector leverages = unit_leverages(table, basis);
  out.leverage = largest_eigenvalue(weighted_gram(table, leverages), k);
  if (ranks) {
    table = std::move(ranks->influence);
  } else {
    solve_rows(hessian, /*transposed=*/true, table);
  }
  const Vector with_scale = ranks ? Vector(k) : scale_slopes(group, basis, table);
  const Values scale_influence = group.detail("scale_influence");
  Vector factors(rows);
  for (size_t i = 0; i < rows; ++i) {
    const double score = ranks ? 1 : basis.root_weights()[i] * group.fit->residuals[i];
    factors[i] = score / std::sqrt(std::max(1 - leverages[i], least_divisor));
  }
  for (size_t j = 0; j < k; ++j) {
    double* column = table.column(j);
    for (size_t i = 0; i < rows; ++i) column[i] *= factors[i];
    for (size_t i = 0; i < scale_influence.size(); ++i)
      column[i] += with_scale[j] * scale_influence[i];
  }
  if (!basis.clusters().empty()) table = sum_by_cluster(table, basis);
  return out;
}

SandwichRoot root_of(std::optional<Sandwich> sandwich) {
  if (!sandwich) return {};
  const size_t k = sandwich->influence.width();
  SandwichRoot root;
  return orthonormalise(sandwich->influence, 0, k, root.factor) == k ? root : SandwichRoot();
}

std::optional<SandwichRoot> sufficient_sandwich(const FittedGroup& group) {
  const double n = observations(group.data);
  // The worst leverage is no less than the mean.
  const auto k = static_cast<double>(group.data.coefficients());
  if (n < least_observations || k / n > most_leverage) return {};
  const bool is_rank =
      !group.detail("rank_scores").empty() || !group.detail("median_slope").empty();
  if (!(is_rank ? has_smooth_residuals(group) : group.is_reweighted())) return {};
  const HatBasis basis(group);
  auto sandwich = sandwich_of(group, basis);
  if (!sandwich || sandwich->leverage > most_leverage) return {};
  for (const double event : group.detail("event")) {
    const double enough = event * std::sqrt(least_events);
    if (!unseen_directions(basis, enough, sandwich->influence, 1).empty()) return {};
  }
  return root_of(std::move(sandwich));
}

Vector cluster_jackknife(const FittedGroup& group) {
  const HatBasis basis(group);
  const Columns& table = basis.table();
  const size_t k = basis.k();
  std::vector<std::vector<Index>> members(basis.cluster_ids().size());
  for (Index i = 0; i < basis.clusters().size(); ++i) members[basis.clusters()[i]].push_back(i);
  Vector changes(members.size() * k);
  Columns own;
  for (size_t c = 0; c < members.size(); ++c) {
    const std::vector<Index>& rows = members[c];
    own.take(table, rows);
    Vector others = weighted_gram(own, Vector(rows.size(), -1));
    double* change = &changes[c * k];
    for (size_t j = 0; j < k; ++j) {
      others[j * k + j] += 1;
      for (const Index i : rows) {
        change[j] += table.weights()[i] * table.column(j)[i] * basis.root_weights()[i] *
                     group.fit->residuals[i];
      }
    }
    bool determined = cholesky(others.data(), k);
    for (size_t j = 0; j < k; ++j) determined &= others[j * k + j] > least_root_share;
    require(determined,
            "method='hc3' is undefined: one cluster alone fixes a coefficient, as when the "
            "clusters are also a factor of the model, or a level has just one");
    cholesky_solve(others.data(), k, change);
    basis.from_basis({change, k});
  }
  return changes;
}

}  // namespace robreg
