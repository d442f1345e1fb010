#include "inference/uncertainty.hpp"

#include <set>

#include "inference/skewness.hpp"
#include "inference/unseen_events.hpp"
#include "numeric/checks.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/moments.hpp"
#include "numeric/products.hpp"

namespace robreg {
namespace {

// The noise for unseen events has streams that no resample uses.
constexpr std::uint64_t noise_replicate = ~std::uint64_t{0};
// Each contrast takes a pass over the rows. For more than these, one fit's rows are thinned.
constexpr size_t most_full_passes = 64;

/// How much of Student's widening the replicates' heavy tails may hold already.
double share_in_tails(std::span<const HypothesisPart> parts) {
  // A cluster's say also varies with its own effects, which the design does not show. The rest
  // allows for unequal variances, which the residuals of clusters are not asked to show.
  constexpr double of_clusters = 2.0 / 3;
  constexpr double per_unevenness = 3;
  if (parts[0].basis->is_clustered()) return of_clusters;
  return std::min(per_unevenness * unevenness(parts), 1.0);
}

/// The listed rows of a row-major table, less `centre`, each with weight 1.
Columns deviations_of(Values table, std::span<const size_t> rows, Values centre) {
  const size_t k = centre.size();
  Columns out;
  out.reshape(rows.size(), k);
  out.total = static_cast<double>(rows.size());
  std::fill_n(out.weights(), rows.size(), 1);
  for (size_t j = 0; j < k; ++j) {
    for (size_t b = 0; b < rows.size(); ++b) out.column(j)[b] = table[rows[b] * k + j] - centre[j];
  }
  return out;
}

std::vector<size_t> complete_rows(Values table, size_t width) {
  std::vector<size_t> rows;
  for (size_t b = 0; b * width < table.size(); ++b) {
    if (!std::isnan(table[b * width])) rows.push_back(b);
  }
  return rows;
}

std::span<double> values_of(Columns& table) {
  return {table.column(0), table.width() * table.stride()};
}

bool have_same_clusters(std::span<const HatBasis> bases) {
  const auto ids_of = [](const HatBasis& basis) {
    return std::set(basis.cluster_ids().begin(), basis.cluster_ids().end());
  };
  const auto first = ids_of(bases[0]);
  return !first.empty() &&
         std::ranges::all_of(bases, [&](const HatBasis& basis) { return ids_of(basis) == first; });
}

std::vector<Columns> less_their_mean(std::vector<Columns> tables) {
  Vector mean(values_of(tables[0]).size());
  const double share = 1 / static_cast<double>(tables.size());
  for (Columns& table : tables) padded_add(mean.data(), share, table.column(0), mean.size());
  for (Columns& table : tables) padded_add(table.column(0), -1, mean.data(), mean.size());
  return tables;
}

void require_tables(std::span<const Values> tables, size_t groups, size_t width) {
  require(
      tables.size() == groups && tables[0].size() % width == 0 &&
          std::ranges::all_of(tables, [&](Values one) { return one.size() == tables[0].size(); }),
      "each group needs a table of the same size, with a column for each coefficient");
}

}  // namespace

Uncertainty::Uncertainty(std::span<const FittedGroup> groups, bool paired) : paired_(paired) {
  require(!groups.empty(), "there is no group");
  for (const FittedGroup& group : groups) {
    const HatBasis& basis = bases_.emplace_back(group);
    require(basis.k() == bases_[0].k(), "the groups must have the same predictors");
    require(!paired || basis.rows() == bases_[0].rows(), "paired groups must have equal lengths");
  }
  is_matched_ = groups.size() > 1 && (paired || have_same_clusters(bases_));
}

Uncertainty::Uncertainty(std::span<const FittedGroup> groups, bool paired,
                         std::span<const Values> replicates, const Sampler& sampler,
                         std::uint64_t seed)
    : Uncertainty(groups, paired) {
  resampled_ = is_split_ = true;
  require_tables(replicates, groups.size(), bases_[0].k());
  const std::vector<size_t> drawn = complete_rows(replicates[0], bases_[0].k());
  require(drawn.size() > 1, "a standard error needs at least 2 resamples");
  // A group in which no event occurred takes its size from the others.
  double event = 0;
  for (const FittedGroup& group : groups) {
    for (const double size : group.detail("event")) event = std::max(event, size);
  }
  // A tied outcome's clusters give lumpy replicates, whose tails say little.
  has_reweighted_tails_ = groups[0].is_reweighted() && (event == 0 || !bases_[0].is_clustered());
  // One fit has one scale, but a small group that lacks the tail has too small a scale of its own.
  const bool may_lack_tail = event > 0 || (has_reweighted_tails_ && groups.size() > 1);
  if (may_lack_tail && !paired && std::ranges::none_of(bases_, &HatBasis::is_clustered))
    skewness_ = pooled_skewness(groups, bases_);
  for (size_t g = 0; g < groups.size(); ++g)
    deviations_.push_back(deviations_of(replicates[g], drawn, groups[g].fit->coef));
  // What matched groups have in common is linear, but drops out of their differences.
  std::vector<Columns> judged = is_matched_ ? less_their_mean(deviations_) : deviations_;
  for (size_t g = 0; g < groups.size(); ++g) bases_[g].to_basis(deviations_[g]);
  choose_unit(event);
  for (size_t g = 0; g < groups.size(); ++g) {
    Columns& own = deviations_[g];
    if (const Values known = groups[g].detail("spread_factor"); !known.empty()) {
      is_split_ = false;
      for (size_t j = 0; j < own.width(); ++j) {
        const double mean = weighted_mean(own.weighted(own.column(j)));
        for (double& value : std::span(own.column(j), own.rows()))
          value = (value - mean) * known[0];
      }
    } else if (groups[g].fit->scale > 0) {
      // The replicates of an exact fit jump or stay put, which no shrinking would mend.
      to_basis_without_small_levels(groups[g].data, bases_[g], judged[g]);
      for (double& value : values_of(judged[g])) value /= unit_;
      const double factor = std::sqrt(overdispersion(groups[g], bases_[g], judged[g], is_matched_,
                                                     drawn, sampler, {seed, 0, g}));
      for (double& value : values_of(own)) value /= factor;
    }
    if (event > 0)
      add_unseen_events(bases_[g], event / unit_, RandomStream(seed, noise_replicate, g), own);
    bases_[g].learn_variances(groups[g], own);
  }
}

Uncertainty::Uncertainty(std::span<const FittedGroup> groups, bool paired,
                         std::span<const Values> deviations)
    : Uncertainty(groups, paired) {
  const size_t k = bases_[0].k();
  require_tables(deviations, groups.size(), k);
  const std::vector<size_t> rows = complete_rows(deviations[0], k);
  for (size_t g = 0; g < groups.size(); ++g)
    bases_[g].to_basis(deviations_.emplace_back(deviations_of(deviations[g], rows, Vector(k))));
  choose_unit(0);
  for (size_t g = 0; g < groups.size(); ++g) bases_[g].learn_variances(groups[g], deviations_[g]);
}

Uncertainty::Uncertainty(std::span<const FittedGroup> groups, std::span<const SandwichRoot> known)
    : Uncertainty(groups, false) {
  const size_t k = bases_[0].k();
  for (size_t g = 0; g < groups.size(); ++g) {
    const Vector factor =
        g < known.size() ? known[g].factor : root_of(sandwich_of(groups[g], bases_[g])).factor;
    require(factor.size() == k * k,
            "the sandwich covariance is singular for these data, as happens with few rows or "
            "clusters, or many ties; leave method= out");
    // Each group has rows of its own, which makes the groups independent.
    Vector table(width() * k);
    std::ranges::copy(factor, &table[g * k * k]);
    deviations_.push_back(deviations_of(table, complete_rows(table, k), Vector(k)));
  }
  choose_unit(0);
  // A sufficient sandwich rests on so many rows that their unequal variances leave it enough.
  for (size_t g = known.size(); g < groups.size(); ++g)
    bases_[g].learn_variances(groups[g], deviations_[g]);
}

void Uncertainty::choose_unit(double least) {
  double largest = least;
  for (Columns& table : deviations_) {
    require(all_finite(values_of(table)), "the data span too wide a range for standard errors");
    for (const double value : values_of(table)) largest = std::max(largest, std::abs(value));
  }
  unit_ = binary_unit(largest);
  for (Columns& table : deviations_) {
    for (double& value : values_of(table)) value /= unit_;
  }
}

double Uncertainty::to_direction(Values contrast, Vector& direction) const {
  require(contrast.size() == width(), "a contrast needs a value for each coefficient");
  const size_t k = bases_[0].k();
  direction.assign(contrast.begin(), contrast.end());
  for (size_t g = 0; g < bases_.size(); ++g) bases_[g].contrast_to_basis({&direction[g * k], k});
  const Vector ones(width(), 1);
  const double length = weighted_length(unweighted(direction, ones));
  for (double& value : direction) value = length > 0 ? value / length : 0;
  return length * unit_;
}

double Uncertainty::add_along(size_t group, const double* direction, Vector& sum) const {
  const Columns& table = deviations_[group];
  Vector own(table.stride());
  combine_columns(table, {direction, table.width()}, own.data());
  sum.resize(own.size());
  padded_add(sum.data(), 1, own.data(), own.size());
  return padded_dot(own.data(), own.data(), own.size());
}

Vector Uncertainty::deviations(Values contrast) const {
  Vector direction;
  Vector sum;
  const double length = to_direction(contrast, direction);
  for (size_t g = 0; g < bases_.size(); ++g) add_along(g, &direction[g * bases_[0].k()], sum);
  sum.resize(deviations_[0].rows());
  for (double& value : sum) value *= length;
  return sum;
}

std::vector<Spread> Uncertainty::spreads(Values contrasts) const {
  require(contrasts.size() % width() == 0, "a contrast needs a value for each coefficient");
  const bool many = bases_.size() == 1 && contrasts.size() > most_full_passes * width();
  const std::optional<HatBasis> thinned = many ? bases_[0].thinned() : std::nullopt;
  const auto judges = thinned ? std::span(&*thinned, 1) : std::span(bases_);
  std::vector<Spread> all;
  for (size_t first = 0; first < contrasts.size(); first += width())
    all.push_back(spread(contrasts.subspan(first, width()), judges));
  return all;
}

Spread Uncertainty::spread(Values contrast, std::span<const HatBasis> judges) const {
  const size_t k = bases_[0].k();
  Vector direction;
  const double length = to_direction(contrast, direction);
  Vector sum;
  std::vector<HypothesisPart> parts;
  for (size_t g = 0; g < bases_.size(); ++g) {
    const Values own(&direction[g * k], k);
    if (std::ranges::any_of(own, [](double value) { return value != 0; }))
      parts.push_back({&judges[g], copy_of(own), add_along(g, own.data(), sum)});
  }
  if (parts.empty()) return {};
  const size_t rows = deviations_[0].rows();
  const double divisor = resampled_ ? static_cast<double>(rows - 1) : 1;
  const double se = std::sqrt(padded_dot(sum.data(), sum.data(), sum.size()) / divisor);
  const double df = degrees_of_freedom(parts, paired_);
  const double share = has_reweighted_tails_ && df > 0 ? share_in_tails(parts) : 0;
  Spread unit = is_split_ ? split_spread({sum.data(), rows}, df, share)
                          : Spread{se, se, se, resampled_ ? divisor : infinity};
  if (skewness_ != 0) widen_long_side(unit, parts, skewness_);
  return {length * unit.se, length * unit.below, length * unit.above,
          df > 0 ? std::max(1 / (1 / df + 1 / unit.df), 1.0) : 0};
}

JointLaw Uncertainty::joint_law(Values contrasts, double least) const {
  require(!contrasts.empty() && contrasts.size() % width() == 0,
          "a contrast needs a value for each coefficient");
  const size_t k = bases_[0].k();
  std::vector<HypothesisPart> parts;
  parts.reserve(bases_.size());
  for (const HatBasis& basis : bases_) parts.push_back({&basis, {}, 0});
  OrthonormalBasis found;
  found.reset(width());
  Vector direction;
  Vector sum;
  for (size_t first = 0; first < contrasts.size(); first += width()) {
    const double length = to_direction(contrasts.subspan(first, width()), direction);
    for (size_t g = 0; g < parts.size(); ++g)
      parts[g].variance += square(length) * add_along(g, &direction[g * k], sum);
    const double rest = found.remove_from(direction.data());
    if (!found.extend(direction.data(), 0)) continue;
    for (double& value : direction) value /= rest;
    for (size_t g = 0; g < parts.size(); ++g) {
      const Values own(&direction[g * k], k);
      parts[g].directions.insert(parts[g].directions.end(), own.begin(), own.end());
    }
  }
  const double own = degrees_of_freedom(parts, paired_);
  const double all = own > 0 ? std::max(own, least) : 0;
  const auto q = static_cast<double>(found.rank());
  if (all == 0) return {};
  // As in Wishart's law, or as in Johansen's test (1980) if each unit informs one direction.
  return {all, q * (is_matched_ ? (q + 1) / 2 : q) / all};
}

Vector Uncertainty::working_root(Values contrasts) const {
  require(contrasts.size() % width() == 0, "a contrast needs a value for each coefficient");
  const size_t k = bases_[0].k();
  Vector out = copy_of(contrasts);
  for (size_t g = 0; g < bases_.size(); ++g) {
    const Columns& table = deviations_[g];
    const double size = std::sqrt(padded_dot(table.column(0), table.column(0), k * table.stride()));
    for (size_t first = g * k; first < out.size(); first += width()) {
      const std::span part(&out[first], k);
      bases_[g].contrast_to_basis(part);
      for (double& value : part) value *= size * unit_;
    }
  }
  return out;
}

Vector Uncertainty::root() const {
  const size_t k = bases_[0].k();
  const size_t rows = deviations_[0].rows();
  const double factor = resampled_ ? unit_ / std::sqrt(static_cast<double>(rows - 1)) : unit_;
  Vector out(rows * width());
  for (size_t g = 0; g < bases_.size(); ++g) {
    const Columns& table = deviations_[g];
    for (size_t j = 0; j < k; ++j) {
      const double* column = table.column(j);
      const double mean = resampled_ ? weighted_mean(table.weighted(column)) : 0;
      for (size_t b = 0; b < rows; ++b) out[b * width() + g * k + j] = (column[b] - mean) * factor;
    }
    for (size_t b = 0; b < rows; ++b) bases_[g].from_basis({&out[b * width() + g * k], k});
  }
  return out;
}

}  // namespace robreg
