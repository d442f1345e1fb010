/// Measures of scale. Each is a root, in the data's units, so that none overflows.
#pragma once

#include "statistics/location.hpp"
#include "statistics/workspace.hpp"

namespace robreg {

/// Makes the MAD estimate the standard deviation of a normal law.
inline constexpr double madn_factor = 1.4826;
/// Makes Sn estimate the standard deviation of a normal law.
inline constexpr double sn_factor = 1.1926;
/// Makes Qn do the same.
inline constexpr double qn_factor = 2.21914;
/// A value further than this many MADNs from the median is an outlier.
inline constexpr double mad_median_cutoff = 2.24;

struct MedianAndMad {
  double median;
  double mad;
};

MedianAndMad median_and_mad(const Weighted& sample, Workspace& work);

inline double madn(const Weighted& sample, Workspace& work) {
  return madn_factor * median_and_mad(sample, work).mad;
}

struct Fourths {
  double low;
  double high;
};

/// Quartiles, interpolated as by Frigge, Hoaglin and Iglewicz (1989). They need three values.
Fourths ideal_fourths(const Weighted& sample, Selector& select);

double mean_distance(const Weighted& sample, double centre);

/// Where a sample lies. The spread is the MADN or, if that is 0, the mean distance from the median.
struct Extent {
  double median;
  double spread;
};

Extent extent_of(const Weighted& sample, Workspace& work);

inline double spread(const Weighted& sample, Workspace& work) {
  return extent_of(sample, work).spread;
}

double winsorized_sd(const Weighted& sample, const Trimming& bounds, Workspace& work);

/// The terms g whose products give biweight midcovariances: cov(v, w) = n sum g(v) g(w). All are 0,
/// and the result false, if the MAD is at most `zero`.
bool biweight_terms(const Weighted& sample, double zero, double* terms, Workspace& work);
double biweight_scale(const Weighted& sample, Workspace& work);

/// Distances within this share of a bend equal it, but for the rounding of values near `median`.
inline double bend_slack(double median, double bend) {
  constexpr double most = 1e-3;
  return std::min(boundary_slack + 4 * epsilon * std::abs(median) / bend, most);
}

/// The root of the percentage bend midvariance; NaN if no value lies inside the bend.
double percentage_bend_scale(const Weighted& sample, double beta, Workspace& work);

/// Sn (Rousseeuw and Croux 1993) without its small-sample factor.
double raw_sn(const Weighted& sample, Workspace& work);
double sn_scale(const Weighted& sample, Workspace& work);

/// Their Qn, with the small-sample factors of R's robustbase.
double qn_scale(const Weighted& sample, Workspace& work);

}  // namespace robreg
