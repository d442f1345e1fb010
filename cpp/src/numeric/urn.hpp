#pragma once

#include "numeric/basics.hpp"
#include "robreg/random.hpp"

namespace robreg {

/// Draws rows as if from a list that repeats each by its count, in memory for the rows alone.
class Urn {
 public:
  /// The counts are rounded up, and their total must fit an `Index`.
  template <class Number>
  void assign(std::span<const Number> counts) {
    ends_.resize(counts.size());
    Index total = 0;
    for (size_t i = 0; i < counts.size(); ++i) {
      total += static_cast<Index>(std::ceil(counts[i]));
      ends_[i] = total;
    }
    shift_ = 0;
    while (total >> shift_ > 4 * counts.size() + 1024) ++shift_;
    guide_.clear();
    for (Index i = 0; i < counts.size(); ++i) {
      while (guide_.size() << shift_ < ends_[i]) guide_.push_back(i);
    }
  }

  [[nodiscard]] Index total() const { return ends_.back(); }

  Index draw(RandomStream& random) const {
    const Index place = random.below(total());
    Index row = guide_[place >> shift_];
    while (ends_[row] <= place) ++row;
    return row;
  }

 private:
  /// Where each row's copies end in the list, and the row at every 2^`shift_`th place of it.
  std::vector<Index> ends_;
  std::vector<Index> guide_;
  unsigned shift_ = 0;
};

}  // namespace robreg
