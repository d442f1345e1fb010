#include "solvers/reweighting/fixed_scale.hpp"

#include "statistics/workspace.hpp"

namespace robreg {
namespace {

constexpr int huber_steps = 3;
// In scales. Newton's method squares the error, so a step this short leaves a negligible one.
constexpr double exact_move = 1e-6;
constexpr double rough_move = 1e-3;
// In limits. The curvature has hardly changed after a shorter step.
constexpr double chord_move = 0.1;
// In scales. Newton's method is tried once the steps are shorter than this.
constexpr double close_move = 0.5;
// In limits. The loss is too smooth to have a second minimum with no fitted value further away.
constexpr double same_basin = 0.1;

// A fence lies at four times the distance from the median that holds 90% of a column: 6.6 standard
// deviations for a normal predictor, and beyond 99% of a lognormal one.
constexpr double bulk_share = 0.9;
constexpr double fence_in_bulks = 4;
// The column of a power or a spline stretches its variable's ordinary tail, up to a cube.
constexpr double most_bulks = fence_in_bulks * fence_in_bulks * fence_in_bulks;

/// Above `fence_in_bulks` only if the bulk reaches further beyond the quartiles than that of a
/// lognormal predictor. Each quartile is the median of the values on its side of the centre.
double bulks_for_tail(const Weighted& values, double centre, double bulk, Selector& select) {
  const double below = values.count_if([=](double value) { return value < centre; });
  const double above = values.count_if([=](double value) { return value > centre; });
  const auto middle = [](double count) { return std::max(Selector::middle_rank(count), 1.0); };
  const double low = select.at(values, middle(below)).value;
  const double high = select.at(values, values.total + 1 - middle(above)).value;
  const double reach = bulk / std::max(centre - low, high - centre);
  return std::clamp(square(reach) / 2, fence_in_bulks, most_bulks);
}

}  // namespace

FixedScaleDescent::FixedScaleDescent(bool rough)
    : settled_move_(rough ? rough_move : exact_move),
      basin_radius_(rough ? same_basin : 0),
      steps_(rough ? chord_move : 0) {}

bool FixedScaleDescent::run(const Sample& sample, const Sample& trusted, double scale,
                            double cutoff, std::span<double> coef) {
  // The minima are judged as the S search would judge them. The efficient loss is so nearly
  // quadratic that it can prefer a fit through a cluster of leverage points.
  const double strict_limit = half_breakdown_cutoff * scale;
  const bool converged = descend(sample, scale, cutoff, coef);
  const double loss = sum_rho(sample, residuals_, strict_limit).rho;
  rival_.assign(coef.begin(), coef.end());
  if (!step_to_huber_fit(trusted, scale, basin_radius_ * cutoff * scale, rival_)) return converged;
  const bool rival_converged = descend(sample, scale, cutoff, rival_);
  const double rival_loss = sum_rho(sample, residuals_, strict_limit).rho;
  if (!(rival_loss < loss - settled_move_ * sample.total)) return converged;
  std::ranges::copy(rival_, coef.begin());
  return rival_converged;
}

bool FixedScaleDescent::descend(const Sample& sample, double scale, double cutoff,
                                std::span<double> coef) {
  residuals_.update(sample, coef.data());
  double move = 0;
  for (int step = 0; step < irls_steps; ++step) {
    move = steps_.step(sample, cutoff * scale, step, move < close_move * scale, coef, residuals_);
    if (move <= settled_move_ * scale) return true;
  }
  return false;
}

/// False as soon as a step ends within `radius` of the fit that it set out from.
bool FixedScaleDescent::step_to_huber_fit(const Sample& sample, double scale, double radius,
                                          std::span<double> coef) {
  const size_t size = sample.stride();
  double* weights = ensure_size(weights_, size);
  residuals_.update(sample, coef.data());
  origin_.assign(residuals_.values(), residuals_.values() + size);
  // The matrix of least squares bounds Huber's curvature, so it serves for his steps too.
  const bool same_matrix =
      least_squares_.reweighted_step(sample, sample.weights(), residuals_, coef.data()) &&
      radius > 0 && has_costly_matrix(sample);
  for (int step = 0; step < huber_steps; ++step) {
    residuals_.update(sample, coef.data());
    const double distance = vectorised(
        [=, own = sample.weights(), values = residuals_.values(), origin = origin_.data()] {
          Pack negated;
          for (size_t i = 0; i < size; i += Pack::size) {
            const Pack residual = Pack::load(values + i);
            (Pack::load(own + i) * min(huber_bend * scale / abs(residual), 1.0)).store(weights + i);
            negated = min(-abs(residual - Pack::load(origin + i)), negated);
          }
          return -negated.least();
        });
    if (step > 0 && distance < radius) return false;
    least_squares_.reweighted_step(sample, weights, residuals_, coef.data(), same_matrix);
  }
  return true;
}

LeverageWeights::LeverageWeights(const CountedSample& sample) {
  Workspace work;
  Vector buffer;
  for (const size_t j : sample.predictor_columns()) {
    const Weighted values = sample.weighted(sample.unscaled(j, buffer));
    const double centre = work.select.median(values);
    const Weighted distances = work.distances(values, centre);
    // Values at the centre do not count, or a dummy or an interaction could have no bulk.
    const double at_centre = distances.count_if([](double distance) { return distance == 0; });
    const double rank = at_centre + guarded_floor(bulk_share * (sample.n() - at_centre));
    const double bulk = work.select.at(distances, rank).value;
    const double furthest = std::ranges::max(Values(distances.values, distances.size));
    if (!(bulk > 0 && furthest > fence_in_bulks * bulk)) continue;
    const double fence = bulk * bulks_for_tail(values, centre, bulk, work.select);
    if (furthest > fence) fences_.push_back({j, centre, fence});
  }
}

double LeverageWeights::of(const Sample& sample, size_t row) const {
  double nearness = 1;
  for (const Fence& fence : fences_) {
    const double value = sample.column(fence.column)[row] / sample.factor(row);
    const double distance = std::abs(value - fence.centre);
    if (distance > fence.distance) nearness = std::min(nearness, fence.distance / distance);
  }
  // A row's influence grows as its squared distance, so the weight must fall faster than that.
  return square(square(nearness));
}

const Sample& LeverageWeights::apply(const Sample& sample) {
  if (fences_.empty()) return sample;
  weighted_ = sample;
  weighted_.total = 0;
  for (size_t i = 0; i < sample.rows(); ++i) {
    weighted_.weights()[i] *= of(sample, i);
    weighted_.total += weighted_.weights()[i];
  }
  return weighted_;
}

}  // namespace robreg
