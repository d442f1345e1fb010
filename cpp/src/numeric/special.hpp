#pragma once

namespace robreg {

double normal_density(double z);
double normal_cdf(double z);
double normal_quantile(double probability);
double chi_squared_cdf(double value, double df);
double chi_squared_quantile(double probability, double df);
double beta_cdf(double value, double a, double b);
double student_cdf(double t, double df);
double student_quantile(double probability, double df);

}  // namespace robreg
