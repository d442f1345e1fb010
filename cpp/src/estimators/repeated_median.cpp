/// Siegel's (1982) repeated median. Counting each row's crossings tells on which side of a cut its
/// own median lies, so only the few rows inside a narrow bracket need theirs computed.
#include "model/intercept.hpp"
#include "model/solver.hpp"
#include "parallel/interrupt.hpp"
#include "statistics/pair_slopes.hpp"

namespace robreg {
namespace {

class RepeatedMedian final : public Solver {
 public:
  bool solve(const CountedSample& sample, std::span<double> coef) override {
    sample_ = &sample;
    x_.assign(sample.weighted(sample.predictor(0)));
    medians_.assign(sample.rows(), not_a_number);
    if (sample.rows() > SlopeSearch::few_points) place_most_rows();
    for (size_t i = 0; i < sample.rows(); ++i) {
      if (std::isnan(medians_[i])) medians_[i] = own_median(i);
    }
    sample.slopes(coef)[0] = select_.median(sample.weighted(medians_.data()));
    intercept_.set(sample, coef);
    return true;
  }

 private:
  /// How many of a row's two middle slopes lie below a cut: 0, 1 or 2.
  using Passed = std::vector<std::uint8_t>;

  double own_median(size_t row) {
    const size_t size = sample_->stride();
    vectorised([=, x = sample_->predictor(0), y = sample_->y(), counts = sample_->weights(),
                slopes = ensure_size(slopes_, size), weights = ensure_size(weights_, size)] {
      for (size_t i = 0; i < size; i += Pack::size) {
        const Pack gap = Pack::load(x + i) - x[row];
        if_less(0.0, abs(gap), (Pack::load(y + i) - y[row]) / gap).store(slopes + i);
        if_less(0.0, abs(gap), Pack::load(counts + i)).store(weights + i);
      }
    });
    allow_interrupt(size);
    const double partners = sample_->n() - x_.weights[x_.ranks[row]];
    const Weighted slopes{slopes_.data(), weights_.data(), sample_->rows(), partners};
    const double rank = Selector::middle_rank(partners);
    const bool bracketed = sample_->rows() > SlopeSearch::few_points;
    return Selector::median_from(
        bracketed ? select_.at(slopes, rank, near_ - half_width_, near_ + half_width_)
                  : select_.at(slopes, rank),
        partners);
  }

  /// Marks the rows whose medians lie below or above the middle ones with an infinity.
  void place_most_rows() {
    const double first = Selector::middle_rank(sample_->n());
    const double last = sample_->n() + 1 - first;
    set_margins();
    near_ = 0;
    half_width_ = 0;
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
    search_.start({sample_->predictor(0), sample_->rows()}, {sample_->y(), sample_->rows()}, level,
                  0, sample_->n(), guess);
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
      half_width_ = 4 * (most - least);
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

  /// A row has crossed the larger x before it and the smaller x after it. The second follows from
  /// the first and its place, because rows with equal x always stand in the order of y.
  void set_margins() {
    const double* y = sample_->y();
    Order order;
    Sorter().sort({x_.x.values, x_.x.size}, order, [=](Index a, Index b) { return y[a] < y[b]; });
    ensure_size(margins_, order.size());
    double before = 0;
    for (const Index i : order) {
      margins_[i] = 2 * before - (sample_->n() - x_.weights[x_.ranks[i]]);
      before += sample_->weights()[i];
    }
  }

  void count_passed(const Order& order, Passed& passed) {
    const double* weights = sample_->weights();
    double* excess = ensure_size(slopes_, order.size());
    inversions_.count(order, x_.ranks.data(), x_.weights.size(), weights, excess);
    // Twice the weight crossed, less that of all the row's partners.
    double before = 0;
    for (size_t place = 0; place < order.size(); ++place) {
      excess[place] = 4 * excess[place] - 2 * before + margins_[order[place]];
      before += weights[order[place]];
    }
    passed.resize(order.size());
    std::uint8_t* out = passed.data();
    for (size_t place = 0; const Index i : order) {
      out[i] = static_cast<std::uint8_t>(int{excess[place] >= 0} + int{excess[place] > 0});
      ++place;
    }
  }

  const CountedSample* sample_ = nullptr;
  TiedRanks x_;
  Vector margins_;
  Vector medians_;
  Passed at_low_;
  Passed at_high_;
  /// Where the medians that are left to compute are likely to lie.
  double near_ = 0;
  double half_width_ = 0;
  Vector slopes_;
  Vector weights_;
  SlopeSearch search_;
  InversionCounter inversions_;
  Selector select_;
  Intercept intercept_;
};

}  // namespace

Entry repeated_median_entry() {
  return {.abilities = {.resists_leverage = true, .most_predictors = 1},
          .make = without_options<RepeatedMedian>};
}

}  // namespace robreg
