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
  const double squares = squares_in(1);
  if (squares > 1e-280 && squares < infinity) return std::sqrt(squares);
  const double rescale = squares < 1 ? 0x1p600 : 0x1p-600;
  return std::sqrt(squares_in(rescale)) / rescale;
}

}  // namespace robreg
