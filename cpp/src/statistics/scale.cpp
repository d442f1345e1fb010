#include "statistics/scale.hpp"

#include "numeric/moments.hpp"
#include "statistics/untied_pairs.hpp"

namespace robreg {

MedianAndMad median_and_mad(const Weighted& sample, Workspace& work) {
  const double median = work.select.median(sample);
  return {median, work.select.median(work.distances(sample, median))};
}

Fourths ideal_fourths(const Weighted& sample, Selector& select) {
  const double place = sample.total / 4 + 5.0 / 12;
  const double rank = std::floor(place);
  const double share = place - rank;
  const Neighbours low = select.at(sample, rank);
  const Neighbours high = select.at(sample, sample.total - rank);
  return {low.value + share * (low.next - low.value), high.next - share * (high.next - high.value)};
}

double mean_distance(const Weighted& sample, double centre) {
  double mean = 0;
  for (size_t i = 0; i < sample.size; ++i) {
    mean += sample.weights[i] / sample.total * std::abs(sample.values[i] - centre);
  }
  return mean;
}

Extent extent_of(const Weighted& sample, Workspace& work) {
  const auto [median, mad] = median_and_mad(sample, work);
  return {median, mad > 0 ? madn_factor * mad : mean_distance(sample, median)};
}

double winsorized_sd(const Weighted& sample, const Trimming& bounds, Workspace& work) {
  double* clipped = ensure_size(work.scratch, sample.size);
  for (size_t i = 0; i < sample.size; ++i) clipped[i] = bounds.clip(sample.values[i]);
  return standard_deviation(sample.with(clipped));
}

bool biweight_terms(const Weighted& sample, double zero, double* terms, Workspace& work) {
  const auto [median, mad] = median_and_mad(sample, work);
  if (mad <= zero) {
    std::fill_n(terms, sample.size, 0);
    return false;
  }
  double denominator = 0;
  for (size_t i = 0; i < sample.size; ++i) {
    const double deviation = sample.values[i] - median;
    const double u2 = std::min(square(deviation / (9 * mad)), 1.0);
    terms[i] = deviation * square(1 - u2);
    denominator += sample.weights[i] * (1 - u2) * (1 - 5 * u2);
  }
  for (size_t i = 0; i < sample.size; ++i) terms[i] /= denominator;
  return true;
}

double biweight_scale(const Weighted& sample, Workspace& work) {
  Vector terms(sample.size);
  biweight_terms(sample, 0, terms.data(), work);
  return std::sqrt(sample.total) * weighted_length(sample.with(terms.data()));
}

double percentage_bend_scale(const Weighted& sample, double beta, Workspace& work) {
  const double median = work.select.median(sample);
  const Weighted distances = work.distances(sample, median);
  const double bend =
      work.select.at(distances, guarded_floor((1 - beta) * sample.total + 0.5)).value;
  if (bend == 0) return 0;
  const double edge = 1 - bend_slack(median, bend);
  double squares = 0;
  double inside = 0;
  for (size_t i = 0; i < sample.size; ++i) {
    const double u = std::min(distances.values[i] / bend, 1.0);
    squares += sample.weights[i] * u * u;
    inside += sample.weights[i] * static_cast<double>(u < edge);
  }
  return inside > 0 ? bend * (std::sqrt(sample.total * squares) / inside) : not_a_number;
}

double raw_sn(const Weighted& sample, Workspace& work) {
  const Weighted sorted = work.sorted(sample);
  double* inner_medians = ensure_size(work.scratch, 2 * sorted.size);
  // A value's nearest neighbours are consecutive. These end the windows that each value starts.
  double* tops = inner_medians + sorted.size;
  const double window = std::floor(sample.total / 2) + 1;
  size_t starts = 0;
  double held = 0;
  for (size_t i = 0; i < sorted.size; ++i) {
    held += sorted.weights[i];
    while (held >= window) {
      tops[starts] = sorted.values[i];
      held -= sorted.weights[starts++];
    }
  }
  // The best window only moves up with the value.
  size_t first = 0;
  for (size_t i = 0; i < sorted.size; ++i) {
    const double value = sorted.values[i];
    while (first + 1 < starts && tops[first + 1] - value < value - sorted.values[first]) ++first;
    inner_medians[i] = std::max(value - sorted.values[first], tops[first] - value);
  }
  return sn_factor *
         work.select.at(sorted.with(inner_medians), Selector::middle_rank(sample.total)).value;
}

double sn_scale(const Weighted& sample, Workspace& work) {
  constexpr std::array small{1.0, 1.0, 0.743, 1.851, 0.954, 1.351, 0.993, 1.198, 1.005, 1.131};
  const auto n = static_cast<size_t>(sample.total);
  const double large = n % 2 == 1 ? sample.total / (sample.total - 0.9) : 1;
  return (n < small.size() ? small[n] : large) * raw_sn(sample, work);
}

double qn_scale(const Weighted& sample, Workspace& /*work*/) {
  constexpr std::array small{1.0,     1.0,     0.399356, 0.99365, 0.51321, 0.84401, 0.6122,
                             0.85877, 0.66993, 0.87344,  0.72014, 0.88906, 0.75743};
  const double n = sample.total;
  const auto count = static_cast<size_t>(n);
  const double bias = count % 2 == 1 ? (1.60188 + (-2.1284 - 5.172 / n) / n) / n
                                     : (3.67561 + (1.9654 + (6.987 - 77 / n) / n) / n) / n;
  const double half = std::floor(n / 2) + 1;
  // Tied pairs are the closest, so those beyond the distance that is sought are all untied.
  UntiedPairs pairs;
  pairs.assign(sample);
  return qn_factor * (count < small.size() ? small[count] : 1 / (1 + bias)) *
         pairs.distance_exceeded_by(sample.values, (n * (n - 1) - half * (half - 1)) / 2);
}

}  // namespace robreg
