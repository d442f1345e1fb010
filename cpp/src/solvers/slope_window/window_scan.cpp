#include "solvers/slope_window/window_scan.hpp"

#include "parallel/interrupt.hpp"

namespace robreg {

void WindowScan::run(std::span<const Replicate> batch) {
  const std::span<const Index> slots = design_.slots();
  counts_.assign((design_.whole().rows() + 1) * lane_count, 0);
  for (size_t i = 0; i < slots.size(); ++i) {
    double* row = &counts_[slots[i] * lane_count];
    for (size_t lane = 0; lane < batch.size(); ++lane) row[lane] += batch[lane].counts[i];
  }
  const bool wilcoxon = window_.rule == SlopeRule::wilcoxon;
  wilcoxon ? sum_gaps() : count_pairs();
  for (size_t lane = 0; lane < lane_count; ++lane) {
    const double total = total_[lane];
    if (wilcoxon) {
      first_[lane] = total * (0.5 - flat_share);
      last_[lane] = total * (0.5 + flat_share);
    } else if (window_.rule != SlopeRule::harrell_davis) {
      first_[lane] = Selector::middle_rank(total);
      last_[lane] = total + 1 - first_[lane];
    } else {
      harrell_davis_.start(total);
      first_[lane] = harrell_davis_.first_rank();
      last_[lane] = harrell_davis_.last_rank();
    }
    if (!(total > 0)) last_[lane] = -infinity;
  }
  wilcoxon ? scan<true>(last_) : scan<false>(last_);
  allow_interrupt(chunks_ * SlopeWindow::chunk + slots.size() * lane_count);
}

/// All pairs with a slope, and by a Fenwick tree those that have crossed below the window.
void WindowScan::count_pairs() {
  const TiedRanks& x = window_.x;
  const size_t distinct = x.weights.size();
  tree_.assign((distinct + 1) * lane_count, 0);
  vectorised([&, counts = counts_.data(), tree = tree_.data()] {
    LanePacks total;
    LanePacks smaller;
    LanePacks seen;
    Index rank = 0;
    for (const Index i : x.order) {
      if (x.ranks[i] != rank) smaller = seen;
      rank = x.ranks[i];
      for (size_t q = 0; q < lane_packs; ++q) {
        total[q] += lanes_at(counts, i, q) * smaller[q];
        seen[q] += lanes_at(counts, i, q);
      }
    }
    LanePacks below;
    for (const Index i : window_.low_order) {
      // The tree runs from the largest x down.
      const size_t place = distinct - x.ranks[i];
      LanePacks larger;
      LanePacks own;
      for (size_t q = 0; q < lane_packs; ++q) own[q] = lanes_at(counts, i, q);
      for (size_t node = place - 1; node > 0; node &= node - 1) {
        for (size_t q = 0; q < lane_packs; ++q) larger[q] += lanes_at(tree, node, q);
      }
      for (size_t node = place; node <= distinct; node += node & (0 - node)) {
        for (size_t q = 0; q < lane_packs; ++q)
          set_lanes(tree, node, q, lanes_at(tree, node, q) + own[q]);
      }
      for (size_t q = 0; q < lane_packs; ++q) below[q] += own[q] * larger[q];
    }
    for (size_t q = 0; q < lane_packs; ++q) {
      set_lanes(total_.data(), 0, q, total[q]);
      set_lanes(below_.data(), 0, q, below[q]);
    }
  });
}

/// The same with each pair weighted by its gap in x, for which running sums are enough.
void WindowScan::sum_gaps() {
  vectorised([&, counts = counts_.data(), x = window_.x.x.values] {
    // Over all pairs, the x that stands later in the order less the x that stands earlier.
    const auto signed_gaps = [=](const Order& order, size_t q) {
      Pack sum;
      Pack seen;
      Pack moment;
      for (const Index i : order) {
        const Pack count = lanes_at(counts, i, q);
        sum += count * (x[i] * seen - moment);
        seen += count;
        moment += x[i] * count;
      }
      return sum;
    };
    for (size_t q = 0; q < lane_packs; ++q) {
      const Pack total = signed_gaps(window_.x.order, q);
      set_lanes(total_.data(), 0, q, total);
      set_lanes(below_.data(), 0, q, 0.5 * (total - signed_gaps(window_.low_order, q)));
    }
  });
}

/// Records the cumulative weight before each chunk, until every lane has passed its mark.
template <bool with_gaps>
void WindowScan::scan(const LaneValues& until) {
  const size_t chunks = window_.pairs.size / SlopeWindow::chunk;
  chunks_ =
      vectorised([=, below = below_, counts = counts_.data(), left = window_.pairs.left.data(),
                  right = window_.pairs.right.data(), gaps = window_.gaps.data(),
                  reached = ensure_size(reached_, (chunks + 1) * lane_count)] {
        LanePacks sums;
        for (size_t q = 0; q < lane_packs; ++q) sums[q] = lanes_at(below.data(), 0, q);
        for (size_t chunk = 0;; ++chunk) {
          Pack lead = infinity;
          for (size_t q = 0; q < lane_packs; ++q) {
            set_lanes(reached, chunk, q, sums[q]);
            lead = min(sums[q] - lanes_at(until.data(), 0, q), lead);
          }
          if (chunk == chunks || lead.least() >= 0) return chunk;
          for (size_t c = chunk * SlopeWindow::chunk; c < (chunk + 1) * SlopeWindow::chunk; ++c) {
            for (size_t q = 0; q < lane_packs; ++q) {
              const Pack product = lanes_at(counts, left[c], q) * lanes_at(counts, right[c], q);
              if constexpr (with_gaps) {
                sums[q] += product * gaps[c];
              } else {
                sums[q] += product;
              }
            }
          }
        }
      });
}

double WindowScan::weight(size_t pair, size_t lane) const {
  const double product = counts_[window_.pairs.left[pair] * lane_count + lane] *
                         counts_[window_.pairs.right[pair] * lane_count + lane];
  return window_.gaps.empty() ? product : product * window_.gaps[pair];
}

/// On to the first pair with which the cumulative weight reaches the target.
WindowScan::Place WindowScan::advance(size_t lane, Place place, double target) const {
  for (;; ++place.pair) {
    const double through = place.before + weight(place.pair, lane);
    if (through >= target) return place;
    place.before = through;
  }
}

WindowScan::Place WindowScan::seek(size_t lane, double target) const {
  // A binary search without branches.
  size_t chunk = 0;
  for (size_t length = chunks_; length > 1; length -= length / 2) {
    chunk += reached_[(chunk + length / 2) * lane_count + lane] < target ? length / 2 : 0;
  }
  return advance(lane, {chunk * SlopeWindow::chunk, reached_[chunk * lane_count + lane]}, target);
}

std::optional<double> WindowScan::slope(size_t lane) {
  const bool inside = total_[lane] > 0 && below_[lane] < first_[lane] &&
                      last_[lane] <= reached_[chunks_ * lane_count + lane];
  if (!inside) return {};
  const Place first = seek(lane, first_[lane]);
  if (window_.rule == SlopeRule::harrell_davis) return harrell_davis(lane, first, last_[lane]);
  const Vector& slopes = window_.pairs.slopes;
  return midpoint(slopes[first.pair], slopes[advance(lane, first, last_[lane]).pair]);
}

double WindowScan::harrell_davis(size_t lane, Place place, double last) {
  const Crossings& pairs = window_.pairs;
  const double* counts = &counts_[lane];
  double* ends = ensure_size(ends_, pairs.size);
  const Index* left = &pairs.left[place.pair];
  const Index* right = &pairs.right[place.pair];
  size_t size = 0;
  for (double reached = place.before; reached < last; ++size) {
    reached += counts[left[size] * lane_count] * counts[right[size] * lane_count];
    ends[size] = reached;
  }
  harrell_davis_.start(total_[lane]);
  harrell_davis_.add(&pairs.slopes[place.pair], ends, size);
  return harrell_davis_.result();
}

}  // namespace robreg
