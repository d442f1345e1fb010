#include "solvers/simplex/basis.hpp"

#include "numeric/linear_algebra.hpp"

namespace robreg {

// The steps are accurate while they miss their rows by less than this.
constexpr double step_error = 1e-11;

void Basis::reset(const Metric& metric, size_t k) {
  metric_ = &metric;
  k_ = k;
  vacancies_ = k;
  rows_.assign(k, vacant);
  predictors_ = metric.factor;
  gains_.resize(padded(k));
  lengths_.assign(padded(k), 1);
  factors_.assign(padded(k), 0);
  sums_.resize(2 * k * Pack::size);
  change_.resize(k);
  steps_.assign(2 * k * padded(k), 0);
  for (size_t place = 0; place < k; ++place) {
    for (size_t j = 0; j <= place; ++j) steps_[at(place, j)] = metric.inverse[place * k + j];
    steps_[at(place, k + place)] = 1;
  }
}

void Basis::copy_step(size_t place, double sign, double* step) const {
  const double* own = &steps_[at(place, 0)];
  for (size_t entry = 0; entry < 2 * k_; ++entry) step[entry] = sign * own[entry * Pack::size];
}

void Basis::combine(const double* factors, std::span<double> out) {
  vectorised([=, k = k_, steps = steps_.data(), sums = sums_.data()] {
    for (size_t first = 0; first < k; first += Pack::size) {
      const Pack factor = Pack::load(factors + first);
      const double* own = steps + first * 2 * k;
      for (size_t entry = 0; entry < out.size(); ++entry) {
        Pack sum = factor * Pack::load(own + entry * Pack::size);
        if (first > 0) sum += Pack::load(sums + entry * Pack::size);
        if (first + Pack::size < k) {
          sum.store(sums + entry * Pack::size);
        } else {
          out[entry] = sum.sum();
        }
      }
    }
  });
}

double Basis::exchange(size_t place, const Sample& sample, Index row, double* step,
                       Values gradient) {
  vacancies_ -= static_cast<size_t>(rows_[place] == vacant);
  rows_[place] = row;
  double* x = &predictors_[place * k_];
  double pivot = 0;
  for (size_t j = 0; j < k_; ++j) {
    x[j] = sample.column(j)[row];
    pivot += x[j] * step[j];
  }
  vectorised([=, k = k_, steps = steps_.data(), gains = gains_.data(), lengths = lengths_.data()] {
    constexpr std::array<double, Pack::size> lanes{0, 1, 2, 3};
    const Pack per_pivot = 1 / pivot;
    Pack offset = Pack::load(lanes.data()) - static_cast<double>(place);
    for (size_t first = 0; first < k; first += Pack::size, offset += Pack::size) {
      double* own = steps + first * 2 * k;
      Pack rise;
      for (size_t j = 0; j < k; ++j) rise += x[j] * Pack::load(own + j * Pack::size);
      // The place's own step is replaced.
      const Pack kept = if_less(0.0, abs(offset), 1.0);
      const Pack share = if_less(0.0, abs(offset), rise, -1.0) * per_pivot;
      Pack gain;
      Pack length;
      for (size_t j = 0; j < k; ++j) {
        const Pack change = kept * Pack::load(own + j * Pack::size) - share * step[j];
        const Pack image = kept * Pack::load(own + (k + j) * Pack::size) - share * step[k + j];
        change.store(own + j * Pack::size);
        image.store(own + (k + j) * Pack::size);
        gain += gradient[j] * change;
        length += image * image;
      }
      gain.store(gains + first);
      length.store(lengths + first);
    }
  });
  return pivot;
}

void Basis::find_gains(Values gradient) {
  vectorised([=, k = k_, steps = steps_.data(), gains = gains_.data()] {
    for (size_t first = 0; first < k; first += Pack::size) {
      Pack gain;
      for (size_t j = 0; j < k; ++j)
        gain += gradient[j] * Pack::load(steps + first * 2 * k + j * Pack::size);
      gain.store(gains + first);
    }
  });
}

bool Basis::restore_accuracy() {
  if (vacancies_ > 0 && !metric_->is_plain) return true;
  const size_t k = k_;
  // Unequal factors, so that the errors of a regular design do not cancel.
  for (size_t place = 0; place < k; ++place) factors_[place] = 1 / static_cast<double>(place + k);
  combine(factors_.data(), change_);
  bool accurate = true;
  for (size_t place = 0; place < k; ++place) {
    const double miss = dot(predictors(place), change_.data(), k) - factors_[place];
    accurate = accurate && std::abs(miss) < step_error * factors_[0];
  }
  if (accurate) return true;
  Vector steps(k * k);
  for (size_t place = 0; place < k; ++place) {
    for (size_t j = 0; j < k; ++j) steps[j * k + place] = predictors(place)[j];
  }
  if (!invert(steps, k)) return false;
  for (size_t place = 0; place < k; ++place) {
    std::ranges::fill(change_, 0);
    for (size_t j = 0; j < k; ++j) {
      const double entry = steps[place * k + j];
      steps_[at(place, j)] = entry;
      for (size_t a = 0; a <= j; ++a) change_[a] += metric_->factor[j * k + a] * entry;
    }
    for (size_t a = 0; a < k; ++a) steps_[at(place, k + a)] = change_[a];
    lengths_[place] = dot(change_.data(), change_.data(), k);
  }
  return true;
}

void Basis::solve(const Sample& sample, std::span<double> coef) {
  bool level = true;
  for (size_t place = 0; place < k_; ++place) {
    factors_[place] = sample.y()[rows_[place]];
    level = level && factors_[place] == factors_[0] && predictors(place)[0] == 1;
  }
  if (level) {
    // Ties in the response often give this, and its slopes are exactly 0.
    std::ranges::fill(coef, 0);
    coef[0] = factors_[0];
    return;
  }
  combine(factors_.data(), coef);
  for (size_t place = 0; place < k_; ++place)
    factors_[place] -= dot(predictors(place), coef.data(), k_);
  combine(factors_.data(), change_);
  for (size_t j = 0; j < k_; ++j) coef[j] += change_[j];
}

}  // namespace robreg
