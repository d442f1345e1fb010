#include <numbers>

#include "numeric/checks.hpp"
#include "numeric/urn.hpp"
#include "robreg/sampler.hpp"

namespace robreg {
namespace {

// A binomial draw for a row costs as much as drawing this many observations one by one.
constexpr size_t draws_per_binomial = 32;
// So few observations are always drawn one by one, which gives the draws of the repeated rows.
constexpr size_t ordinary_total = 100'000;
// The rejection method holds from this mean on.
constexpr double least_rejection_mean = 10;

/// By Stirling's series, to 1e-10. `std::lgamma` writes to a global.
double log_factorial(double k) {
  constexpr int least_for_series = 10;
  double product = 1;
  for (int step = 0; step < least_for_series && k < least_for_series; ++step) product *= ++k;
  const double series = (1.0 / 12 - (1.0 / 360 - 1 / (1260 * k * k)) / (k * k)) / k;
  return k * std::log(k) - k + std::log(std::sqrt(2 * std::numbers::pi * k) / product) + series;
}

double binomial_by_inversion(double n, double p, RandomStream& random) {
  double mass = std::exp(n * std::log1p(-p));
  double rest = random.uniform() - mass;
  double k = 0;
  while (rest > 0 && k < n && mass > 0) {
    mass *= (n - k) / (k + 1) * p / (1 - p);
    rest -= mass;
    ++k;
  }
  return k;
}

/// Transformed rejection with a squeeze, with the constants of Hormann (1993).
double binomial_by_rejection(double n, double p, RandomStream& random) {
  const double sd = std::sqrt(n * p * (1 - p));
  const double b = 1.15 + 2.53 * sd;
  const double a = -0.0873 + 0.0248 * b + 0.01 * p;
  const double mode = std::floor((n + 1) * p);
  for (;;) {
    const double u = random.uniform() - 0.5;
    const double v = random.uniform();
    const double edge = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / edge + b) * u + n * p + 0.5);
    if (k < 0 || k > n) continue;
    if (edge >= 0.07 && v <= 0.92 - 4.2 / b) return k;
    const double height = v * (2.83 + 5.1 / b) * sd / (a / square(edge) + b);
    const double log_ratio = log_factorial(mode) + log_factorial(n - mode) - log_factorial(k) -
                             log_factorial(n - k) + (k - mode) * std::log(p / (1 - p));
    if (std::log(height) <= log_ratio) return k;
  }
}

/// `std::binomial_distribution` draws other numbers in each standard library.
double binomial(double n, double p, RandomStream& random) {
  const double lesser = std::min(p, 1 - p);
  const double k = n * lesser < least_rejection_mean ? binomial_by_inversion(n, lesser, random)
                                                     : binomial_by_rejection(n, lesser, random);
  return p > 0.5 ? n - k : k;
}

class FrequencySampler final : public Sampler {
 public:
  explicit FrequencySampler(std::span<const SampledRows> groups) : urns_(groups.size()) {
    for (size_t g = 0; g < groups.size(); ++g) {
      const std::span<const Count> counts = groups[g].frequencies;
      require_at_most(std::reduce(counts.begin(), counts.end(), size_t{0}), max_observations,
                      "observations");
      require(std::ranges::count(counts, 0) == 0, "a frequency must be positive");
      frequencies_.emplace_back(counts.begin(), counts.end());
      urns_[g].assign(counts);
    }
  }

  void check(std::span<const size_t> rows) const override {
    const auto fits = [](size_t size, const auto& own) {
      return own.empty() || own.size() == size;
    };
    require(std::ranges::equal(rows, frequencies_, fits), "each row must have a frequency");
  }

  void draw(const DrawId& id, size_t rows, Draw& out) const override {
    const std::vector<Count>& frequencies = frequencies_.at(id.group);
    if (frequencies.empty()) {
      plain_->draw(id, rows, out);
      return;
    }
    const Urn& urn = urns_[id.group];
    RandomStream stream = id.stream();
    Count* counts = filled(out.counts, frequencies.size());
    if (urn.total() <= std::max(ordinary_total, draws_per_binomial * frequencies.size())) {
      for (Index i = 0; i < urn.total(); ++i) ++counts[urn.draw(stream)];
    } else {
      // Each row takes its share of the draws that the rows before it have left.
      double draws = urn.total();
      double observations = draws;
      for (size_t i = 0; i < frequencies.size(); ++i) {
        counts[i] = static_cast<Count>(binomial(draws, frequencies[i] / observations, stream));
        draws -= counts[i];
        observations -= frequencies[i];
      }
    }
    out.stream = stream;
  }

 private:
  std::vector<std::vector<Count>> frequencies_;
  std::vector<Urn> urns_;
  std::unique_ptr<Sampler> plain_ = row_sampler();
};

}  // namespace

std::unique_ptr<Sampler> frequency_sampler(std::span<const SampledRows> groups) {
  return std::make_unique<FrequencySampler>(groups);
}

}  // namespace robreg
