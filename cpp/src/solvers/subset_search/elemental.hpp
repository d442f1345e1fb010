#pragma once

#include "model/sample.hpp"
#include "numeric/urn.hpp"

namespace robreg {

/// Exact fits through k rows: all of them if they are few, and otherwise random ones. A row that
/// would make a set singular is passed over, or a rare dummy variable would defeat the search.
class ElementalFits {
 public:
  /// Takes every set if there are at most `all_up_to`, and else `count` sets.
  void start(const Sample& sample, size_t count, size_t all_up_to, RandomStream random);

  /// False when there are no more.
  bool next(double* coef);

  [[nodiscard]] const Sample& sample() const { return *sample_; }
  /// The rows of the last fit.
  [[nodiscard]] std::span<const Index> rows() const { return chosen_; }

 private:
  bool next_combination();
  bool draw();
  bool accept(Index row, size_t place);
  void back_substitute(double* coef) const;

  const Sample* sample_ = nullptr;
  bool exhaustive_ = false;
  size_t remaining_ = 0;
  RandomStream random_;
  Urn urn_;
  std::vector<Index> chosen_;
  /// The chosen rows in echelon form, and the column that each eliminates.
  Vector echelon_;
  std::vector<size_t> pivots_;
};

}  // namespace robreg
