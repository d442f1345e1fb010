#include "statistics/harrell_davis.hpp"

#include "numeric/simd.hpp"
#include "numeric/special.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// The weight of the order statistics that are left out.
constexpr double negligible = 1e-12;
// The normal tail beyond this is negligible.
constexpr double z_limit = 7;
// From here on the normal expansion of the beta distribution is within 1e-12.
constexpr size_t expansion_size = 400;
constexpr size_t kept_tables = 128;
constexpr size_t longest_table = 16'000;

/// The normal distribution function by Taylor series about a grid, five times faster than erfc.
class NormalTable {
 public:
  NormalTable() {
    for (size_t node = 0; node < series_.size(); ++node) {
      const double z = static_cast<double>(node) / per_unit - z_limit;
      const double density = normal_density(z);
      series_[node] = {normal_cdf(z), density, -density * z / 2, density * (z * z - 1) / 6,
                       -density * z * (z * z - 3) / 24};
    }
  }

  [[nodiscard]] double cdf(double z) const {
    const auto node = static_cast<int>(z * per_unit + (z_limit * per_unit + 0.5));
    const double h = z - (node / per_unit - z_limit);
    const auto& c = series_[static_cast<size_t>(node)];
    return c[0] + h * (c[1] + h * (c[2] + h * (c[3] + h * c[4])));
  }

 private:
  static constexpr double per_unit = 64;
  std::array<std::array<double, 5>, static_cast<size_t>(2 * z_limit * per_unit) + 1> series_{};
};

/// Turns ranks into their cumulative weights. A symmetric beta variate is a function of Student's
/// t, whose normal deviate has a short expansion (Hill 1970).
void expand_weights(double n, double* ranks, size_t size) {
  static const NormalTable normal;
  vectorised([=] {
    const double root = std::sqrt(n + 0.5);
    const double b = 1 / (48 * square(n + 0.5));
    const double per_rank = 2 / n;
    for (size_t i = 0; i < size; ++i) {
      const double u = (ranks[i] - n / 2) * per_rank;
      const double s = u * u;
      // The series of sqrt(-log(1 - s) / s).
      const double stretch =
          1 +
          s * (1.0 / 4 + s * (13.0 / 96 + s * (35.0 / 384 + s * (6271.0 / 92160 + s * 0.05398))));
      const double plain = root * u * stretch;
      const double y = plain * plain;
      const double z = plain * (1 + b * (y + 3 - b * (85.5 + y * (24 + y * (3.3 + 0.4 * y)))));
      // Far out, the series diverges, and the first term alone is past the limit.
      const double deviate = std::abs(u * root) > z_limit ? u * root : z;
      ranks[i] = std::min(std::max(deviate, -z_limit), z_limit);
    }
  });
  for (size_t i = 0; i < size; ++i) {
    ranks[i] =
        std::abs(ranks[i]) < z_limit ? normal.cdf(ranks[i]) : static_cast<double>(ranks[i] > 0);
  }
}

}  // namespace

QuantileWeights::QuantileWeights(double n, double q) : n_(n), q_(q), first_(std::floor(q * n)) {
  const auto weight = [&](double rank) {
    allow_interrupt(1000);
    return beta_cdf(rank / n, (n + 1) * q, (n + 1) * (1 - q));
  };
  double last = first_;
  cumulative_.push_back(weight(first_));
  while (first_ > 0 && cumulative_.back() > negligible) cumulative_.push_back(weight(--first_));
  cumulative_.back() = 0;
  std::ranges::reverse(cumulative_);
  while (last < n && cumulative_.back() < 1 - negligible) cumulative_.push_back(weight(++last));
  cumulative_.back() = 1;
}

double QuantileWeights::average(const Weighted& sorted) const {
  // Centred, so that tied values give exactly their own value.
  const double centre = Selector().at(sorted, std::max(1.0, std::ceil(q_ * n_))).value;
  double rank = 0;
  double reached = 0;
  double sum = 0;
  size_t i = 0;
  while (rank + sorted.weights[i] <= first_) rank += sorted.weights[i++];
  for (; i < sorted.size && reached < 1; ++i) {
    rank += sorted.weights[i];
    const double next = through(rank);
    sum += (next - reached) * (sorted.values[i] - centre);
    reached = next;
  }
  return centre + sum;
}

void HarrellDavisMedian::start(double n) {
  n_ = n;
  first_rank_ = std::max(1.0, std::floor(n / 2 - z_limit * std::sqrt(n) / 2) - 1);
  sum_ = 0;
  reached_ = 0;
}

const QuantileWeights* HarrellDavisMedian::table_for(size_t size) {
  if (n_ < expansion_size) {
    thread_local std::vector<std::optional<QuantileWeights>> exact(expansion_size);
    auto& table = exact[static_cast<size_t>(n_)];
    return table ? &*table : &table.emplace(n_, 0.5);
  }
  const auto length = static_cast<size_t>(last_rank() - first_rank_) + 2;
  if (length > std::min(2 * size, longest_table)) return nullptr;
  tables_.resize(kept_tables);
  auto& table = tables_[static_cast<size_t>(n_) % kept_tables];
  if (table && table->n() == n_) return &*table;
  Vector cumulative(length);
  std::iota(cumulative.begin(), cumulative.end(), first_rank_ - 1);
  expand_weights(n_, cumulative.data(), length);
  return &table.emplace(n_, first_rank_ - 1, std::move(cumulative));
}

void HarrellDavisMedian::add(const double* values, double* ends, size_t size) {
  if (size == 0) return;
  if (reached_ == 0) centre_ = values[std::lower_bound(ends, ends + size - 1, n_ / 2) - ends];
  const auto accumulate = [=, this](auto weight_through) {
    double sum = 0;
    double reached = reached_;
    for (size_t i = 0; i < size; ++i) {
      const double next = weight_through(ends[i]);
      sum += (next - reached) * (values[i] - centre_);
      reached = next;
    }
    sum_ += sum;
    reached_ = reached;
  };
  if (const QuantileWeights* table = table_for(size)) {
    accumulate([=](double rank) { return table->through(rank); });
  } else {
    expand_weights(n_, ends, size);
    accumulate([](double weight) { return weight; });
  }
}

void HarrellDavisMedian::add(const Weighted& run, double before, Workspace& work) {
  const Weighted sorted = work.sorted(run);
  double* ends = ensure_size(work.scratch, sorted.size);
  std::inclusive_scan(sorted.weights, sorted.weights + sorted.size, ends, std::plus(), before);
  add(sorted.values, ends, sorted.size);
}

double HarrellDavisMedian::operator()(const Weighted& sample, Workspace& work) {
  start(sample.total);
  add(sample, 0, work);
  return result();
}

}  // namespace robreg
