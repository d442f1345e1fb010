#include "solvers/reweighting/bisquare.hpp"

#include <boost/math/tools/toms748_solve.hpp>

#include "numeric/special.hpp"
#include "numeric/tabulate.hpp"
#include "parallel/helpers.hpp"

namespace robreg {
namespace {

constexpr double least_cutoff = 0.1;
constexpr double most_cutoff = 1e6;
// Newton's method squares the error, so after a relative change this small only rounding is left.
constexpr double settled_change = 1e-7;
// One step multiplies 1 / limit^2 by a factor between 0.1 and about 10,000.
constexpr double least_change = -0.9;
constexpr double most_change = 1e4;

/// The normal means of (u / cutoff)^(2 j) over |u| <= cutoff, for j = 0 to 5.
std::array<double, 6> truncated_moments(double cutoff) {
  std::array<double, 6> moments{};
  double whole = 1;
  for (size_t j = 0; j < moments.size(); ++j) {
    const auto df = static_cast<double>(2 * j + 1);
    moments[j] = whole * chi_squared_cdf(square(cutoff), df);
    whole *= df / square(cutoff);
  }
  return moments;
}

/// Where a rising function of the cutoff is 0, or the nearer end of the range.
template <class Function>
double solve_cutoff(Function excess) {
  const auto in_logarithm = [&](double logarithm) { return excess(std::exp(logarithm)); };
  const double low = std::log(least_cutoff);
  const double high = std::log(most_cutoff);
  if (in_logarithm(low) >= 0) return least_cutoff;
  if (in_logarithm(high) <= 0) return most_cutoff;
  std::uintmax_t rounds = 100;
  const auto [below, above] = boost::math::tools::toms748_solve(
      in_logarithm, low, high, boost::math::tools::eps_tolerance<double>(), rounds);
  return std::exp(midpoint(below, above));
}

}  // namespace

double cutoff_for_breakdown(double breakdown) {
  if (breakdown == 0.5) return half_breakdown_cutoff;
  return solve_cutoff([=](double cutoff) {
    const auto m = truncated_moments(cutoff);
    return breakdown - (1 - m[0] + 3 * m[1] - 3 * m[2] + m[3]);
  });
}

double cutoff_for_efficiency(double efficiency) {
  if (efficiency == default_efficiency) return default_efficiency_cutoff;
  return solve_cutoff([=](double cutoff) {
    const auto m = truncated_moments(cutoff);
    const double variance = square(cutoff) * (m[1] - 4 * m[2] + 6 * m[3] - 4 * m[4] + m[5]);
    return square(m[0] - 6 * m[1] + 5 * m[2]) / variance - efficiency;
  });
}

RhoSums sum_rho(const Sample& sample, const Residuals& residuals, double limit) {
  const auto of_block = [&](size_t first, size_t end) {
    return vectorised(
        [=, own = sample.weights(), sizes = residuals.sizes(), per_limit = 1 / limit] {
          Pack rho;
          Pack slope;
          for (size_t i = first; i < end; i += Pack::size) {
            const Pack u = min(Pack::load(sizes + i) * per_limit, 1.0);
            const Pack rest = 1.0 - u * u;
            const Pack weight = Pack::load(own + i) * rest * rest;
            rho += Pack::load(own + i) - weight * rest;
            slope += weight * (u * u);
          }
          return RhoSums{rho.sum(), 3 * slope.sum()};
        });
  };
  return join_blocks(sample.stride(), of_block, [](RhoSums a, RhoSums b) {
    return RhoSums{a.rho + b.rho, a.slope + b.slope};
  });
}

double solve_limit(const Sample& sample, const Residuals& residuals, double target, double guess) {
  const double not_zero = join_blocks(sample.stride(), [&](size_t first, size_t end) {
    return vectorised([&] {
      const Pack zero = sample.zero();
      Pack weight;
      for (size_t i = first; i < end; i += Pack::size) {
        weight +=
            if_less(zero, Pack::load(residuals.sizes() + i), Pack::load(sample.weights() + i));
      }
      return weight.sum();
    });
  });
  if (not_zero <= target) return 0;
  // The sum is concave in 1 / limit^2, so Newton's method on that is safe once its steps are
  // bounded.
  double limit = guess;
  for (int round = 0; round < 1000; ++round) {
    const RhoSums sums = sum_rho(sample, residuals, limit);
    if (sums.rho == target) break;
    const double change = std::clamp((target - sums.rho) / sums.slope, least_change, most_change);
    limit /= std::sqrt(1 + change);
    if (std::abs(change) < settled_change) break;
  }
  return limit;
}

Vector limit_influence(const CountedSample& sample, const Residuals& residuals, double limit) {
  if (limit == 0) return Vector(sample.rows(), 0);
  const RhoSums sums = sum_rho(sample, residuals, limit);
  return tabulate(sample.rows(),
                  [=, sizes = residuals.sizes(), mean = sums.rho / sample.n()](size_t i) {
                    const double rest = 1 - square(std::min(sizes[i] / limit, 1.0));
                    return (1 - rest * rest * rest - mean) / (2 * sums.slope);
                  });
}

Vector bisquare_weights(const Sample& sample, const Residuals& residuals, double limit) {
  return tabulate(sample.rows(), [=, sizes = residuals.sizes()](size_t i) {
    return square(1 - square(std::min(sizes[i] / limit, 1.0)));
  });
}

Vector bisquare_curvatures(const Sample& sample, const Residuals& residuals, double limit) {
  return tabulate(sample.rows(), [=, values = residuals.values()](size_t i) {
    const double u2 = square(values[i] / limit);
    return u2 < 1 ? (1 - 5 * u2) / (1 - u2) : 0;
  });
}

}  // namespace robreg
