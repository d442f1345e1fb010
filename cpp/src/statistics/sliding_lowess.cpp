#include "statistics/sliding_lowess.hpp"

#include <optional>

#include "numeric/simd.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// The tricube has degree 9, and a line needs its moments up to the second.
constexpr size_t powers = 12;
// In bandwidths. Further from their origin the power sums lose digits fast.
constexpr double most_drift = 0.25;
// A sum this small beside the terms that went into it has lost four digits.
constexpr double least_share = 1e-4;

/// The rows with weight are those from `first` to `end`. Those from `middle` on lie to the right.
struct Window {
  size_t first = 0;
  size_t middle = 0;
  size_t end = 0;
};

/// Pascal's triangle from a row on: it moves the origin of power sums. A template, to be unrolled.
template <size_t row>
void shift_powers(std::array<Pack, powers>& sums, const Pack& shift) {
  for (size_t d = powers - 1; d >= row; --d) sums[d] = sums[d] - shift * sums[d - 1];
  if constexpr (row + 1 < powers) shift_powers<row + 1>(sums, shift);
}

/// The sums of powers of x, times the robustness and times that and y, on the left and the right.
class PowerSums {
 public:
  explicit PowerSums(const LowessLine& line) : line_(line) {}

  void move_to(const Window& window, double point, double bandwidth) {
    const bool is_near = is_usable_ && std::abs(point - origin_) <= most_drift * unit_;
    if (is_near) slide(window);
    // A gross outcome leaves its rounding error behind.
    if (is_near && outcomes_held_ >= least_share * outcomes_added_) return;
    sums_.fill(Pack());
    window_ = {window.first, window.first, window.first};
    origin_ = point;
    unit_ = bandwidth > 0 ? bandwidth : 1;
    is_usable_ = bandwidth > 0;
    weight_added_ = outcomes_added_ = outcomes_held_ = 0;
    slide(window);
  }

  /// Nothing if the weights are too small beside the sums.
  std::optional<double> fit(double point, double bandwidth) {
    if (weight_added_ == 0) return not_a_number;
    const double cube = bandwidth > 0 ? square(unit_ / bandwidth) * unit_ / bandwidth : 0;
    const auto [weights, outcomes] = tricube_moments((point - origin_) / unit_, cube);
    if (!(weights[0] > least_share * weight_added_)) {
      is_usable_ = false;
      return {};
    }
    const double offset = weights[1] / weights[0];
    const double mean = outcomes[0] / weights[0];
    const double variance = weights[2] / weights[0] - square(offset);
    if (bandwidth == 0 || !(variance > square(line_.least_deviation / unit_))) return mean;
    return mean - offset * (outcomes[1] / weights[0] - offset * mean) / variance;
  }

 private:
  void slide(const Window& to) {
    for (; window_.end < to.end; ++window_.end) add(window_.end, 0, 1);
    for (; window_.middle < to.middle; ++window_.middle) add(window_.middle, 1, -1);
    for (; window_.first < to.first; ++window_.first) add(window_.first, -1, 0);
  }

  void add(size_t row, double left, double right) {
    const double weight = line_.robustness[row];
    const double outcome = weight * line_.y[row];
    outcomes_held_ += (left + right) * std::abs(outcome);
    if (right > 0) {
      weight_added_ += weight;
      outcomes_added_ += std::abs(outcome);
    }
    const double u = (line_.x[row] - origin_) / unit_;
    Pack term;
    term.lanes = Pack::Lanes{left * weight, left * outcome, right * weight, right * outcome};
    for (Pack& sum : sums_) {
      sum += term;
      term = term * u;
    }
  }

  /// The moments 0 to 2 about `shift`, of the weights and of the weighted outcomes.
  [[nodiscard]] std::array<std::array<double, 3>, 2> tricube_moments(double shift,
                                                                     double cube) const {
    std::array<Pack, powers> about;
    for (size_t d = 0; d < powers; ++d) about[d] = sums_[d] - (d > 0 ? shift * sums_[d - 1] : 0.0);
    shift_powers<2>(about, shift);
    Pack factor;
    factor.lanes = Pack::Lanes{cube, cube, -cube, -cube};
    std::array<std::array<double, 3>, 2> moments{};
    for (size_t d = 0; d < 3; ++d) {
      const Pack sides =
          about[d] +
          factor * (3.0 * about[d + 3] + factor * (3.0 * about[d + 6] + factor * about[d + 9]));
      moments[0][d] = sides.lanes[0] + sides.lanes[2];
      moments[1][d] = sides.lanes[1] + sides.lanes[3];
    }
    return moments;
  }

  const LowessLine& line_;
  std::array<Pack, powers> sums_;
  Window window_;
  double origin_ = 0;
  double unit_ = 1;
  bool is_usable_ = false;
  double weight_added_ = 0;
  double outcomes_added_ = 0;
  double outcomes_held_ = 0;
};

void slide_along(const LowessLine& line, const std::function<double(double)>& directly,
                 std::span<double> fitted) {
  const Values x = line.x;
  const size_t count = line.neighbours;
  PowerSums sums(line);
  Window window;
  size_t nearest = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const double point = x[i];
    if (i > 0 && point == x[i - 1]) {
      fitted[i] = fitted[i - 1];
      continue;
    }
    while (nearest + count < x.size() && point - x[nearest] > x[nearest + count] - point) ++nearest;
    const double bandwidth = std::max(point - x[nearest], x[nearest + count - 1] - point);
    const auto has_weight = [&](size_t row) {
      return x[row] == point || std::abs(x[row] - point) < bandwidth * (1 - boundary_slack);
    };
    window.middle = i;
    window.end = std::max(window.end, i);
    while (!has_weight(window.first)) ++window.first;
    while (window.end < x.size() && has_weight(window.end)) ++window.end;
    sums.move_to(window, point, bandwidth);
    const std::optional<double> value = sums.fit(point, bandwidth);
    fitted[i] = value ? *value : directly(point);
    allow_interrupt(powers);
  }
}

}  // namespace

void sliding_lowess(const LowessLine& line, const std::function<double(double)>& directly,
                    std::span<double> fitted) {
  vectorised([&] { slide_along(line, directly, fitted); });
}

}  // namespace robreg
