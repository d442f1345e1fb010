/// The only file that includes Boost.Math, which is slow to compile.
#include "numeric/special.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

namespace robreg {
namespace {

// Promotion to long double costs a factor of ten.
using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Student = boost::math::students_t_distribution<double, Policy>;

}  // namespace

double normal_density(double z) {
  return std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

double normal_quantile(double probability) {
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, Policy());
}

double chi_squared_cdf(double value, double df) {
  return boost::math::gamma_p(df / 2, value / 2, Policy());
}

double chi_squared_quantile(double probability, double df) {
  return 2 * boost::math::gamma_p_inv(df / 2, probability, Policy());
}

double beta_cdf(double value, double a, double b) {
  return boost::math::ibeta(a, b, value, Policy());
}

double student_cdf(double t, double df) { return cdf(Student(df), t); }

double student_quantile(double probability, double df) {
  return quantile(Student(df), probability);
}

}  // namespace robreg
