#include "numeric/selection.hpp"

#include "numeric/simd.hpp"
#include "parallel/helpers.hpp"
#include "robreg/random.hpp"

namespace robreg {
namespace {

// Up to here, ranking every value against every other beats partitioning: it has no branches.
constexpr size_t small_size = 32;
constexpr size_t sampled_size = 16384;

Neighbours rank_all(const double* values, const double* weights, size_t size, double rank) {
  std::array<double, small_size + 2 * Pack::size> candidates;
  candidates.fill(infinity);
  double largest = -infinity;
  for (size_t i = 0; i < size; ++i) {
    candidates[i] = values[i];
    largest = std::max(largest, values[i]);
  }
  const Neighbours found = vectorised([&] {
    Pack value = infinity;
    Pack next = infinity;
    for (size_t i = 0; i < size; i += 2 * Pack::size) {
      const Pack first = Pack::load(&candidates[i]);
      const Pack second = Pack::load(&candidates[i + Pack::size]);
      Pack first_rank;
      Pack second_rank;
      for (size_t j = 0; j < size; ++j) {
        first_rank += if_at_most(values[j], first, weights[j]);
        second_rank += if_at_most(values[j], second, weights[j]);
      }
      value = min(if_at_most(rank, first_rank, first, infinity), value);
      value = min(if_at_most(rank, second_rank, second, infinity), value);
      next = min(if_at_most(rank + 1, first_rank, first, infinity), next);
      next = min(if_at_most(rank + 1, second_rank, second, infinity), next);
    }
    return Neighbours{value.least(), next.least()};
  });
  return {std::min(found.value, largest), found.next};
}

struct Split {
  double below_low;
  double through_high;
};

Split weigh(const double* values, const double* weights, size_t size, double low, double high) {
  return vectorised([=] {
    Pack below;
    Pack through;
    size_t i = 0;
    for (; i + Pack::size <= size; i += Pack::size) {
      const Pack value = Pack::load(values + i);
      const Pack weight = Pack::load(weights + i);
      below += if_less(value, low, weight);
      through += if_at_most(value, high, weight);
    }
    Split split{below.sum(), through.sum()};
    for (; i < size; ++i) {
      split.below_low += static_cast<double>(values[i] < low) * weights[i];
      split.through_high += static_cast<double>(values[i] <= high) * weights[i];
    }
    return split;
  });
}

Split weigh_in_blocks(const Weighted& sample, double low, double high) {
  const auto of_block = [&](size_t first, size_t end) {
    return weigh(sample.values + first, sample.weights + first, end - first, low, high);
  };
  return join_blocks(sample.size, of_block, [](Split a, Split b) {
    return Split{a.below_low + b.below_low, a.through_high + b.through_high};
  });
}

/// Every value is written, and the end moves on only for those kept, so that nothing branches.
template <class Keep>
size_t compact(const double* values, const double* weights, size_t size, double* kept_values,
               double* kept_weights, Keep keep) {
  size_t kept = 0;
  for (size_t i = 0; i < size; ++i) {
    const double value = values[i];
    kept_values[kept] = value;
    kept_weights[kept] = weights[i];
    kept += static_cast<size_t>(keep(value));
  }
  return kept;
}

/// Of three scattered values, the one most likely to lie near the share of the weight wanted.
double choose_pivot(const double* values, size_t size, double share, std::uint64_t& state) {
  // Knuth's linear congruential step: cheaper than a `RandomStream`, and no result depends on it.
  state = state * 6364136223846793005U + 1442695040888963407U;
  const auto pick = [&](unsigned shift) {
    return values[(((state >> shift) & 0xffffU) * size) >> 16U];
  };
  const double a = pick(16);
  const double b = pick(32);
  const double c = pick(48);
  const double low = std::min(a, b);
  const double high = std::max(a, b);
  if (share < 0.2) return std::min(low, c);
  if (share > 0.8) return std::max(high, c);
  return std::max(low, std::min(high, c));
}

double least_counted_above(const double* values, const double* weights, size_t size, double bound) {
  double least = infinity;
  for (size_t i = 0; i < size; ++i) {
    least = std::min(least, values[i] > bound && weights[i] > 0 ? values[i] : infinity);
  }
  return least;
}

Neighbours scan_sorted(const Weighted& sample, double rank) {
  size_t i = 0;
  double reached = sample.weights[0];
  while (reached < rank && i + 1 < sample.size) reached += sample.weights[++i];
  const double value = sample.values[i];
  if (reached >= rank + 1) return {value, value};
  while (i + 1 < sample.size && sample.weights[i + 1] == 0) ++i;
  return {value, i + 1 < sample.size ? sample.values[i + 1] : infinity};
}

}  // namespace

double Selector::middle_rank(const Weighted& sample) {
  return sample.fractional ? sample.total / 2 * (1 - boundary_slack) : middle_rank(sample.total);
}

double Selector::median_from(Neighbours middle, const Weighted& sample) {
  if (!sample.fractional) return median_from(middle, sample.total);
  const double low = middle.value;
  const Split split = weigh(sample.values, sample.weights, sample.size, low, low);
  if (split.through_high > sample.total / 2 * (1 + boundary_slack)) return low;
  return midpoint(low, least_counted_above(sample.values, sample.weights, sample.size, low));
}

Neighbours Selector::at(const Weighted& sample, double rank) {
  if (sample.sorted) return scan_sorted(sample, rank);
  if (sample.size < sampled_size)
    return quickselect(sample.values, sample.weights, sample.size, rank, sample.total);
  // A random few bracket the answer, so one pass leaves little to do (Floyd and Rivest 1975).
  const size_t count = std::min<size_t>(sample.size / 16, 8192);
  Vector drawn(2 * count);
  Weighted few{drawn.data(), &drawn[count], count, 0};
  RandomStream random;
  for (size_t draw = 0; draw < count; ++draw) {
    const size_t i = random.below(static_cast<Index>(sample.size));
    drawn[draw] = sample.values[i];
    drawn[count + draw] = sample.weights[i];
    few.total += sample.weights[i];
  }
  const double share = rank / sample.total;
  // Four standard errors of the median's share.
  const double margin = 2 / std::sqrt(static_cast<double>(count));
  const auto edge = [&](double at) {
    return quickselect(few.values, few.weights, count, at * few.total, few.total).value;
  };
  const double low = share > margin ? edge(share - margin) : -infinity;
  const double high = share + margin < 1 ? edge(share + margin) : infinity;
  // A bracket that ends on a much repeated value, as of a dummy or a rating, would keep most rows.
  for (const double tied : {low, high}) {
    const Split copies = weigh(few.values, few.weights, count, tied, tied);
    if (low == high || copies.through_high - copies.below_low < margin * few.total) continue;
    const Split split = weigh_in_blocks(sample, tied, tied);
    if (split.below_low < rank && rank + 1 <= split.through_high) return {tied, tied};
  }
  return at(sample, rank, low, high);
}

Neighbours Selector::at(const Weighted& sample, double rank, double low, double high) {
  const Split split = weigh_in_blocks(sample, low, high);
  if (split.below_low >= rank || split.through_high < rank + 1) {
    return quickselect(sample.values, sample.weights, sample.size, rank, sample.total);
  }
  if (low == high) return {low, low};
  const auto is_inside = [=](double v) { return size_t{low <= v} & size_t{v <= high}; };
  size_t size = 0;
  if (sample.size <= most_unshared_rows) {
    size = compact(sample.values, sample.weights, sample.size, ensure_size(values_, sample.size),
                   ensure_size(weights_, sample.size), is_inside);
  } else {
    // In blocks, so that the scratch memory grows only with what is kept.
    std::vector<std::array<Vector, 2>> kept(sample.size / shared_block_rows + 1);
    for_blocks(sample.size, [&](size_t first, size_t end) {
      std::array<double, shared_block_rows> values;
      std::array<double, shared_block_rows> weights;
      const size_t count = compact(sample.values + first, sample.weights + first, end - first,
                                   values.data(), weights.data(), is_inside);
      kept[first / shared_block_rows] = {copy_of({values.data(), count}),
                                         copy_of({weights.data(), count})};
    });
    for (const auto& [values, weights] : kept) {
      std::ranges::copy(values, ensure_size(values_, size + values.size()) + size);
      std::ranges::copy(weights, ensure_size(weights_, size + values.size()) + size);
      size += values.size();
    }
  }
  return quickselect(values_.data(), weights_.data(), size, rank - split.below_low,
                     split.through_high - split.below_low);
}

Neighbours Selector::quickselect(const double* values, const double* weights, size_t size,
                                 double rank, double total) {
  double* kept_values = ensure_size(values_, size);
  double* kept_weights = ensure_size(weights_, size);
  double least_above = infinity;
  std::uint64_t state = size;
  while (size > small_size) {
    const double pivot = choose_pivot(values, size, rank / total, state);
    const Split split = weigh(values, weights, size, pivot, pivot);
    const auto next_after_pivot = [&] {
      return std::min(least_above, least_counted_above(values, weights, size, pivot));
    };
    if (rank <= split.below_low) {
      least_above = split.through_high > split.below_low ? pivot : next_after_pivot();
      total = split.below_low;
      size = compact(values, weights, size, kept_values, kept_weights,
                     [=](double v) { return v < pivot; });
    } else if (rank > split.through_high) {
      rank -= split.through_high;
      total -= split.through_high;
      size = compact(values, weights, size, kept_values, kept_weights,
                     [=](double v) { return v > pivot; });
    } else {
      return {pivot, rank + 1 <= split.through_high ? pivot : next_after_pivot()};
    }
    if (size == 0) return {pivot, least_above};
    values = kept_values;
    weights = kept_weights;
  }
  const Neighbours found = rank_all(values, weights, size, rank);
  return {found.value, std::min(found.next, least_above)};
}

}  // namespace robreg
