#include "solvers/dispersion/dispersion.hpp"

#include "numeric/checks.hpp"
#include "parallel/helpers.hpp"
#include "solvers/slope_window/slope_window.hpp"

namespace robreg {

// Beyond both, the scores are not listed. Their integral is then within about 1 / n of their sum.
constexpr size_t most_listed = 1'000'000;
constexpr size_t most_listed_per_row = 16;

void RankScores::set_size(const CountedSample& sample) {
  const double n = sample.n();
  const auto size = static_cast<size_t>(n) + 1;
  if (size > std::max(most_listed, most_listed_per_row * sample.rows())) {
    cumulative_.clear();
    n_ = n;
    start_ = function_.integral(0.5 / (n + 1));
    mean_ = (n + 1) * (function_.integral((n + 0.5) / (n + 1)) - start_) / n;
    return;
  }
  if (cumulative_.size() == size) return;
  filled(cumulative_, size);
  double mean = 0;
  for (size_t i = 1; i < size; ++i) {
    cumulative_[i] = function_.at(static_cast<double>(i) / (n + 1));
    mean += cumulative_[i];
  }
  mean /= n;
  for (size_t i = 1; i < size; ++i) cumulative_[i] = cumulative_[i - 1] + (cumulative_[i] - mean);
}

double RankScores::integral_through(double rank) const {
  return (n_ + 1) * (function_.integral((rank + 0.5) / (n_ + 1)) - start_) - rank * mean_;
}

template <class Visit>
void RankScores::visit(const Counted& rows, const Order& order, Visit visit) const {
  // If no row is repeated, the ranks need not wait for weights that are scattered in memory.
  const bool single = rows.total == static_cast<double>(rows.size);
  size_t rank = 0;
  double before = 0;
  for (const Index i : order) {
    rank += single ? 1 : static_cast<Index>(rows.weights[i]);
    const double reached = through(rank);
    visit(i, reached - before);
    before = reached;
  }
}

void RankScores::assign(const Counted& rows, const Order& order, double* scores) const {
  if (rows.total != static_cast<double>(rows.size))
    return visit(rows, order, [=](Index i, double score) { scores[i] = score; });
  for_blocks(order.size(), [&](size_t first, size_t end) {
    for (size_t rank = first; rank < end; ++rank)
      scores[order[rank]] = through(rank + 1) - through(rank);
  });
}

double RankScores::weigh(const Counted& values, const Order& order) const {
  double total = 0;
  visit(values, order, [&](Index i, double score) { total += values.values[i] * score; });
  return total;
}

void DispersionLine::start(const RankScores& scores, const Counted& x, const double* y,
                           std::optional<double> guess) {
  scores_ = &scores;
  x_ = x;
  const auto derivative = [this](const Order& order) { return -scores_->weigh(x_, order); };
  sorter_.sort({x.values, x.size}, order_);
  const double least = derivative(order_);
  std::ranges::reverse(order_);
  const double most = derivative(order_);
  require(least < 0 && most > 0, "the predictors are all but constant or collinear");
  flat_ = flat_share * (most - least);
  search_.start({x.values, x.size}, {y, x.size}, derivative, least, most, guess);
  replayed_slab_.reset();
}

void DispersionLine::begin_replay(const Slab& slab) {
  replayed_slab_ = slab.low_level;
  derivative_ = slab.low_level;
  replayed_ = 0;
  sorter_.sort({slab.crossings.slopes.data(), slab.crossings.size}, order_);
  ensure_size(before_, x_.size);
  double before = 0;
  for (const Index i : slab.low_order) {
    before_[i] = before;
    before += x_.weights[i];
  }
}

double DispersionLine::kink_reaching(double derivative) {
  const Slab slab = search_.find(derivative);
  if (slab.tie) return *slab.tie;
  if (replayed_slab_ != slab.low_level) begin_replay(slab);
  const Crossings& pairs = slab.crossings;
  const auto slope = [&](size_t place) { return pairs.slopes[order_[place]]; };
  const auto shift = [&](Index row, double ranks) {
    const double score = scores_->sum(before_[row], x_.weights[row]);
    before_[row] += ranks;
    derivative_ -= x_.values[row] * (scores_->sum(before_[row], x_.weights[row]) - score);
  };
  // Amid equal slopes the ranks belong to no real order, so those are always replayed together.
  const auto amid_tie = [&] { return slope(replayed_) <= Cut::after(slope(replayed_ - 1)).slope; };
  while (replayed_ < pairs.size && (replayed_ == 0 || derivative_ < derivative || amid_tie())) {
    const Index pair = order_[replayed_++];
    shift(pairs.left[pair], x_.weights[pairs.right[pair]]);
    shift(pairs.right[pair], -x_.weights[pairs.left[pair]]);
  }
  require(replayed_ > 0, "the predictors are all but constant or collinear");
  return slope(replayed_ - 1);
}

}  // namespace robreg
