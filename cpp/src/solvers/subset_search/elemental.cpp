#include "solvers/subset_search/elemental.hpp"

#include <algorithm>
#include <numeric>

#include "parallel/interrupt.hpp"

namespace robreg {

// A row depends on the chosen ones if eliminating them leaves at most this share of its size.
constexpr double least_own_share = 1e-10;

void ElementalFits::start(const Sample& sample, size_t count, size_t all_up_to,
                          RandomStream random) {
  sample_ = &sample;
  random_ = random;
  const size_t k = sample.k();
  double sets = 1;
  for (size_t j = 0; j < k; ++j) {
    sets = sets * (static_cast<double>(sample.rows()) - static_cast<double>(j)) /
           static_cast<double>(j + 1);
  }
  exhaustive_ = sets <= static_cast<double>(all_up_to);
  remaining_ = exhaustive_ ? static_cast<size_t>(std::llround(sets)) : count;
  echelon_.resize(k * (k + 1));
  pivots_.resize(k);
  chosen_.resize(k);
  // One before the first combination.
  std::iota(chosen_.begin(), chosen_.end(), 0);
  --chosen_.back();
  if (!exhaustive_) urn_.assign(Values(sample.weights(), sample.rows()));
}

bool ElementalFits::next(double* coef) {
  while (remaining_ > 0) {
    --remaining_;
    if (exhaustive_ ? next_combination() : draw()) {
      back_substitute(coef);
      return true;
    }
  }
  return false;
}

bool ElementalFits::next_combination() {
  const size_t k = chosen_.size();
  size_t place = k - 1;
  while (place > 0 && chosen_[place] + (k - place) == sample_->rows()) --place;
  ++chosen_[place];
  for (++place; place < k; ++place) chosen_[place] = chosen_[place - 1] + 1;
  for (place = 0; place < k; ++place) {
    if (!accept(chosen_[place], place)) return false;
  }
  return true;
}

bool ElementalFits::draw() {
  const auto rows = static_cast<Index>(sample_->rows());
  for (size_t place = 0; place < chosen_.size(); ++place) {
    Index row = 0;
    bool found = false;
    for (int attempt = 0; attempt < 20 && !found; ++attempt) {
      row = urn_.draw(random_);
      found = accept(row, place);
    }
    // The rows that are still needed are rare, so look through all.
    for (Index step = 1; step < rows && !found; ++step) {
      found = accept((row + step) % rows, place);
      allow_interrupt(place * place);
    }
    if (!found) {
      remaining_ = 0;
      return false;
    }
  }
  allow_interrupt(echelon_.size() * chosen_.size());
  return true;
}

bool ElementalFits::accept(Index row, size_t place) {
  const size_t k = chosen_.size();
  chosen_[place] = row;
  if (sample_->is_line())
    return place == 0 || sample_->predictor(0)[row] != sample_->predictor(0)[chosen_[0]];
  double* reduced = &echelon_[place * (k + 1)];
  for (size_t j = 0; j <= k; ++j) reduced[j] = sample_->column(j)[row];
  const auto by_size = [](double value) { return std::abs(value); };
  const double size = std::abs(std::ranges::max(Values(reduced, k), {}, by_size));
  for (size_t earlier = 0; earlier < place; ++earlier) {
    const double* other = &echelon_[earlier * (k + 1)];
    const double factor = reduced[pivots_[earlier]];
    if (factor == 0) continue;  // As it mostly is with dummies.
    for (size_t j = 0; j <= k; ++j) reduced[j] -= factor * other[j];
  }
  const double* largest = std::ranges::max_element(reduced, reduced + k, {}, by_size);
  const double pivot = *largest;
  if (!(std::abs(pivot) > least_own_share * size)) return false;
  pivots_[place] = static_cast<size_t>(largest - reduced);
  for (size_t j = 0; j <= k; ++j) reduced[j] /= pivot;
  return true;
}

void ElementalFits::back_substitute(double* coef) const {
  const size_t k = chosen_.size();
  if (sample_->is_line()) {
    const double* x = sample_->predictor(0);
    const double* y = sample_->y();
    const Index near = std::abs(x[chosen_[0]]) < std::abs(x[chosen_[1]]) ? chosen_[0] : chosen_[1];
    const double slope = (y[chosen_[1]] - y[chosen_[0]]) / (x[chosen_[1]] - x[chosen_[0]]);
    sample_->slopes({coef, k})[0] = slope;
    sample_->intercept({coef, k}) = y[near] - slope * x[near];
    return;
  }
  for (size_t place = k; place-- > 0;) {
    const double* reduced = &echelon_[place * (k + 1)];
    double value = reduced[k];
    for (size_t later = place + 1; later < k; ++later)
      value -= reduced[pivots_[later]] * coef[pivots_[later]];
    coef[pivots_[place]] = value;
  }
}

}  // namespace robreg
