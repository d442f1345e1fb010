/// Jaeckel's (1972) rank dispersion, D = sum a(rank of e) e, which is convex and piecewise linear.
#pragma once

#include "model/sample.hpp"
#include "numeric/slope_search.hpp"

namespace robreg {

/// A function on (0, 1), and an integral of it.
struct ScoreFunction {
  double (*at)(double);
  double (*integral)(double);
};

class RankScores {
 public:
  explicit RankScores(ScoreFunction function) : function_(function) {}

  void set_size(const CountedSample& sample);

  /// The sum of the centred scores of the `count` ranks that follow `before`.
  [[nodiscard]] double sum(double before, double count) const {
    return through(static_cast<Index>(before + count)) - through(static_cast<Index>(before));
  }

  /// Each row's sum of scores, for rows that stand in `order`.
  void assign(const Counted& rows, const Order& order, double* scores) const;

  /// The sum of the values times their scores, for rows that stand in `order`.
  [[nodiscard]] double weigh(const Counted& values, const Order& order) const;

 private:
  /// The sum of the centred scores up to a rank.
  [[nodiscard]] double through(size_t rank) const {
    return cumulative_.empty() ? integral_through(static_cast<double>(rank)) : cumulative_[rank];
  }
  [[nodiscard]] double integral_through(double rank) const;

  template <class Visit>
  void visit(const Counted& rows, const Order& order, Visit visit) const;

  ScoreFunction function_;
  /// Empty where the ranks far outnumber the rows, and an integral stands for each sum.
  Vector cumulative_;
  double n_ = 0;
  double start_ = 0;
  double mean_ = 0;
};

/// The dispersion of y - t x as a function of t. Its kinks are the pairwise slopes.
class DispersionLine {
 public:
  /// All three must stay valid during the calls below.
  void start(const RankScores& scores, const Counted& x, const double* y,
             std::optional<double> guess = {});

  /// The ends of the minimum, which differ where it is flat. Ask for the lower first.
  double lowest_minimiser() { return kink_reaching(-flat_); }
  double highest_minimiser() { return kink_reaching(flat_); }

 private:
  double kink_reaching(double derivative);
  void begin_replay(const Slab& slab);

  const RankScores* scores_ = nullptr;
  Counted x_{};
  double flat_ = 0;
  SlopeSearch search_;
  Sorter sorter_;
  /// The crossings of a slab are replayed in order, moving each row's rank.
  std::optional<double> replayed_slab_;
  Order order_;
  size_t replayed_ = 0;
  Vector before_;
  double derivative_ = 0;
};

}  // namespace robreg
