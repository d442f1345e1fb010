/// What an estimator declares about itself. C, C++ and Python all read it from the registry.
#pragma once

#include "numeric/basics.hpp"
#include "robreg/estimator.hpp"

namespace robreg {

using SharedEstimator = std::shared_ptr<const Estimator>;

struct OptionRule {
  /// `rows` is a count of rows, or a fraction of them within the range.
  enum class Kind : std::uint8_t { flag, number, choice, rows, estimator };

  std::string name;
  Kind kind;
  std::variant<std::monostate, bool, double, std::string> default_value = {};
  /// The range, and its brackets: "()", "[)", "(]" or "[]".
  double low = -infinity;
  double high = infinity;
  std::string ends = "()";
  std::vector<std::string> choices = {};
};

inline OptionRule choice_option(std::string name, const std::vector<std::string>& default_first) {
  return {.name = std::move(name),
          .kind = OptionRule::Kind::choice,
          .default_value = default_first.front(),
          .choices = default_first};
}

/// At the default options.
struct Abilities {
  /// A few rows with outlying predictors leave the fit nearly as it was.
  bool resists_leverage = false;
  /// A tied outcome can pin the fit, as it does a median.
  bool moves_in_steps = true;
  /// Several slopes are found one at a time, with no loss that must fall.
  bool is_back_fitted = false;
  /// Adding a line to the outcome adds just that line to the fit.
  bool is_equivariant = true;
  /// A thousand bootstraps of a line take seconds, so that a simulation can afford them.
  bool is_quick = false;
  size_t most_predictors = max_predictors;
  /// If not, it also takes precision weights, whose scaled rows have no column of ones.
  bool needs_intercept = true;
  /// It minimises a sum of losses, each of which can be multiplied by any positive number.
  bool takes_sampling_weights = false;
};

struct Entry {
  Abilities abilities = {};
  std::vector<OptionRule> options = {};
  /// Gets the options checked, and with their defaults filled in.
  SharedEstimator (*make)(const Options&) = nullptr;
};

template <class T>
const T& option(const Options& options, const std::string& name) {
  return std::get<T>(options.at(name));
}

}  // namespace robreg
