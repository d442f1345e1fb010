/// Regression estimators and single fits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "robreg/error.hpp"
#include "robreg/statistic.hpp"

namespace robreg {

struct PredictorExtents;

enum class WeightType : std::uint8_t {
  none,
  /// Whole numbers: a row stands for so many equal rows.
  frequency,
  /// Inverse variances: a row, with its 1 for the intercept, is scaled by the root of its weight.
  precision,
  /// Factors of the rows' losses, rescaled to a mean of 1.
  sampling
};

/// A view of regression data. `x` holds no column for the intercept.
struct Data {
  /// Row-major, `y.size()` rows by `predictors` columns.
  std::span<const double> x;
  std::span<const double> y;
  std::size_t predictors = 1;
  /// The predictors' names for error messages; may be empty.
  std::span<const std::string> names = {};
  /// The library sets it where it fits many responses to this `x`, to measure `x` only once.
  const PredictorExtents* extents = nullptr;
  bool intercept = true;
  /// Empty, or a positive weight for each row, of the type that follows.
  std::span<const double> weights = {};
  WeightType weight_type = WeightType::none;
  /// Empty, or an id for each row. Rows with one id are dependent, also between groups.
  std::span<const std::int64_t> clusters = {};

  [[nodiscard]] std::size_t coefficients() const { return predictors + (intercept ? 1 : 0); }
  /// The weights if they are frequencies, and otherwise empty.
  [[nodiscard]] std::span<const double> frequencies() const {
    return weight_type == WeightType::frequency ? weights : std::span<const double>();
  }
};

struct FitResult {
  /// The intercept, if the model has one, then the slopes.
  std::vector<double> coef;
  /// In the units of `y`. With precision weights, all that follows these two is the scaled rows'.
  std::vector<double> fitted;
  std::vector<double> residuals;
  /// Empty if the estimator has none.
  std::vector<double> weights;
  std::vector<std::uint8_t> outliers;
  /// Exactly 0 for an exact fit.
  double scale = 0;
  std::optional<double> objective;
  bool converged = true;
  /// What an estimator's own standard errors need beyond the above.
  std::map<std::string, std::vector<double>> details;
};

/// A method of fitting with its options. Derive from it to put your own through the loop.
class Estimator {
 public:
  virtual ~Estimator() = default;

  /// The statistic whose values are the coefficients. The built-in estimators copy the data.
  /// Frequencies reach it as counts. Other weights, and `intercept`, it must honour or refuse.
  [[nodiscard]] virtual std::unique_ptr<Prepared> prepare(const Data& data) const = 0;

  /// The same for replicates of which only the spread is wanted. Each may be off by a hundredth of
  /// a standard error. `coef` is the data's own fit, which must not be exact.
  [[nodiscard]] virtual std::unique_ptr<Prepared> prepare_roughly(
      const Data& data, std::span<const double> /*coef*/) const {
    return prepare(data);
  }

  /// One fit. The default adds residuals, their MADN and outliers to what `prepare` gives.
  [[nodiscard]] virtual FitResult fit(const Data& data) const;
};

using OptionValue =
    std::variant<bool, std::int64_t, double, std::string, std::shared_ptr<const Estimator>>;
using Options = std::map<std::string, OptionValue, std::less<>>;

/// A built-in estimator, such as `make_estimator("quantile", {{"q", 0.9}})`. Names and options are
/// those of the Python package. Throws `InputError` for one that is unknown or out of range.
std::shared_ptr<const Estimator> make_estimator(std::string_view name, const Options& options = {});

std::vector<std::string> estimator_names();

}  // namespace robreg
