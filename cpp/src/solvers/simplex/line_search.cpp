#include "solvers/simplex/line_search.hpp"

#include "numeric/products.hpp"

namespace robreg {
namespace {

// The rounding error of a rise, as a share of the step's size, and of a sum of slopes.
constexpr double rise_rounding = 1e-11;

/// The keys are dealt into sixteen lanes, and each lane's least is known. Taking out the least of
/// all then needs a look at one lane only.
struct Tournament {
  double* keys;
  size_t size;
  LanePacks least = {};

  /// Nothing once no key is negative.
  ROBREG_INLINE std::optional<Index> pop() {
    constexpr LaneValues numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const double winner = min(min(least[0], least[1]), min(least[2], least[3])).least();
    if (!(winner < 0)) return {};
    LanePacks found;
    for (size_t q = 0; q < lane_packs; ++q)
      found[q] = if_at_most(least[q], winner, lanes_at(numbers.data(), 0, q), lane_count);
    const double lane = min(min(found[0], found[1]), min(found[2], found[3])).least();
    const auto first = static_cast<Index>(lane);
    Index row = first;
    double so_far = 0;
    double next = 0;
    for (Index i = first; i < size; i += lane_count) {
      const double key = keys[i];
      row = key <= winner ? i : row;
      next = std::min(next, std::max(so_far, key));
      so_far = std::min(so_far, key);
    }
    keys[row] = 0;
    for (size_t q = 0; q < lane_packs; ++q)
      least[q] = if_less(0.0, abs(lanes_at(numbers.data(), 0, q) - lane), least[q], next);
    return row;
  }
};

}  // namespace

std::optional<Index> LineSearch::run(const Sample& sample, const double* residuals, Values step,
                                     double descent) {
  const size_t size = sample.stride();
  const size_t whole_lanes = (size + lane_count - 1) / lane_count * lane_count;
  double* rises = ensure_size(rises_, size);
  double* keys = ensure_size(keys_, whole_lanes);
  combine_columns(sample, step, rises);
  double noise = 0;
  for (const double entry : step) noise += rise_rounding * std::abs(entry);
  // Where the loss ends up flat, rounding must not carry the search on.
  descent *= 1 - rise_rounding;
  // About this many rows can be taken one by one in the time of a selection and a new gradient.
  const auto length = static_cast<double>(size);
  const double few = length * static_cast<double>(16 + step.size()) / (120 + length / 4);
  crossed_.clear();
  listed_ = true;
  double used = 0;
  const std::optional<Index> stop = vectorised([&, weights = sample.weights()] {
    Tournament nearest{keys, whole_lanes};
    for (size_t first = 0; first < whole_lanes; first += lane_count) {
      for (size_t q = 0; q < lane_packs; ++q) {
        const size_t i = first + q * Pack::size;
        Pack key;
        if (i < size) {
          const Pack rise = if_less(noise, abs(Pack::load(rises + i)), Pack::load(rises + i));
          rise.store(rises + i);
          key = min(-rise / Pack::load(residuals + i), 0.0);
        }
        key.store(keys + i);
        nearest.least[q] = min(key, nearest.least[q]);
      }
    }
    while (const std::optional<Index> row = nearest.pop()) {
      used += weights[*row] * std::abs(rises[*row]);
      if (used >= descent) return row;
      crossed_.push_back(*row);
      const auto count = static_cast<double>(crossed_.size());
      listed_ = count < 3 || descent * count < few * used;
      if (!listed_) break;
    }
    return std::optional<Index>();
  });
  return listed_ ? stop : select(sample, descent - used);
}

std::optional<Index> LineSearch::select(const Sample& sample, double descent) {
  double* keys = keys_.data();
  double* weights = ensure_size(weights_, sample.rows());
  Index* rows = ensure_size(rows_, sample.rows());
  // Keeps the rows ahead, without a branch.
  size_t count = 0;
  for (Index i = 0; i < sample.rows(); ++i) {
    const double key = keys[i];
    keys[count] = key;
    weights[count] = sample.weights()[i] * std::abs(rises_[i]);
    rows[count] = i;
    count += static_cast<size_t>(key < 0);
  }
  const double total = std::accumulate(weights, weights + count, 0.0);
  if (!(total >= descent)) return {};
  const double stop = select_.at({keys, weights, count, total}, descent).value;
  return rows[std::find(keys, keys + count - 1, stop) - keys];
}

}  // namespace robreg
