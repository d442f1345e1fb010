#include "numeric/moments.hpp"

#include "numeric/simd.hpp"

namespace robreg {

double weighted_mean(const Weighted& sample) {
  return vectorised([=] {
    const double first = sample.values[0];
    const double per_row = 1 / sample.total;
    Pack sum;
    for (size_t i = 0; i < sample.size; i += Pack::size) {
      sum += Pack::load(sample.weights, i, sample.size, 0) * per_row *
             (Pack::load(sample.values, i, sample.size, first) - first);
    }
    return first + sum.sum();
  });
}

double weighted_length(const Weighted& sample, double centre) {
  const auto squares_in = [=](double unit) {
    return vectorised([=] {
      Pack sum;
      for (size_t i = 0; i < sample.size; i += Pack::size) {
        const Pack distance = (Pack::load(sample.values, i, sample.size, centre) - centre) * unit;
        sum += Pack::load(sample.weights, i, sample.size, 0) * distance * distance;
      }
      return sum.sum();
    });
  };
  // In a smaller sum, terms that underflowed could matter.
  constexpr double least_safe = 1e-280;
  const double squares = squares_in(1);
  if (squares > least_safe && squares < infinity) return std::sqrt(squares);
  const double rescale = squares < 1 ? 0x1p600 : 0x1p-600;
  return std::sqrt(squares_in(rescale)) / rescale;
}

double weighted_correlation(const Weighted& sample, const double* others) {
  const double first_mean = weighted_mean(sample);
  const double second_mean = weighted_mean(sample.with(others));
  const double first_length = weighted_length(sample, first_mean);
  const double second_length = weighted_length(sample.with(others), second_mean);
  if (first_length == 0 || second_length == 0) return not_a_number;
  double sum = 0;
  for (size_t i = 0; i < sample.size; ++i) {
    sum += sample.weights[i] * ((sample.values[i] - first_mean) / first_length) *
           ((others[i] - second_mean) / second_length);
  }
  return std::clamp(sum, -1.0, 1.0);
}

}  // namespace robreg
