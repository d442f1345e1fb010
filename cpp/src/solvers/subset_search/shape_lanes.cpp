#include "solvers/subset_search/shape_lanes.hpp"

#include "parallel/interrupt.hpp"

namespace robreg {

void ShapeLanes::screen(const Sample& sample, ElementalFits& starts, double kept, Shortlist& best) {
  load_rows(sample, kept);
  // The lanes' residuals are squared distances, which have no unit.
  per_unit_ = 1;
  const size_t size = k_ * k_;
  shapes_.clear();
  Vector row(k_);
  while (starts.next(row.data())) {
    shapes_.resize(shapes_.size() + size);
    double* shape = &shapes_[shapes_.size() - size];
    for (const Index i : starts.rows()) {
      for (size_t a = 0; a < k_; ++a) {
        row[a] = std::clamp(starts.sample().column(a)[i], -gross, gross);
        for (size_t b = 0; b <= a; ++b) shape[a * k_ + b] += row[a] * row[b];
      }
    }
  }
  order_ = all_rows(shapes_.size() / size);
  scores_.resize(order_.size());
  size_t left = order_.size();
  for (const int steps : {1, 1, 1, 2, 3}) {
    order_.resize(left);
    for (size_t first = 0; first < left; first += lane_count)
      advance(std::span(order_).subspan(first, std::min(lane_count, left - first)), steps);
    std::ranges::sort(order_, {}, [&](Index start) { return std::pair(scores_[start], start); });
    left = std::max(left / 2, std::min(left, lane_count));
  }
  for (const Index start : order_) best.offer(scores_[start], {&shapes_[start * size], size});
}

void ShapeLanes::advance(std::span<const Index> chosen, int steps) {
  const size_t size = k_ * k_;
  for (size_t lane = 0; lane < lane_count; ++lane) {
    const double* shape = &shapes_[chosen[std::min(lane, chosen.size() - 1)] * size];
    for (size_t entry = 0; entry < size; ++entry) gram_[entry * lane_count + lane] = shape[entry];
  }
  for (int step = 0; step < steps; ++step) {
    whiten();
    find_distances();
    keep_smallest(squared_quantiles());
    sum_products(k_);
  }
  for (size_t lane = 0; lane < chosen.size(); ++lane) {
    double* shape = &shapes_[chosen[lane] * size];
    for (size_t entry = 0; entry < size; ++entry) shape[entry] = gram_[entry * lane_count + lane];
  }
  whiten();
  for (size_t lane = 0; lane < chosen.size(); ++lane) {
    double score = 0;
    for (size_t a = 1; a < k_; ++a) score -= std::log(whitening_[(a * k_ + a) * lane_count + lane]);
    scores_[chosen[lane]] = std::isfinite(score) ? score : infinity;
  }
}

/// It overwrites the Gram matrices.
void ShapeLanes::whiten() {
  vectorised([k = k_, gram = gram_.data(), out = ensure_size(whitening_, k_ * k_ * lane_count)] {
    for (size_t q = 0; q < lane_packs; ++q) {
      const Pack total = lanes_at(gram, 0, q);
      for (size_t a = 0; a < k; ++a) {
        set_lanes(gram, a * k + a, q, with_ridge(lanes_at(gram, a * k + a, q)));
        set_lanes(gram, k * k + a, q, 0.0);
      }
      solve_lanes(gram, k, q);
      for (size_t a = 1; a < k; ++a) {
        for (size_t b = 0; b < a; ++b) {
          Pack sum = lanes_at(gram, b * k + a, q);
          for (size_t c = b + 1; c < a; ++c)
            sum += lanes_at(gram, c * k + a, q) * lanes_at(out, c * k + b, q);
          set_lanes(out, a * k + b, q, -sum);
        }
        set_lanes(out, a * k + a, q, total * lanes_at(gram, a * k + a, q));
      }
    }
  });
}

void ShapeLanes::find_distances() {
  vectorised([rows = rows_, k = k_, table = table_.data(), whitening = whitening_.data(),
              out = residuals_.data()] {
    for (size_t i = 0; i < rows; ++i) {
      const double* row = table + i * (k + 2);
      LanePacks sums;
      for (size_t a = 1; a < k; ++a) {
        const double* own = whitening + a * k * lane_count;
        LanePacks values;
        for (size_t q = 0; q < lane_packs; ++q) values[q] = row[a] + lanes_at(own, 0, q);
        for (size_t b = 1; b < a; ++b) {
          for (size_t q = 0; q < lane_packs; ++q) values[q] += row[b] * lanes_at(own, b, q);
        }
        for (size_t q = 0; q < lane_packs; ++q)
          sums[q] += values[q] * values[q] * lanes_at(own, a, q);
      }
      for (size_t q = 0; q < lane_packs; ++q) set_lanes(out, i, q, min(sums[q], gross));
    }
  });
  allow_interrupt(rows_ * k_ * k_);
}

}  // namespace robreg
