#include "inference/rank_influence.hpp"

#include "inference/ties.hpp"
#include "model/design.hpp"
#include "model/intercept.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/moments.hpp"
#include "numeric/sorting.hpp"
#include "parallel/interrupt.hpp"
#include "statistics/pair_slopes.hpp"

namespace robreg {
namespace {

// Pairs of residuals are counted within this many standard errors of a mean, and within its
// reciprocal. The narrow count may exceed its due by this factor.
constexpr double wide_gap = 8;
constexpr double most_clumping = 1.25;

/// Rows that are next to each other in rank: the places from `first` to `end` of their order.
struct Stratum {
  size_t first;
  size_t end;
  double weight = 0;
};

class RankedRows {
 public:
  RankedRows(const FittedGroup& group, const HatBasis& basis)
      : table_(basis.table()), residuals_(group.fit->residuals), order_(ascending(residuals_)) {}

  /// Strata of at least this weight, which do not part equal residuals.
  [[nodiscard]] std::vector<Stratum> strata(double least) const {
    std::vector<Stratum> all{{0, 0}};
    double left = table_.total;
    for (size_t place = 0; place < order_.size(); ++place) {
      const bool is_full = all.back().weight >= least && left >= least;
      if (is_full && residuals_[order_[place]] > residuals_[order_[place - 1]])
        all.push_back({place, place});
      ++all.back().end;
      all.back().weight += table_.weights()[order_[place]];
      left -= table_.weights()[order_[place]];
    }
    return all;
  }

  [[nodiscard]] std::span<const Index> rows(const Stratum& stratum) const {
    return std::span(order_).subspan(stratum.first, stratum.end - stratum.first);
  }

  /// Of values that rise with the residuals, the one half way between a place and that before it.
  [[nodiscard]] double edge(Values values, size_t place) const {
    return midpoint(values[order_[std::max<size_t>(place, 1) - 1]],
                    values[order_[std::min(place, order_.size() - 1)]]);
  }

  [[nodiscard]] double rise(Values values, const Stratum& stratum) const {
    return edge(values, stratum.end) - edge(values, stratum.first);
  }

  [[nodiscard]] double mean(size_t column, const Stratum& stratum) const {
    double sum = 0;
    for (const Index i : rows(stratum)) sum += table_.weights()[i] * table_.column(column)[i];
    return sum / stratum.weight;
  }

 private:
  const Columns& table_;
  Values residuals_;
  std::vector<Index> order_;
};

/// Each row's influence on the median residual. Returns the rows that show the density there, in
/// Hall and Sheather's (1988) window of n^(2/3) a side.
Stratum median_influence(const RankedRows& ranked, const std::vector<Stratum>& strata,
                         Values residuals, const Columns& table, double* influence) {
  const double n = table.total;
  const double reach = std::min(std::cbrt(n * n), n / 4);
  Stratum middle{strata.back().first, 0};
  double before = 0;
  for (const Stratum& own : strata) {
    if (before + own.weight > n / 2 - reach && before < n / 2 + reach)
      middle = {std::min(middle.first, own.first), own.end, middle.weight + own.weight};
    before += own.weight;
  }
  const double step = ranked.rise(residuals, middle) / middle.weight / 2;
  for (size_t i = 0; i < table.rows(); ++i)
    influence[i] = residuals[i] == 0 ? 0 : std::copysign(step, residuals[i]);
  return middle;
}

/// The intercept is the median residual.
void set_intercept(const RankedRows& ranked, const std::vector<Stratum>& strata, Values residuals,
                   const Columns& table, Columns& influence) {
  double* intercept = influence.column(0);
  const Stratum middle = median_influence(ranked, strata, residuals, table, intercept);
  for (size_t j = 1; j < table.width(); ++j)
    padded_add(intercept, -ranked.mean(j, middle), influence.column(j), table.stride());
  for (double& value : std::span(intercept, table.rows())) value /= table.column(0)[0];
}

/// Each row's part in Kendall's score of x and the residuals: its concordant less its discordant
/// pairs.
Vector kendall_parts(const TiedRanks& x, Values residuals) {
  const Order order = ascending(residuals);
  Vector parts(order.size());
  Vector earlier(order.size());
  std::vector<Index> ranks = x.ranks;
  const auto last = static_cast<Index>(x.weights.size() - 1);
  Vector higher(x.weights.size());
  // The rows of higher x, and then in reverse those of lower x.
  for (const double sign : {1, -1}) {
    InversionCounter().count(order, ranks.data(), higher.size(), x.x.weights, earlier.data());
    if (sign > 0) std::exclusive_scan(x.weights.rbegin(), x.weights.rend(), higher.rbegin(), 0.0);
    if (sign < 0) std::exclusive_scan(x.weights.begin(), x.weights.end(), higher.begin(), 0.0);
    for (size_t place = 0; place < order.size(); ++place)
      parts[order[place]] += sign * (higher[x.ranks[order[place]]] - 2 * earlier[place]);
    for (Index& rank : ranks) rank = last - rank;
  }
  return parts;
}

}  // namespace

/// The slope makes Kendall's score 0. How fast the line moves with that score shows between the
/// slopes at which it is two standard errors from 0, as in Sen's (1968) interval.
std::optional<RankInfluence> median_slope_influence(const FittedGroup& group,
                                                    const HatBasis& basis) {
  const Design design(group.data);
  const CountedSample& sample = design.whole();
  Vector residuals(sample.rows());
  for (size_t i = 0; i < basis.rows(); ++i) residuals[design.slots()[i]] = group.fit->residuals[i];
  TiedRanks x;
  x.assign(sample.weighted(sample.predictor(0)));
  const Vector parts = kendall_parts(x, residuals);
  // In ranks of the slopes, each of which changes the score by 2.
  const double reach = std::ceil(weighted_length(sample.weighted(parts.data())));
  const double middle = std::floor(x.pairs / 2);
  if (!(reach > 0 && reach < middle)) return {};
  PairSlopes slopes;
  slopes.start(x, sample.y());
  const auto line_at = [&](double rank) {
    Vector coef{0, slopes.at(rank)};
    Intercept().set(sample, coef);
    design.to_input_units(coef);
    return coef;
  };
  const Vector low = line_at(middle + 1 - reach);
  const Vector high = line_at(x.pairs - middle + reach);
  if (!(high[1] > low[1])) return {};
  const double range = 2 * (x.pairs - 2 * middle + 2 * reach - 1);

  const Columns& table = basis.table();
  const RankedRows ranked(group, basis);
  Columns influence;
  influence.copy(table);
  median_influence(ranked, ranked.strata(std::sqrt(table.total)), group.fit->residuals, table,
                   influence.column(0));
  for (size_t i = 0; i < table.rows(); ++i) {
    const double share = parts[design.slots()[i]] / range;
    influence.column(0)[i] += share * (high[0] - low[0]);
    influence.column(1)[i] = share * (high[1] - low[1]);
  }
  basis.to_basis(influence);
  return RankInfluence{std::move(influence), Vector(table.rows(), 1)};
}

/// The slopes solve sum x a = 0, for the scores a. A row adds its own term, and lifts the ranks of
/// the rows above it. The derivative is the scatter of x among rows of equal residual, times da/de.
std::optional<RankInfluence> rank_influence(const FittedGroup& group, const HatBasis& basis) {
  const Columns& table = basis.table();
  const Values residuals = group.fit->residuals;
  const Values scores = group.detail("rank_scores");
  const RankedRows ranked(group, basis);
  const std::vector<Stratum> strata = ranked.strata(std::sqrt(table.total));
  const size_t p = table.width() - 1;
  RankInfluence out{{}, Vector(table.rows())};
  for (const Stratum& own : strata) {
    const double width = ranked.rise(residuals, own) / group.fit->scale;
    if (!(width > 0)) return {};
    for (const Index i : ranked.rows(own)) out.curvatures[i] = ranked.rise(scores, own) / width;
  }

  Columns centred;
  centred.reshape(table.rows(), p);
  std::copy_n(table.weights(), table.rows(), centred.weights());
  out.influence.copy(table);
  for (size_t j = 0; j < p; ++j) {
    double* terms = out.influence.column(j + 1);
    double lifted = 0;
    for (const Stratum& own : strata) {
      const double mean = ranked.mean(j + 1, own);
      const double lowest = ranked.edge(scores, own.first);
      for (const Index i : ranked.rows(own)) {
        centred.column(j)[i] = terms[i] - mean;
        terms[i] = terms[i] * scores[i] - lifted - mean * (scores[i] - lowest);
      }
      lifted += mean * ranked.rise(scores, own);
    }
    const double mean = weighted_mean(table.weighted(terms));
    for (double& term : std::span(terms, table.rows())) term = (term - mean) * group.fit->scale;
    allow_interrupt(table.rows());
  }

  Vector hessian = weighted_gram(centred, out.curvatures);
  if (!cholesky(hessian.data(), p)) return {};
  Vector row(p);
  for (size_t i = 0; i < table.rows(); ++i) {
    for (size_t j = 0; j < p; ++j) row[j] = out.influence.column(j + 1)[i];
    cholesky_solve(hessian.data(), p, row.data());
    for (size_t j = 0; j < p; ++j) out.influence.column(j + 1)[i] = row[j];
    allow_interrupt(p * p);
  }
  set_intercept(ranked, strata, residuals, table, out.influence);
  const double mean = weighted_mean(table.weighted(out.curvatures.data()));
  for (double& curvature : out.curvatures) curvature /= mean;
  return out;
}

bool has_smooth_residuals(const FittedGroup& group) {
  const Values residuals = group.fit->residuals;
  const Vector weights = loss_weights(group.data);
  const Order order = ascending(residuals);
  const double error = group.fit->scale / std::sqrt(std::reduce(weights.begin(), weights.end()));
  const auto pairs_within = [&](double gap) {
    double pairs = 0;
    double near = 0;
    for (size_t first = 0; const Index i : order) {
      while (residuals[i] - residuals[order[first]] > gap) near -= weights[order[first++]];
      pairs += weights[i] * (near + (weights[i] - 1) / 2);
      near += weights[i];
    }
    return pairs;
  };
  return pairs_within(error / wide_gap) * square(wide_gap) <=
         most_clumping * pairs_within(error * wide_gap);
}

}  // namespace robreg
