// What a `HatBasis` learns of its rows' unequal errors.
#include "inference/hat_basis.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/moments.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// A level of so many rows or fewer may well be tight by chance.
constexpr double least_rows = 5;
// In scales: where MM's weights reach 0.
constexpr double largest_residual = 4.685;

/// The squared residuals over their mean. Gross ones are cut off.
Vector relative_squares(const FittedGroup& group, const Columns& table) {
  const bool has_precisions = group.data.weight_type == WeightType::precision;
  Vector squares(table.rows());
  for (size_t i = 0; i < squares.size(); ++i) {
    const double precision = has_precisions ? group.data.weights[i] : 1;
    squares[i] = std::min(precision * square(group.fit->residuals[i] / group.fit->scale),
                          square(largest_residual));
  }
  const double mean = weighted_mean(table.weighted(squares.data()));
  for (double& value : squares) value = mean > 0 ? value / mean : 1;
  return squares;
}

}  // namespace

Columns HatBasis::at_full_weight(const Data& data) const {
  const double most = std::ranges::max(leverages_);
  Columns full;
  full.copy(table_);
  Vector row(k());
  for (size_t i = 0; i < rows(); ++i) {
    if (root_weights_[i] > 0) {
      for (size_t j = 0; j < k(); ++j) row[j] = table_.column(j)[i] / root_weights_[i];
    } else {
      row[0] = 1;
      std::ranges::copy_backward(data.x.subspan(i * data.predictors, data.predictors), row.end());
      contrast_to_basis(row);
    }
    const double leverage = given_weights_[i] * dot(row.data(), row.data(), k());
    const double factor = std::sqrt(given_weights_[i]) * square(std::min(most / leverage, 1.0));
    for (size_t j = 0; j < k(); ++j) full.column(j)[i] = leverage < infinity ? factor * row[j] : 0;
  }
  return full;
}

void HatBasis::learn_variances(const FittedGroup& group, const Columns& deviations) {
  // There a fitted value's variance would show the correlation instead.
  if (is_clustered()) return;
  Vector covariance;
  if (group.is_reweighted() && group.fit->scale > 0) {
    Vector squares = relative_squares(group, table_);
    covariance = weighted_gram(table_, squares);
    const Columns full = at_full_weight(group.data);
    for (size_t i = 0; i < rows(); ++i) squares[i] *= error_variances_[i];
    full_gram_ = weighted_gram(full, Values(error_variances_).first(rows()));
    noise_gram_ = weighted_gram(full, squares);
  } else {
    covariance = weighted_gram(deviations, Vector(deviations.rows(), 1));
  }
  Vector variances(rows());
  Vector image;
  for (size_t j = 0; j < k(); ++j) {
    combine({&covariance[j * k()], k()}, image);
    for (size_t i = 0; i < rows(); ++i) variances[i] += image[i] * table_.column(j)[i];
    allow_interrupt(rows() * k());
  }
  for (size_t i = 0; i < rows(); ++i) variances[i] /= leverages_[i] > 0 ? leverages_[i] : 1;
  const double mean = weighted_mean(table_.weighted(variances.data()));
  for (size_t i = 0; mean > 0 && i < rows(); ++i) {
    const double least = has_residual_variances() ? std::min(least_rows * leverages_[i], 1.0) : 1;
    error_variances_[i] *= std::max(variances[i] / mean, least);
  }
}

double HatBasis::relative_noise(Values directions) const {
  if (!has_residual_variances()) return 1;
  double all = 0;
  double noise = 0;
  for (size_t first = 0; first < directions.size(); first += k()) {
    all += quadratic_form(full_gram_, directions.subspan(first, k()));
    noise += quadratic_form(noise_gram_, directions.subspan(first, k()));
  }
  return all > 0 ? std::sqrt(std::max(noise, 0.0) / all) : 1;
}

}  // namespace robreg
