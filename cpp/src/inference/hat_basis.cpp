#include "inference/hat_basis.hpp"

#include <unordered_map>

#include "inference/ties.hpp"
#include "model/design.hpp"
#include "numeric/checks.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/moments.hpp"
#include "numeric/products.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// A column with less than this share outside those before it is lost with the rejected rows.
constexpr double least_column_share = 1e-12;
// In mean leverages. No row has more say than this in a fit that resists leverage.
constexpr double most_say = 1.5;
constexpr int capping_rounds = 2;
// What is left of a dummy that follows from others is shorter than this.
constexpr double least_new_length = 1e-6;
// Degrees of freedom up to about this many lose nothing by thinning. Larger ones may be off by a
// tenth, which changes an interval's width by under a thousandth.
constexpr double kept_per_column = 256;

}  // namespace

HatBasis::HatBasis(const FittedGroup& group) {
  const Data& data = group.data;
  const size_t rows = data.y.size();
  require(group.fit->outliers.size() == rows, "the fit must be one to these data");
  const bool capped = group.is_rough();
  Vector weights = group.is_reweighted() ? group.fit->weights : Vector(rows, 1);
  for (size_t i = 0; capped && i < rows; ++i) weights[i] = group.fit->outliers[i] != 0 ? 0 : 1;
  if (!build(data, weights, least_column_share)) {
    weights.assign(rows, 1);
    require(build(data, weights, least_column_share), "the predictors are all but collinear");
  }
  for (int round = 0; capped && round < capping_rounds; ++round) {
    const double most_odds = most_say * static_cast<double>(k()) / table_.total;
    for (size_t i = 0; i < rows; ++i) {
      const double freedom = std::max(1 - leverages_[i], least_column_share);
      if (leverages_[i] > most_odds * freedom) weights[i] *= most_odds * freedom / leverages_[i];
    }
    if (!build(data, weights, least_column_share)) {
      build(data, Vector(rows, 1), 0);
      break;
    }
  }
  error_variances_.assign(table_.stride(), 1);
  if (data.weight_type == WeightType::sampling)
    std::ranges::copy(loss_weights(data), error_variances_.begin());
  number_clusters(data);
  find_level_leverages(data);
}

HatBasis::HatBasis(const Data& data, Values weights) {
  require_data(data);
  require(weights.size() == data.y.size(), "each row must have a weight");
  require(build(data, weights, 0), "the rows that count do not determine every coefficient");
}

bool HatBasis::build(const Data& data, Values weights, double tolerance) {
  const size_t rows = data.y.size();
  const size_t k = data.coefficients();
  const size_t first = k - data.predictors;
  const bool counted = !data.frequencies().empty();
  table_.reshape(rows, k);
  table_.total = 0;
  root_weights_.assign(table_.stride(), 0);
  given_weights_.resize(rows);
  const Vector losses = loss_weights(data);
  Vector masses(rows);
  Weighted column{nullptr, masses.data(), rows, 0};
  for (size_t i = 0; i < rows; ++i) {
    const double given = data.weight_type == WeightType::precision ? data.weights[i] : losses[i];
    table_.weights()[i] = counted ? given : 1;
    table_.total += table_.weights()[i];
    given_weights_[i] = counted ? 1 : given;
    root_weights_[i] = std::sqrt(weights[i] * given_weights_[i]);
    masses[i] = weights[i] * given;
    column.total += masses[i];
  }
  if (!(column.total > 0)) return false;
  centres_.assign(k, 0);
  for (size_t j = 0; j < k; ++j) {
    double* values = table_.column(j);
    for (size_t i = 0; i < rows; ++i)
      values[i] = j < first ? 1 : data.x[i * data.predictors + j - first];
    if (data.intercept && j > 0) centres_[j] = weighted_mean(column.with(values));
    for (size_t i = 0; i < rows; ++i) values[i] = (values[i] - centres_[j]) * root_weights_[i];
  }
  if (orthonormalise(table_, 0, k, factor_, tolerance) < k) return false;
  leverages_ = squared_lengths(table_, k);
  return true;
}

void HatBasis::number_clusters(const Data& data) {
  std::unordered_map<std::int64_t, Index> numbers;
  for (const std::int64_t id : data.clusters) {
    const auto [entry, is_new] = numbers.try_emplace(id, static_cast<Index>(numbers.size()));
    if (is_new) cluster_ids_.push_back(id);
    clusters_.push_back(entry->second);
  }
  cluster_copies_.assign(cluster_ids_.size(), 1);
}

void HatBasis::find_level_leverages(const Data& data) {
  const size_t count = cluster_ids_.size();
  level_leverages_.assign(count, 0);
  if (!is_clustered()) return;
  OrthonormalBasis levels;
  levels.reset(count);
  const auto add = [&](Vector dummy) {
    const double rest = levels.remove_from(dummy.data());
    if (rest < least_new_length || !levels.extend(dummy.data(), 0)) return;
    for (size_t c = 0; c < count; ++c) level_leverages_[c] += square(dummy[c] / rest);
  };
  add(Vector(count, 1));
  for (size_t j = 0; j < data.predictors; ++j) {
    Vector values(count);
    const auto value_of = [&](size_t i) { return data.x[i * data.predictors + j]; };
    for (size_t i = 0; i < rows(); ++i) values[clusters_[i]] = value_of(i);
    const auto [low, high] = std::ranges::minmax(values);
    bool is_level = true;
    for (size_t i = 0; is_level && i < rows(); ++i)
      is_level = value_of(i) == values[clusters_[i]] && (value_of(i) == low || value_of(i) == high);
    if (!is_level) continue;
    for (double& value : values) value = value == high ? 1 : 0;
    add(std::move(values));
  }
}

std::optional<HatBasis> HatBasis::thinned() const {
  const bool clustered = !clusters_.empty();
  const auto unit_of = [&](Index row) { return clustered ? clusters_[row] : row; };
  Vector masses(clustered ? cluster_ids_.size() : rows());
  const double wanted = kept_per_column * static_cast<double>(k());
  if (static_cast<double>(masses.size()) < 2 * wanted) return {};
  for (Index i = 0; i < rows(); ++i)
    masses[unit_of(i)] += table_.weights()[i] * leverages_[i] * error_variances_[i];
  const double enough = std::reduce(masses.begin(), masses.end()) / wanted;
  HatBasis part;
  part.full_gram_ = full_gram_;
  part.noise_gram_ = noise_gram_;
  // Of the light units, one is drawn in each equal stretch of their mass.
  RandomStream random;
  double passed = 0;
  double point = random.uniform();
  Vector copies(masses.size());
  std::vector<Index> places(cluster_ids_.size());
  for (size_t u = 0; u < masses.size(); ++u) {
    if (masses[u] >= enough) {
      copies[u] = 1;
    } else {
      passed += masses[u] / enough;
      while (point < passed) {
        copies[u] += enough / masses[u];
        point = std::floor(point) + 1 + random.uniform();
      }
    }
    if (!clustered || copies[u] == 0) continue;
    places[u] = static_cast<Index>(part.cluster_ids_.size());
    part.cluster_ids_.push_back(cluster_ids_[u]);
    part.cluster_copies_.push_back(copies[u]);
    part.level_leverages_.push_back(level_leverages_[u]);
  }
  std::vector<Index> kept;
  for (Index i = 0; i < rows(); ++i) {
    if (copies[unit_of(i)] == 0) continue;
    kept.push_back(i);
    part.leverages_.push_back(leverages_[i]);
    part.error_variances_.push_back(error_variances_[i]);
    if (clustered) part.clusters_.push_back(places[clusters_[i]]);
  }
  part.table_.take(table_, kept, [&](size_t place) {
    return table_.weights()[kept[place]] * (clustered ? 1 : copies[kept[place]]);
  });
  return part;
}

void HatBasis::to_basis(Columns& changes) const {
  const size_t size = changes.stride();
  for (size_t j = 1; j < k(); ++j)
    padded_add(changes.column(0), centres_[j], changes.column(j), size);
  for (size_t a = 0; a < k(); ++a) {
    for (double& value : std::span(changes.column(a), size)) value *= factor_[a * k() + a];
    for (size_t b = a + 1; b < k(); ++b)
      padded_add(changes.column(a), factor_[a * k() + b], changes.column(b), size);
  }
}

void HatBasis::from_basis(std::span<double> change) const {
  for (size_t a = k(); a-- > 0;) {
    for (size_t b = a + 1; b < k(); ++b) change[a] -= factor_[a * k() + b] * change[b];
    change[a] /= factor_[a * k() + a];
  }
  for (size_t j = 1; j < k(); ++j) change[0] -= centres_[j] * change[j];
}

void HatBasis::contrast_to_basis(std::span<double> contrast) const {
  for (size_t j = 1; j < k(); ++j) contrast[j] -= centres_[j] * contrast[0];
  for (size_t b = 0; b < k(); ++b) {
    for (size_t a = 0; a < b; ++a) contrast[b] -= factor_[a * k() + b] * contrast[a];
    contrast[b] /= factor_[b * k() + b];
  }
}

void HatBasis::combine(Values direction, Vector& out) const {
  out.resize(table_.stride());
  combine_columns(table_, direction, out.data());
}

}  // namespace robreg
