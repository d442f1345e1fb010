#include "solvers/subset_search/start_screen.hpp"

namespace robreg {

void StartScreen::run(const Sample& sample, ElementalFits& starts, const ScreenRule& rule,
                      Shortlist& best) {
  const size_t k = sample.k();
  size_t count = 0;
  while (starts.next(ensure_size(starts_, (count + 1) * k) + count * k)) ++count;
  if (count == 0) return;
  lanes_.load(sample, {starts_.data(), count * k}, rule.kept);
  order_ = all_rows(count);
  const auto block_at = [&](size_t first) {
    return std::span(order_).subspan(first, std::min(lane_count, order_.size() - first));
  };

  if (const size_t kept = std::max(count / 4, 4 * lane_count); rule.preselect && count > kept) {
    ensure_size(scores_, count + lane_count);
    for (size_t first = 0; first < count; first += lane_count) {
      lanes_.choose(block_at(first));
      std::ranges::copy(lanes_.trimmed_sums(lanes_.squared_quantiles()), &scores_[first]);
    }
    sorter_.sort({scores_.data(), count}, order_);
    order_.resize(kept / lane_count * lane_count);
  }

  improved_.resize(order_.size() * k);
  scores_.resize(order_.size());
  for (size_t first = 0; first < order_.size(); first += lane_count) {
    lanes_.choose(block_at(first));
    const LaneValues scores = rule.improve(lanes_);
    for (size_t lane = 0; lane < block_at(first).size(); ++lane) {
      for (size_t j = 0; j < k; ++j) improved_[(first + lane) * k + j] = lanes_.coef(j, lane);
      scores_[first + lane] =
          std::isfinite(lanes_.coef(0, lane) + scores[lane]) ? scores[lane] : infinity;
    }
  }
  sorter_.sort(scores_, order_);
  for (const Index start : order_) {
    const double score = scores_[start];
    const bool hopeless =
        std::isinf(score) || score / rule.hopeless_ratio > std::abs(scores_[order_[0]]);
    if (hopeless || !best.admits(score)) break;
    const Values coef(&improved_[start * k], k);
    const auto near = [&](const Candidate& other) {
      return lanes_.within(rule.basin_radius * std::sqrt(score), coef, other.parameters);
    };
    if (std::ranges::none_of(best.entries, near)) best.offer(score, coef);
  }
}

}  // namespace robreg
