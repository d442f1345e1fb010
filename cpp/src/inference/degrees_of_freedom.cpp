#include "inference/degrees_of_freedom.hpp"

#include <unordered_map>

#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// A unit whose leverage is this close to 1 shows nothing of its error.
constexpr double least_freedom = 1e-8;
// Missing this share of one variance turns a level of .05 into .07.
constexpr double most_unseen = 0.15;

/// For one copy of each row, or for each cluster.
struct Shares {
  Vector shares;
  Vector leverages;
};

Shares row_shares(const HypothesisPart& part) {
  const HatBasis& basis = *part.basis;
  Shares out{Vector(basis.rows()), basis.leverages()};
  Vector along;
  for (size_t first = 0; first < part.directions.size(); first += basis.k()) {
    basis.combine({&part.directions[first], basis.k()}, along);
    for (size_t i = 0; i < basis.rows(); ++i)
      out.shares[i] += square(along[i]) * basis.error_variances()[i];
    allow_interrupt(basis.rows() * basis.k());
  }
  return out;
}

/// A cluster's leverage is that of its block of the hat matrix, along the hypothesis.
Shares cluster_shares(const HypothesisPart& part) {
  const HatBasis& basis = *part.basis;
  const Columns& table = basis.table();
  const auto clusters = basis.clusters();
  const size_t count = basis.cluster_ids().size();
  Shares out{Vector(count), Vector(count)};
  Vector squares(count);
  Vector along;
  Vector image;
  for (size_t first = 0; first < part.directions.size(); first += basis.k()) {
    basis.combine({&part.directions[first], basis.k()}, along);
    for (size_t i = 0; i < basis.rows(); ++i)
      squares[clusters[i]] += table.weights()[i] * square(along[i]);
    for (size_t j = 0; j < basis.k(); ++j) {
      filled(image, count);
      for (size_t i = 0; i < basis.rows(); ++i)
        image[clusters[i]] += table.weights()[i] * along[i] * table.column(j)[i];
      for (size_t c = 0; c < count; ++c) out.leverages[c] += square(image[c]);
    }
    allow_interrupt(basis.rows() * basis.k());
  }
  // The errors of a cluster may all pull one way, so its rows' standard deviations add.
  const Vector rows = row_shares(part).shares;
  Vector plain(count);
  for (size_t i = 0; i < basis.rows(); ++i) {
    out.shares[clusters[i]] += table.weights()[i] * std::sqrt(rows[i]);
    plain[clusters[i]] += table.weights()[i] * rows[i];
  }
  static const double rho = std::getenv("RHO") ? std::atof(std::getenv("RHO")) : 1;
  for (size_t c = 0; c < count; ++c) {
    out.shares[c] = rho * square(out.shares[c]) + (1 - rho) * plain[c];
    out.leverages[c] = squares[c] > 0 ? out.leverages[c] / squares[c] : 0;
  }
  return out;
}

double entropy_term(double share) { return share > 0 ? -share * std::log(share) : 0; }

}  // namespace

double degrees_of_freedom(std::span<const HypothesisPart> parts, bool paired) {
  double total = 0;
  for (const HypothesisPart& part : parts) total += part.variance;
  double entropy = 0;
  double leverage = 0;
  double unseen = 0;
  // The units that several groups may share.
  std::unordered_map<std::int64_t, size_t> places;
  Vector shared;
  for (const HypothesisPart& part : parts) {
    const HatBasis& basis = *part.basis;
    const bool clustered = !basis.clusters().empty();
    const auto [shares, leverages] = clustered ? cluster_shares(part) : row_shares(part);
    const auto copies = [&](size_t u) { return clustered ? 1 : basis.table().weights()[u]; };
    double sum = 0;
    double hidden = 0;
    for (size_t u = 0; u < shares.size(); ++u) {
      sum += copies(u) * shares[u];
      if (leverages[u] > 1 - least_freedom) hidden += shares[u];
    }
    // Where nothing varies, the design alone sets the groups' parts.
    const double weight = total > 0 ? part.variance / total : 1 / static_cast<double>(parts.size());
    if (!(sum > 0)) continue;
    double length = 0;
    for (const double value : part.directions) length += square(value);
    unseen += hidden / sum * length;
    if (paired) shared.resize(shares.size());
    for (size_t u = 0; u < shares.size(); ++u) {
      const double share = shares[u] * (weight / sum);
      leverage += copies(u) * share * leverages[u];
      if (clustered) {
        const size_t place =
            places.try_emplace(basis.cluster_ids()[u], places.size()).first->second;
        ensure_size(shared, place + 1)[place] += share;
      } else if (paired) {
        shared[u] += share;
      } else {
        entropy += copies(u) * entropy_term(share);
      }
    }
  }
  for (const double share : shared) entropy += entropy_term(share);
  return unseen > most_unseen ? 0 : std::max(std::exp(entropy) * (1 - leverage), 1.0);
}

}  // namespace robreg
