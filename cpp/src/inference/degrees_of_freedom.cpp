#include "inference/degrees_of_freedom.hpp"

#include <unordered_map>

#include "numeric/linear_algebra.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// A unit whose leverage is this close to 1 shows nothing of its error.
constexpr double least_freedom = 1e-8;
// Missing this share of one variance turns a level of .05 into .07.
constexpr double most_unseen = 0.15;
// Of a cluster's errors. It matters only where clusters differ in size.
constexpr double working_correlation = 0.1;
// A fit may settle on those of a few noisy rows that happen to agree, and its resamples with it. So
// such rows count for less, by this power of their relative noise. It was chosen by simulation.
constexpr double noise_power = 1.25;
// That of a level of two rows. A row with more is remote, and resamples overstate its variance.
constexpr double most_costly_leverage = 0.5;

/// For one copy of each row, its share of the variance under independence, up to a factor.
Vector row_shares(const HypothesisPart& part) {
  const HatBasis& basis = *part.basis;
  Vector shares(basis.rows());
  Vector along;
  for (size_t first = 0; first < part.directions.size(); first += basis.k()) {
    basis.combine({&part.directions[first], basis.k()}, along);
    for (size_t i = 0; i < basis.rows(); ++i)
      shares[i] += square(along[i]) * basis.error_variances()[i];
    allow_interrupt(basis.rows() * basis.k());
  }
  return shares;
}

/// Each cluster's share. In so far as its errors pull one way, their standard deviations add.
Vector cluster_shares(const HatBasis& basis, const Vector& rows) {
  const double* copies = basis.table().weights();
  const Vector deviations =
      basis.cluster_sums([&](size_t i) { return copies[i] * std::sqrt(rows[i]); });
  Vector shares = basis.cluster_sums([&](size_t i) { return copies[i] * rows[i]; });
  for (size_t c = 0; c < shares.size(); ++c)
    shares[c] = std::lerp(shares[c], square(deviations[c]), working_correlation);
  return shares;
}

/// The leverage of each cluster's block of the hat matrix, along the hypothesis.
Vector cluster_leverages(const HypothesisPart& part) {
  const HatBasis& basis = *part.basis;
  const Columns& table = basis.table();
  const auto clusters = basis.clusters();
  Vector leverages(basis.cluster_ids().size());
  Vector squares(leverages.size());
  Vector along;
  for (size_t first = 0; first < part.directions.size(); first += basis.k()) {
    basis.combine({&part.directions[first], basis.k()}, along);
    for (size_t i = 0; i < basis.rows(); ++i)
      squares[clusters[i]] += table.weights()[i] * square(along[i]);
    for (size_t j = 0; j < basis.k(); ++j) {
      const Vector image = basis.cluster_sums(
          [&](size_t i) { return table.weights()[i] * along[i] * table.column(j)[i]; });
      for (size_t c = 0; c < leverages.size(); ++c) leverages[c] += square(image[c]);
    }
    allow_interrupt(basis.rows() * basis.k());
  }
  for (size_t c = 0; c < leverages.size(); ++c)
    leverages[c] = squares[c] > 0 ? leverages[c] / squares[c] : 0;
  return leverages;
}

double entropy_term(double share) { return share > 0 ? -share * std::log(share) : 0; }

double less_leverage(double entropy, double leverage) {
  const double units = std::exp(entropy);
  return std::max(units - std::max(units * leverage, 1.0), 1.0);
}

}  // namespace

double degrees_of_freedom(std::span<const HypothesisPart> parts, bool paired) {
  double total = 0;
  for (const HypothesisPart& part : parts) total += part.variance;
  double inverse_of_groups = 0;
  double entropy = 0;
  double leverage = 0;
  double unseen = 0;
  // A cluster's shares in several groups add. Subjects, with one row in each, only set a limit.
  const auto is_clustered = [](const HypothesisPart& part) { return part.basis->is_clustered(); };
  const bool merged = parts.size() > 1 && std::ranges::any_of(parts, is_clustered);
  std::unordered_map<std::int64_t, size_t> places;
  Vector common;
  for (const HypothesisPart& part : parts) {
    const HatBasis& basis = *part.basis;
    const Values copies(basis.table().weights(), basis.rows());
    const Vector rows = row_shares(part);
    const double row_total = dot(rows.data(), copies.data(), rows.size());
    if (!(row_total > 0)) continue;
    // Where nothing varies, the groups count alike.
    const double weight = total > 0 ? part.variance / total : 1 / static_cast<double>(parts.size());
    const bool clustered = !basis.clusters().empty();
    const Vector shares = clustered ? cluster_shares(basis, rows) : rows;
    const Vector leverages = clustered ? cluster_leverages(part) : basis.leverages();
    const Values units = clustered ? basis.cluster_copies() : copies;
    const double sum = dot(shares.data(), units.data(), units.size());
    const double rank = part.squared_length();
    const double cap = basis.has_residual_variances() ? most_costly_leverage : infinity;
    double own_entropy = 0;
    double of_rows = 0;
    double of_levels = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      of_rows += copies[i] * rows[i] / row_total * std::min(basis.leverages()[i], cap);
      // A level's only row shows nothing of its error, whatever else its cluster holds.
      if (basis.is_clustered() && basis.leverages()[i] > 1 - least_freedom)
        unseen += rank * rows[i] / row_total;
    }
    for (size_t u = 0; u < shares.size(); ++u) {
      const double share = shares[u] / sum;
      own_entropy += units[u] * entropy_term(share);
      const double in_level = clustered ? basis.level_leverages()[u] : 0;
      of_levels += units[u] * share * std::min(in_level, leverages[u]);
      const bool alone_in_level = in_level > 1 - least_freedom && leverages[u] > 0.5;
      if (alone_in_level || leverages[u] > 1 - least_freedom) unseen += rank * share;
      const size_t place =
          clustered && parts.size() > 1
              ? places.try_emplace(basis.cluster_ids()[u], places.size()).first->second
              : 0;
      if (merged) ensure_size(common, place + 1)[place] += weight * share;
    }
    own_entropy -= noise_power * std::log(std::max(basis.relative_noise(part.directions), 1.0));
    if (!merged) entropy += weight * own_entropy + entropy_term(weight);
    const double own_leverage = std::max(of_rows, of_levels);
    leverage += weight * own_leverage;
    inverse_of_groups += square(weight) / less_leverage(own_entropy, own_leverage);
  }
  for (const double share : common) entropy += entropy_term(share);
  if (unseen > most_unseen) return 0;
  const size_t subjects = paired ? parts[0].basis->rows() : places.size();
  const double most = subjects > 0 ? static_cast<double>(subjects - 1) : infinity;
  // The entropy counts a large group's rows, even where a small group has most of the variance.
  // Satterthwaite's rule does not.
  const double of_groups = total > 0 ? 1 / inverse_of_groups : infinity;
  return std::max(std::min({less_leverage(entropy, leverage), of_groups, most}), 1.0);
}

double unevenness(std::span<const HypothesisPart> parts) {
  double sum = 0;
  double variance = 0;
  Vector along;
  for (const HypothesisPart& part : parts) {
    part.basis->combine(part.directions, along);
    double shares = 0;
    double squares = 0;
    double cubes = 0;
    for (size_t i = 0; i < part.basis->rows(); ++i) {
      const double share = square(along[i]);
      const double mass = part.basis->table().weights()[i] * share;
      shares += mass;
      squares += mass * share;
      cubes += mass * square(share);
    }
    if (!(square(squares) > 0)) continue;
    sum += part.variance * (cubes * shares / square(squares) - 1);
    variance += part.variance;
  }
  return variance > 0 ? std::max(sum / variance, 0.0) : 0;
}

}  // namespace robreg
