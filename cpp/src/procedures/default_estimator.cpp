#include "procedures/default_estimator.hpp"

#include "inference/ties.hpp"
#include "numeric/checks.hpp"

namespace robreg {
namespace {

// Half way to the excess at which an S scale is 0. From here on MM has the larger simulated error.
constexpr double most_excess = 0.25;

/// Judged by what the k heaviest, through which a fit can pass, hold of the others' due weight.
bool has_heavy_rows(const Data& data) {
  const size_t k = data.coefficients();
  if (data.weight_type != WeightType::sampling || data.y.size() <= k) return false;
  Vector shares = loss_weights(data);
  const auto lighter = shares.begin() + static_cast<std::ptrdiff_t>(k);
  std::ranges::nth_element(shares, lighter, std::greater<>());
  const double excess = std::reduce(shares.begin(), lighter) - static_cast<double>(k);
  return excess > most_excess * static_cast<double>(shares.size() - k);
}

}  // namespace

DefaultEstimator choose_estimator(std::span<const Data> groups, bool for_slope) {
  require(!groups.empty(), "there is no group");
  Ties ties = Ties::few;
  for (const Data& data : groups) ties = std::max(ties, outcome_ties(data));
  if (ties >= Ties::near_an_end) return DefaultEstimator::tied_mm;
  if (std::ranges::any_of(groups, has_heavy_rows)) return DefaultEstimator::huber;
  const Data& first = groups[0];
  const bool counts_rows = first.weights.empty() || first.weight_type == WeightType::frequency;
  if (!(for_slope && first.intercept && first.predictors == 1 && counts_rows))
    return DefaultEstimator::mm;
  return ties == Ties::few ? DefaultEstimator::theil_sen : DefaultEstimator::mm_for_ties;
}

std::shared_ptr<const Estimator> make_estimator(DefaultEstimator choice) {
  if (choice == DefaultEstimator::theil_sen) return make_estimator("theil_sen");
  if (choice == DefaultEstimator::huber) return make_estimator("huber");
  return make_estimator("mm", {{"tied", choice == DefaultEstimator::tied_mm}});
}

}  // namespace robreg
