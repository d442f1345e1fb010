#include "model/sample.hpp"

#include "numeric/linear_algebra.hpp"
#include "parallel/helpers.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// A row must stand out from the others by this share to show the rank beyond doubt.
constexpr double plainly_independent = 0.03;
// A column is dependent if at most this share of it is its own: more if an offset has cost digits.
constexpr double least_rank_tolerance = 1e-7;
constexpr double most_rank_tolerance = 1e-3;
// The rounding error that a fitted value inherits from the coefficients, as a share of their size.
constexpr double coef_rounding = 1e-14;

/// Positive, also for a row of zeros.
double largest_in_row(const Sample& sample, size_t row) {
  double largest = std::numeric_limits<double>::min();
  for (size_t j = 0; j < sample.k(); ++j)
    largest = std::max(largest, std::abs(sample.column(j)[row]));
  return largest;
}

/// Usually a few rows show at once that the design has full rank.
bool plainly_full_rank(const Sample& sample) {
  const size_t k = sample.k();
  const size_t step = std::max<size_t>(1, sample.rows() / (8 * k));
  OrthonormalBasis basis;
  basis.reset(k);
  Vector row(k);
  for (size_t i = 0; i < sample.rows() && basis.rank() < k; i += step) {
    const double largest = largest_in_row(sample, i);
    for (size_t j = 0; j < k; ++j) row[j] = sample.column(j)[i] / largest;
    basis.extend(row.data(), plainly_independent);
    allow_interrupt(k * k);
  }
  return basis.rank() == k;
}

}  // namespace

std::optional<size_t> Sample::dependent_predictor() const {
  if (is_line()) {
    const Values x(predictor(0), rows());
    if (std::ranges::all_of(x, [=](double value) { return value == x[0]; })) return 0;
    return {};
  }
  if (large_factor ? !large_factor.leverages(weights()).empty() : plainly_full_rank(*this))
    return {};
  // Rows are scaled alike, or one gross leverage point would make any two columns look collinear.
  Columns scaled;
  scaled.copy(*this);
  for (size_t i = 0; i < rows(); ++i) {
    const double largest = largest_in_row(*this, i);
    for (size_t j = 0; j < k(); ++j) scaled.column(j)[i] /= largest;
  }
  Vector factor;
  const double tolerance = std::clamp(design->precision, least_rank_tolerance, most_rank_tolerance);
  const size_t rank = orthonormalise(scaled, 0, k(), factor, tolerance);
  return rank < k() ? std::optional(rank - first_predictor()) : std::nullopt;
}

const double* Sample::unscaled(size_t j, Vector& buffer) const {
  if (!design->is_scaled()) return column(j);
  double* values = filled(buffer, stride());
  for (size_t i = 0; i < rows(); ++i) values[i] = design->unscaled.column(j)[origins[i]];
  return values;
}

Vector Sample::leverages() const {
  Vector diagonal = large_factor ? large_factor.leverages(weights()) : Vector();
  if (!diagonal.empty()) return diagonal;
  Columns basis;
  basis.copy(*this);
  Vector factor;
  const size_t rank = orthonormalise(basis, 0, k(), factor);
  return squared_lengths(basis, rank);
}

double Residuals::update(const Sample& sample, const double* coef) {
  const size_t size = sample.stride();
  double* fitted = ensure_size(fitted_, size);
  double* values = ensure_size(values_, size);
  double* sizes = ensure_size(sizes_, size);
  double coef_size = 1;
  for (size_t j = 0; j < sample.k(); ++j) coef_size += std::abs(coef[j]);
  const LargeFactor& factor = sample.large_factor;
  const bool has_levels = factor.count > 0;
  const double* columns = has_levels ? factor.rest.column(0) : sample.column(0);
  const size_t k = sample.k() - factor.count;
  const double* levels = coef + factor.first;
  if (has_levels) {
    other_coef_.resize(k);
    for (size_t j = 0; j < k; ++j) other_coef_[j] = coef[factor.place_of(j)];
    coef = other_coef_.data();
  }
  allow_interrupt(size * k);
  const auto update_rows = [&](size_t first, size_t end) {
    // The levels' part of the fit waits where the residuals will go.
    for (size_t i = first; has_levels && i < end; ++i)
      values[i] = levels[factor.levels[i]] * columns[k * size + i];
    return vectorised([=, y = sample.y()] {
      Pack negated;  // Minus the longest move, because a pack offers only its least lane.
      const auto update = [&](size_t i, auto packs) {
        std::array<Pack, packs> sums;
        for (size_t q = 0; has_levels && q < packs; ++q) sums[q] = lanes_at(values + i, 0, q);
        for (size_t j = 0; j < k; ++j) {
          for (size_t q = 0; q < packs; ++q)
            sums[q] += coef[j] * lanes_at(columns + j * size + i, 0, q);
        }
        for (const Pack& sum : sums) {
          negated = min(sum_rounding * abs(sum) - abs(sum - Pack::load(fitted + i)), negated);
          sum.store(fitted + i);
          const Pack residual = Pack::load(y + i) - sum;
          residual.store(values + i);
          abs(residual).store(sizes + i);
          i += Pack::size;
        }
      };
      size_t i = first;
      for (; i + lane_count <= end; i += lane_count)
        update(i, std::integral_constant<size_t, lane_packs>());
      for (; i < end; i += Pack::size) update(i, std::integral_constant<size_t, 1>());
      return -negated.least();
    });
  };
  const double move = join_blocks(size, update_rows, std::ranges::max);
  return std::max(0.0, move - coef_rounding * coef_size);
}

}  // namespace robreg
