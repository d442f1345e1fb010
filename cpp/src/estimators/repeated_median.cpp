/// Siegel's (1982) repeated median. Counting each row's crossings tells on which side of a cut its
/// own median lies, so only the few rows inside a narrow bracket need theirs computed.
#include "estimators/shared/intercept.hpp"
#include "estimators/shared/solver.hpp"
#include "numeric/interrupt.hpp"
#include "statistics/pair_slopes.hpp"

namespace robreg {
namespace {

class RepeatedMedian final : public Solver {
 public:
  bool solve(const Sample& sample, std::span<double> coef) override {
    require(sample.k() == 2,
            "repeated_median takes one predictor; use theil_sen or mm for several");
    sample_ = &sample;
    x_.assign(sample.weighted(sample.column(1)), sorter_);
    medians_.assign(sample.rows(), not_a_number);
    if (sample.rows() > SlopeSearch::few_points) place_most_rows();
    for (size_t i = 0; i < sample.rows(); ++i) {
      if (std::isnan(medians_[i])) medians_[i] = own_median(i);
    }
    coef[1] = select_.median(sample.weighted(medians_.data()));
    intercept_.set(sample, coef);
    return true;
  }

 private:
  /// How many of a row's two middle slopes lie below a cut: 0, 1 or 2.
  using Passed = std::vector<std::uint8_t>;

  double own_median(size_t row) {
    const size_t size = sample_->stride();
    vectorised([=, x = sample_->column(1), y = sample_->y(), counts = sample_->weights(),
                slopes = room(slopes_, size), weights = room(weights_, size)] {
      for (size_t i = 0; i < size; i += Pack::size) {
        const Pack gap = Pack::load(x + i) - x[row];
        if_less(0.0, abs(gap), (Pack::load(y + i) - y[row]) / gap).store(slopes + i);
        if_less(0.0, abs(gap), Pack::load(counts + i)).store(weights + i);
      }
    });
    allow_interrupt(size);
    const double partners = sample_->total - x_.weights[x_.ranks[row]];
    const Weighted slopes{slopes_.data(), weights_.data(), sample_->rows(), partners};
    const double rank = Selector::middle_rank(partners);
    const bool bracketed = sample_->rows() > SlopeSearch::few_points;
    return Selector::median_from(bracketed
                                     ? select_.at(slopes, rank, near_ - reach_, near_ + reach_)
                                     : select_.at(slopes, rank),
                                 partners);
  }

  /// Marks the rows whose medians lie below or above the middle ones with an infinity.
  void place_most_rows() {
    const double first = Selector::middle_rank(sample_->total);
    const double last = sample_->total + 1 - first;
    smaller_.assign(x_.weights.size(), 0);
    for (size_t rank = 1; rank < smaller_.size(); ++rank)
      smaller_[rank] = smaller_[rank - 1] + x_.weights[rank - 1];
    near_ = reach_ = 0;
    // A row's median lies between its two middle slopes, so the answer lies between the median of
    // the lower ones and that of the upper ones.
    enclose(1, first, {});
    mark(at_low_, 2, -infinity);
    if (weight_passed(at_high_, 2) < last) enclose(2, last, near_);
    mark(at_high_, 0, infinity);
  }

  /// Finds where the weight of the rows with `middles` middle slopes passed reaches the target.
  void enclose(std::uint8_t middles, double target, std::optional<double> guess) {
    const auto level = [=, this](const Order& order) {
      count_passed(order, at_high_);
      return weight_passed(at_high_, middles);
    };
    search_.start({sample_->column(1), sample_->rows()}, {sample_->y(), sample_->rows()}, level, 0,
                  sample_->total, guess);
    const Slab slab = search_.find(target);
    count_passed(slab.low_order, at_low_);
    count_passed(slab.high_order, at_high_);
    if (slab.tie) {
      near_ = *slab.tie;
      for (size_t i = 0; i < medians_.size(); ++i) {
        if (at_low_[i] == 0 && at_high_[i] == 2) medians_[i] = near_;
      }
    } else if (slab.crossings.size > 0) {
      const auto [least, most] =
          std::ranges::minmax(Values(slab.crossings.slopes.data(), slab.crossings.size));
      near_ = midpoint(least, most);
      reach_ = 4 * (most - least);
    }
  }

  void mark(const Passed& passed, std::uint8_t middles, double value) {
    for (size_t i = 0; i < medians_.size(); ++i) {
      if (passed[i] == middles) medians_[i] = value;
    }
  }

  [[nodiscard]] double weight_passed(const Passed& passed, std::uint8_t middles) const {
    double weight = 0;
    for (size_t i = 0; i < passed.size(); ++i)
      weight += sample_->weights()[i] * static_cast<double>(passed[i] >= middles);
    return weight;
  }

  void count_passed(const Order& order, Passed& passed) {
    passed.resize(order.size());
    tree_.reset(x_.weights.size());
    tied_before_.assign(x_.weights.size(), 0);
    vectorised([&, weights = sample_->weights(), total = sample_->total] {
      double before = 0;
      for (const Index i : order) {
        const Index rank = x_.ranks[i];
        const double larger_before = tree_.pass(rank, weights[i]);
        const double smaller_after = smaller_[rank] - (before - larger_before - tied_before_[rank]);
        const double twice_crossed = 2 * (larger_before + smaller_after);
        const double partners = total - x_.weights[rank];
        passed[i] = static_cast<std::uint8_t>(int{twice_crossed >= partners} +
                                              int{twice_crossed > partners});
        before += weights[i];
        tied_before_[rank] += weights[i];
      }
    });
  }

  const Sample* sample_ = nullptr;
  TiedRanks x_;
  /// For each distinct x, the weight of the smaller ones.
  Vector smaller_;
  Vector tied_before_;
  Vector medians_;
  Passed at_low_;
  Passed at_high_;
  /// Where the medians that are left to compute are likely to lie.
  double near_ = 0;
  double reach_ = 0;
  Vector slopes_;
  Vector weights_;
  SlopeSearch search_;
  RankWeights tree_;
  Sorter sorter_;
  Selector select_;
  Intercept intercept_;
};

}  // namespace

SharedEstimator make_repeated_median(OptionReader& /*options*/) {
  return estimator_of<RepeatedMedian>();
}

}  // namespace robreg
