#include "statistics/pair_slopes.hpp"

namespace robreg {

void TiedRanks::assign(const Weighted& sample) {
  x = sample;
  order = ascending({x.values, x.size});
  filled(weights, dense_ranks({x.values, x.size}, order, ranks));
  for (size_t i = 0; i < x.size; ++i) weights[ranks[i]] += x.weights[i];
  pairs = 0;
  double before = 0;
  for (const double weight : weights) {
    pairs += weight * before;
    before += weight;
  }
}

void PairSlopes::start(const TiedRanks& x, const double* y, std::optional<double> guess) {
  x_ = &x;
  const bool distinct = x.weights.size() == x.x.size &&
                        std::ranges::all_of(x.weights, [](double weight) { return weight == 1; });
  const auto crossed = [this, distinct](const Order& order) {
    if (distinct) return inversions_.count_distinct(order, x_->ranks.data());
    return inversions_.count(order, x_->ranks.data(), x_->weights.size(), x_->x.weights);
  };
  search_.start({x.x.values, x.x.size}, {y, x.x.size}, crossed, 0, x.pairs, guess, x.segments);
}

Weighted PairSlopes::listed(const Slab& slab) {
  const Crossings& pairs = slab.crossings;
  const double* weights = x_->x.weights;
  double* products = ensure_size(pair_weights_, pairs.size);
  for (size_t c = 0; c < pairs.size; ++c)
    products[c] = weights[pairs.left[c]] * weights[pairs.right[c]];
  return {pairs.slopes.data(), products, pairs.size, slab.high_level - slab.low_level};
}

double PairSlopes::at(double rank) {
  const Slab slab = search_.find(rank);
  return slab.tie ? *slab.tie : work_.select.at(listed(slab), rank - slab.low_level).value;
}

double PairSlopes::median() {
  const double rank = Selector::middle_rank(x_->pairs);
  const Slab slab = search_.find(rank);
  Neighbours middle = slab.tie ? Neighbours{*slab.tie, *slab.tie}
                               : work_.select.at(listed(slab), rank - slab.low_level);
  if (slab.high_level == rank && 2 * rank == x_->pairs) middle.next = at(rank + 1);
  return Selector::median_from(middle, x_->pairs);
}

double PairSlopes::harrell_davis_median() {
  harrell_davis_.start(x_->pairs);
  for (double rank = harrell_davis_.first_rank(); rank <= harrell_davis_.last_rank();) {
    const Slab slab = search_.find(rank);
    // Beyond 2^53 pairs, adding 1 changes nothing.
    rank = std::max(slab.high_level + 1, std::nextafter(slab.high_level, infinity));
    if (slab.tie) {
      double end = slab.high_level;
      harrell_davis_.add(&*slab.tie, &end, 1);
    } else {
      harrell_davis_.add(listed(slab), slab.low_level, work_);
    }
  }
  return harrell_davis_.result();
}

}  // namespace robreg
