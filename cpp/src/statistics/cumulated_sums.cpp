#include "statistics/cumulated_sums.hpp"

#include "numeric/moments.hpp"
#include "numeric/sorting.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {

CumulatedSums::CumulatedSums(Values table, size_t width) {
  const Columns unsorted = checked_columns(table, width);
  order_ = ascending({unsorted.column(0), unsorted.rows()});
  sorted_.take(unsorted, order_);
}

double CumulatedSums::length(Values values) const {
  const size_t n = sorted_.rows();
  const double* first = sorted_.column(0);
  // Only the rows up to `end` are filled in, so the rest add nothing to a padded sum.
  Vector ordered(sorted_.stride(), 0);
  Vector sums(n);
  double running = 0;
  for (size_t i = 0, end = 0; i < n; ++i) {
    for (; end < n && first[end] <= first[i]; ++end) {
      ordered[end] = values[order_[end]];
      running += ordered[end];
    }
    sums[i] = sorted_.width() == 1 ? running : sum_dominated(i, ordered.data(), padded(end));
  }
  return weighted_length(sorted_.weighted(sums.data()));
}

/// Over the first `size` rows, those at or below `row` in all columns after the first.
double CumulatedSums::sum_dominated(size_t row, const double* values, size_t size) const {
  allow_interrupt(size);
  return vectorised([=, this] {
    Pack sum;
    for (size_t i = 0; i < size; i += Pack::size) {
      Pack value = Pack::load(values + i);
      for (size_t j = 1; j < sorted_.width(); ++j) {
        value = if_at_most(Pack::load(sorted_.column(j) + i), sorted_.column(j)[row], value);
      }
      sum += value;
    }
    return sum.sum();
  });
}

}  // namespace robreg
