#include "solvers/subset_search/start_screen.hpp"

#include <bit>
#include <numeric>

#include "numeric/lane_solver.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/special.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// Gross values are capped, so that a product of them with a zero weight is zero and not NaN.
constexpr double gross = 1e100;
constexpr int largest_finite_key = 0x7f7f;

}  // namespace

void StartScreen::run(const Sample& sample, ElementalFits& starts, const ScreenLoss& loss,
                      Shortlist& best) {
  loss_ = loss;
  load(sample);
  size_t count = 0;
  while (starts.next(ensure_size(starts_, (count + 1) * k_) + count * k_)) ++count;
  if (count == 0) return;
  const Values all(starts_.data(), count * k_);
  per_unit_ = 1 / key_unit(sample, all);
  order_.resize(count);
  std::iota(order_.begin(), order_.end(), 0);
  const auto block_at = [&](size_t first) {
    return std::span(order_).subspan(first, std::min(lane_count, order_.size() - first));
  };

  // Hundreds of lines cover the plane so well that one which fits badly at once can be let go.
  // The trimmed sum of few rows is too rough for that.
  const bool rough = loss_.cutoff == 0 && total_ <= 100;
  if (const size_t kept = std::max(count / 4, 4 * lane_count); k_ == 2 && !rough && count > kept) {
    ensure_size(scores_, count + lane_count);
    for (size_t first = 0; first < count; first += lane_count) {
      set_block(all, block_at(first));
      std::ranges::copy(trimmed_sums(squared_quantiles()), &scores_[first]);
    }
    work_.sorter.sort({scores_.data(), count}, order_);
    order_.resize(kept / lane_count * lane_count);
  }

  improved_.resize(order_.size() * k_);
  scores_.resize(order_.size());
  for (size_t first = 0; first < order_.size(); first += lane_count) {
    set_block(all, block_at(first));
    const LaneValues scores = improve();
    for (size_t lane = 0; lane < block_at(first).size(); ++lane) {
      for (size_t j = 0; j < k_; ++j)
        improved_[(first + lane) * k_ + j] = coef_[j * lane_count + lane];
      scores_[first + lane] = std::isfinite(coef_[lane] + scores[lane]) ? scores[lane] : infinity;
    }
  }
  work_.sorter.sort(scores_, order_);
  const double hopeless = k_ == 2 && loss_.cutoff > 0 ? 1.2 : infinity;
  for (const Index start : order_) {
    // Two steps leave no start so far from its own optimum that it could make up such a gap.
    if (std::isinf(scores_[start]) || scores_[start] / hopeless > std::abs(scores_[order_[0]]) ||
        !best.admits(scores_[start]))
      break;
    const Values coef(&improved_[start * k_], k_);
    // The best starts tend to share one basin, and one of them is enough.
    const double radius = loss_.cutoff > 0 ? 0.15 * std::sqrt(scores_[start]) : 0;
    const auto near = [&](const Candidate& other) {
      return within(radius, coef, other.parameters);
    };
    if (std::ranges::none_of(best.entries, near)) best.offer(scores_[start], coef);
  }
}

/// Whether two fits differ by less than the radius, on average over a few rows.
bool StartScreen::within(double radius, Values coef, Values other) const {
  constexpr size_t probes = 8;
  double room_left = probes * radius;
  for (size_t probe = 0; probe < probes && room_left > 0; ++probe) {
    const double* row = &table_[probe * rows_ / probes * (k_ + 2)];
    room_left -= std::abs(dot(row, coef.data(), k_) - dot(row, other.data(), k_));
  }
  return room_left > 0;
}

void StartScreen::load(const Sample& sample) {
  rows_ = sample.rows();
  k_ = sample.k();
  total_ = sample.total;
  least_square_ = square(sample.zero());
  table_.resize(rows_ * (k_ + 2));
  key_weights_.assign(rows_ + 1, 0);
  const double per_weight = std::min(1.0, 30000 / total_);
  double key_total = 0;
  for (size_t i = 0; i < rows_; ++i) {
    for (size_t j = 0; j < k_ + 2; ++j)
      table_[i * (k_ + 2) + j] = std::clamp(sample.column(j)[i], -gross, gross);
    key_total += key_weights_[i] = static_cast<std::int16_t>(sample.weights()[i] * per_weight);
  }
  kept_keys_ = static_cast<std::int16_t>(std::ceil(loss_.kept / total_ * key_total - 1e-6));
  ensure_size(coef_, k_ * lane_count);
  ensure_size(residuals_, rows_ * lane_count);
  ensure_size(weights_, rows_ * lane_count);
  ensure_size(keys_, (rows_ + 1) * lane_count);
  ensure_size(gram_, (k_ + 1) * k_ * lane_count);
}

/// Keys are rounded relative to a typical squared residual, so that they ignore the data's units.
double StartScreen::key_unit(const Sample& sample, Values starts) {
  double least = gross;
  const size_t count = starts.size() / k_;
  for (size_t trial = 0; trial < 8; ++trial) {
    plain_residuals_.update(sample, &starts[trial * count / 8 * k_]);
    least = std::min(least,
                     work_.select.at(sample.weighted(plain_residuals_.sizes()), loss_.kept).value);
  }
  // Not a round factor, which would put that very residual on the edge between two keys.
  return 1.2345678 * std::max(square(least), least_square_);
}

void StartScreen::set_block(Values starts, std::span<const Index> chosen) {
  for (size_t lane = 0; lane < lane_count; ++lane) {
    const size_t start = chosen[std::min(lane, chosen.size() - 1)];
    for (size_t j = 0; j < k_; ++j) coef_[j * lane_count + lane] = starts[start * k_ + j];
  }
  find_residuals();
}

void StartScreen::find_residuals() {
  vectorised(
      [rows = rows_, k = k_, table = table_.data(), coef = coef_.data(), out = residuals_.data()] {
        for (size_t i = 0; i < rows; ++i) {
          const double* row = table + i * (k + 2);
          LanePacks values;
          for (size_t q = 0; q < lane_packs; ++q)
            values[q] = row[k] - lanes_at(coef, 0, q) - row[1] * lanes_at(coef, 1, q);
          for (size_t j = 2; j < k; ++j) {
            for (size_t q = 0; q < lane_packs; ++q)
              values[q] = values[q] - row[j] * lanes_at(coef, j, q);
          }
          for (size_t q = 0; q < lane_packs; ++q) set_lanes(out, i, q, values[q]);
        }
      });
  allow_interrupt(rows_ * k_ * k_);
}

/// For each lane, a bound just above the smallest squared residuals of weight `loss_.kept`.
LaneValues StartScreen::squared_quantiles() {
  const auto found =
      vectorised([rows = rows_, per_unit = per_unit_, residuals = residuals_.data(),
                  keys = keys_.data(), weights = key_weights_.data(), kept = kept_keys_] {
        for (size_t i = 0; i < rows * lane_count; ++i) {
          const auto coarse = static_cast<float>(square(residuals[i]) * per_unit);
          keys[i] = static_cast<std::int16_t>(std::bit_cast<std::uint32_t>(coarse) << 1U >> 17U);
        }
        // Bit by bit, the largest key with less than the kept weight below it.
        Keys key;
        for (std::int16_t bit = 0x4000; bit > 0; bit /= 2) {
          const Keys trial = key + bit;
          Keys even;
          Keys odd;
          for (size_t i = 0; i < rows; i += 2) {
            even = even + if_less(Keys::load(keys + i * lane_count), trial, weights[i]);
            odd = odd + if_less(Keys::load(keys + (i + 1) * lane_count), trial, weights[i + 1]);
          }
          key = key + if_less(even + odd, kept, bit);
        }
        std::array<std::int16_t, lane_count> result;
        key.store(result.data());
        return result;
      });
  LaneValues limits;
  for (size_t l = 0; l < lane_count; ++l) {
    const int above = std::min(found[l] + 1, largest_finite_key);
    limits[l] = std::max(std::bit_cast<float>(above * 0x10000) / per_unit_, least_square_);
  }
  return limits;
}

/// The sum of the kept squares, with an error of second order in that of the limit.
LaneValues StartScreen::trimmed_sums(const LaneValues& limits) const {
  return vectorised([&] {
    LanePacks sums;
    for (size_t i = 0; i < rows_; ++i) {
      for (size_t q = 0; q < lane_packs; ++q) {
        const Pack residual = lanes_at(residuals_.data(), i, q);
        sums[q] +=
            table_[i * (k_ + 2) + k_ + 1] * min(residual * residual, lanes_at(limits.data(), 0, q));
      }
    }
    LaneValues result;
    for (size_t q = 0; q < lane_packs; ++q) {
      set_lanes(result.data(), 0, q,
                sums[q] - (total_ - loss_.kept) * lanes_at(limits.data(), 0, q));
    }
    return result;
  });
}

void StartScreen::keep_smallest(const LaneValues& limits) {
  vectorised([limits, rows = rows_, k = k_, table = table_.data(), residuals = residuals_.data(),
              out = weights_.data()] {
    for (size_t i = 0; i < rows; ++i) {
      const double weight = table[i * (k + 2) + k + 1];
      for (size_t q = 0; q < lane_packs; ++q) {
        const Pack residual = lanes_at(residuals, i, q);
        set_lanes(out, i, q, if_less(residual * residual, lanes_at(limits.data(), 0, q), weight));
      }
    }
  });
}

/// Sets the weights from the squared scales, then moves those a step towards the M-scale's.
void StartScreen::weigh_by_bisquare(LaneValues& variances, bool newton) {
  vectorised([=, rows = rows_, k = k_, loss = loss_, least = least_square_, table = table_.data(),
              residuals = residuals_.data(), out = weights_.data(), squares = variances.data()] {
    for (size_t q = 0; q < lane_packs; ++q) {
      const Pack variance = lanes_at(squares, 0, q);
      const Pack per_limit = 1.0 / (square(loss.cutoff) * variance);
      Pack rho;
      Pack slope;
      for (size_t i = 0; i < rows; ++i) {
        const double count = table[i * (k + 2) + k + 1];
        const Pack residual = lanes_at(residuals, i, q);
        const Pack u2 = min(residual * residual * per_limit, 1.0);
        const Pack weight = count * (1.0 - u2) * (1.0 - u2);
        set_lanes(out, i, q, weight);
        rho += count - weight * (1.0 - u2);
        slope += weight * u2;
      }
      const Pack factor =
          newton ? 1.0 / min(max(1.0 + (loss.rho_sum - rho) / (3.0 * slope), 0.25), 4.0)
                 : rho / loss.rho_sum;
      set_lanes(squares, 0, q, max(variance * factor, least));
    }
  });
}

/// One step of weighted least squares in every lane.
void StartScreen::step() {
  vectorised([rows = rows_, k = k_, table = table_.data(), residuals = residuals_.data(),
              weights = weights_.data(), gram = gram_.data(), coef = coef_.data()] {
    for (size_t a = 0; a <= k; ++a) {
      if (a == k) {
        for (size_t i = 0; i < rows * lane_count; ++i) weights[i] *= residuals[i];
      }
      for (size_t b = 0; b <= a && b < k; ++b) {
        LanePacks sums;
        for (size_t i = 0; i < rows; ++i) {
          const double* row = table + i * (k + 2);
          const Pack product = row[a < k ? a : 0] * row[b];
          for (size_t q = 0; q < lane_packs; ++q) sums[q] += product * lanes_at(weights, i, q);
        }
        for (size_t q = 0; q < lane_packs; ++q) set_lanes(gram, a * k + b, q, sums[q]);
      }
    }
    for (size_t q = 0; q < lane_packs; ++q) solve_lanes(gram, k, q);
    for (size_t i = 0; i < k * lane_count; ++i) coef[i] += gram[k * k * lane_count + i];
  });
  find_residuals();
}

/// Takes the two steps, and returns the scores.
LaneValues StartScreen::improve() {
  LaneValues squares = squared_quantiles();
  if (loss_.cutoff == 0) {
    for (int round = 0; round < 2; ++round) {
      keep_smallest(squares);
      step();
      squares = squared_quantiles();
    }
    return trimmed_sums(squares);
  }
  const double per_square =
      1 / square(normal_quantile(std::min(0.99, (1 + loss_.kept / total_) / 2)));
  for (double& value : squares) value *= per_square;
  for (int round = 0; round < 2; ++round) {
    weigh_by_bisquare(squares, false);
    step();
  }
  for (int round = 0; round < 3; ++round) weigh_by_bisquare(squares, true);
  return squares;
}

}  // namespace robreg
