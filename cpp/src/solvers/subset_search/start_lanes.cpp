#include "solvers/subset_search/start_lanes.hpp"

#include "parallel/interrupt.hpp"

namespace robreg {

constexpr int largest_finite_key = 0x7f7f;
// Weights are scaled down and truncated, so that their sum fits into 16 bits.
constexpr double most_key_weight = 30000;
// Keeps rounding from lifting a whole weight to the next.
constexpr double weight_slack = 1e-6;

bool StartLanes::within(double radius, Values coef, Values other) const {
  constexpr size_t probes = 8;
  double slack = probes * radius;
  for (size_t probe = 0; probe < probes && slack > 0; ++probe) {
    const double* row = &table_[probe * rows_ / probes * (k_ + 2)];
    slack -= std::abs(dot(row, coef.data(), k_) - dot(row, other.data(), k_));
  }
  return slack > 0;
}

void StartLanes::load(const Sample& sample, Values starts, double kept) {
  starts_ = starts;
  load_rows(sample, kept);
  ensure_size(coef_, k_ * lane_count);
  per_unit_ = 1 / key_unit(sample);
}

void StartLanes::load_rows(const Sample& sample, double kept) {
  kept_ = kept;
  rows_ = sample.rows();
  k_ = sample.k();
  has_ones_ = sample.has_ones();
  total_ = sample.total;
  least_square_ = square(sample.zero());
  table_.resize(rows_ * (k_ + 2));
  key_weights_.assign(rows_ + 1, 0);
  const double per_weight =
      sample.fractional ? most_key_weight / total_ : std::min(1.0, most_key_weight / total_);
  double key_total = 0;
  for (size_t i = 0; i < rows_; ++i) {
    for (size_t j = 0; j < k_ + 2; ++j)
      table_[i * (k_ + 2) + j] = std::clamp(sample.column(j)[i], -gross, gross);
    key_weights_[i] = static_cast<std::int16_t>(sample.weights()[i] * per_weight);
    key_total += key_weights_[i];
  }
  nonzero_.resize(k_);
  for (size_t j = 0; j < k_; ++j) {
    nonzero_[j].clear();
    for (Index i = 0; i < rows_; ++i) {
      if (sample.column(j)[i] != 0) nonzero_[j].push_back(i);
    }
  }
  kept_keys_ = static_cast<std::int16_t>(std::ceil(kept_ / total_ * key_total - weight_slack));
  ensure_size(residuals_, rows_ * lane_count);
  ensure_size(weights_, rows_ * lane_count);
  ensure_size(keys_, (rows_ + 1) * lane_count);
  ensure_size(gram_, (k_ + 1) * k_ * lane_count);
}

/// Keys are rounded relative to a typical squared residual, so that they ignore the data's units.
double StartLanes::key_unit(const Sample& sample) {
  double least = gross;
  const size_t count = starts_.size() / k_;
  for (size_t trial = 0; trial < 8; ++trial) {
    plain_residuals_.update(sample, &starts_[trial * count / 8 * k_]);
    least = std::min(least, select_.at(sample.weighted(plain_residuals_.sizes()), kept_).value);
  }
  // Not a round factor, which would put that very residual on the edge between two keys.
  return 1.2345678 * std::max(square(least), least_square_);
}

void StartLanes::choose(std::span<const Index> chosen) {
  for (size_t lane = 0; lane < lane_count; ++lane) {
    const size_t start = chosen[std::min(lane, chosen.size() - 1)];
    for (size_t j = 0; j < k_; ++j) coef_[j * lane_count + lane] = starts_[start * k_ + j];
  }
  find_residuals();
}

void StartLanes::find_residuals() { has_ones_ ? subtract_fits<true>() : subtract_fits<false>(); }

template <bool has_ones>
void StartLanes::subtract_fits() {
  vectorised(
      [rows = rows_, k = k_, table = table_.data(), coef = coef_.data(), out = residuals_.data()] {
        for (size_t i = 0; i < rows; ++i) {
          const double* row = table + i * (k + 2);
          LanePacks values;
          for (size_t q = 0; q < lane_packs; ++q) {
            // A column of ones needs no product, and is never alone.
            values[q] =
                has_ones ? row[k] - lanes_at(coef, 0, q) - row[1] * lanes_at(coef, 1, q) : row[k];
          }
          for (size_t j = has_ones ? 2 : 0; j < k; ++j) {
            for (size_t q = 0; q < lane_packs; ++q)
              values[q] = values[q] - row[j] * lanes_at(coef, j, q);
          }
          for (size_t q = 0; q < lane_packs; ++q) set_lanes(out, i, q, values[q]);
        }
      });
  allow_interrupt(rows_ * k_ * k_);
}

LaneValues StartLanes::squared_quantiles() {
  const auto found =
      vectorised([rows = rows_, per_unit = per_unit_, residuals = residuals_.data(),
                  keys = keys_.data(), weights = key_weights_.data(), kept = kept_keys_] {
        // Positive floats sort as their bits do. A key is the exponent and 7 bits of the mantissa.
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

LaneValues StartLanes::trimmed_sums(const LaneValues& limits) const {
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
      set_lanes(result.data(), 0, q, sums[q] - (total_ - kept_) * lanes_at(limits.data(), 0, q));
    }
    return result;
  });
}

void StartLanes::keep_smallest(const LaneValues& limits) {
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

void StartLanes::weigh_by_bisquare(double cutoff, double target, LaneValues& variances,
                                   bool newton) {
  vectorised([=, rows = rows_, k = k_, least = least_square_, table = table_.data(),
              residuals = residuals_.data(), out = weights_.data(), squares = variances.data()] {
    for (size_t q = 0; q < lane_packs; ++q) {
      const Pack variance = lanes_at(squares, 0, q);
      const Pack per_limit = 1.0 / (square(cutoff) * variance);
      Pack rho;
      Pack slope;
      for (size_t i = 0; i < rows; ++i) {
        const double own = table[i * (k + 2) + k + 1];
        const Pack residual = lanes_at(residuals, i, q);
        const Pack u2 = min(residual * residual * per_limit, 1.0);
        const Pack weight = own * (1.0 - u2) * (1.0 - u2);
        set_lanes(out, i, q, weight);
        rho += own - weight * (1.0 - u2);
        slope += weight * u2;
      }
      const Pack factor =
          newton ? 1.0 / min(max(1.0 + (target - rho) / (3.0 * slope), 0.25), 4.0) : rho / target;
      set_lanes(squares, 0, q, max(variance * factor, least));
    }
  });
}

/// Rows 0 to k - 1 get the normal equations, and row k their right side.
void StartLanes::sum_products(size_t count) {
  vectorised([count, rows = rows_, k = k_, table = table_.data(), residuals = residuals_.data(),
              weights = weights_.data(), gram = gram_.data(), nonzero = nonzero_.data()] {
    for (size_t a = 0; a < count; ++a) {
      if (a == k) {
        for (size_t i = 0; i < rows * lane_count; ++i) weights[i] *= residuals[i];
      }
      for (size_t b = 0; b <= a && b < k; ++b) {
        LanePacks sums;
        for (const Index i : nonzero[a < k && nonzero[a].size() < nonzero[b].size() ? a : b]) {
          const double* row = table + i * (k + 2);
          const Pack product = (a < k ? row[a] : 1) * row[b];
          for (size_t q = 0; q < lane_packs; ++q) sums[q] += product * lanes_at(weights, i, q);
        }
        for (size_t q = 0; q < lane_packs; ++q) set_lanes(gram, a * k + b, q, sums[q]);
      }
    }
  });
}

void StartLanes::step() {
  sum_products(k_ + 1);
  vectorised([k = k_, gram = gram_.data(), coef = coef_.data()] {
    for (size_t q = 0; q < lane_packs; ++q) solve_lanes(gram, k, q);
    for (size_t i = 0; i < k * lane_count; ++i) coef[i] += gram[k * k * lane_count + i];
  });
  find_residuals();
}

}  // namespace robreg
