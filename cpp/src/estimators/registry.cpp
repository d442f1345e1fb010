/// The table is explicit, because a linker drops self-registering objects from a static library.
#include "estimators/registry.hpp"

#include <sstream>

#include "numeric/checks.hpp"

// A row here names a function `<name>_entry` in the estimator's own file.
#define ROBREG_ESTIMATORS(ROW) \
  ROW(ols)                     \
  ROW(theil_sen)               \
  ROW(theil_sen_hd)            \
  ROW(repeated_median)         \
  ROW(passing_bablok)          \
  ROW(rank)                    \
  ROW(mm)                      \
  ROW(s)                       \
  ROW(lts)                     \
  ROW(lms)                     \
  ROW(huber)                   \
  ROW(gm_schweppe)             \
  ROW(gm_mallows)              \
  ROW(s1s)                     \
  ROW(s_nelder_mead)           \
  ROW(skipped)                 \
  ROW(biweight_midcov)         \
  ROW(quantile)                \
  ROW(sn_cov)

namespace robreg {

#define ROBREG_DECLARE(name) Entry name##_entry();
ROBREG_ESTIMATORS(ROBREG_DECLARE)

const std::vector<NamedEntry>& registry() {
#define ROBREG_ENTRY(name) {name##_entry(), #name},
  static const std::vector<NamedEntry> entries{ROBREG_ESTIMATORS(ROBREG_ENTRY)};
  return entries;
}

namespace {

double within_range(const OptionRule& rule, double value) {
  const bool above = rule.ends[0] == '[' ? value >= rule.low : value > rule.low;
  const bool below = rule.ends[1] == ']' ? value <= rule.high : value < rule.high;
  if (above && below) return value;
  std::ostringstream message;
  message << rule.name << " must be a number in " << rule.ends[0] << rule.low << ", " << rule.high
          << rule.ends[1] << ", not " << value;
  throw InputError(message.str());
}

std::string among_choices(const OptionRule& rule, const std::string& value) {
  if (std::ranges::count(rule.choices, value) > 0) return value;
  std::string valid;
  for (const std::string& choice : rule.choices) valid += "'" + choice + "', ";
  throw InputError(rule.name + " must be one of " + valid + "not '" + value + "'");
}

template <class T>
OptionValue checked(const OptionRule& rule, const T& value) {
  using Kind = OptionRule::Kind;
  if constexpr (std::is_same_v<T, bool>) {
    if (rule.kind == Kind::flag) return value;
  } else if constexpr (std::is_arithmetic_v<T>) {
    // The data decide the range of a count.
    if (rule.kind == Kind::rows && std::is_integral_v<T>) return value;
    if (rule.kind == Kind::rows || rule.kind == Kind::number)
      return within_range(rule, static_cast<double>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (rule.kind == Kind::choice) return among_choices(rule, value);
    if (rule.kind == Kind::estimator) return make_estimator(value);
  } else if constexpr (std::is_same_v<T, SharedEstimator>) {
    if (rule.kind == Kind::estimator && value) return value;
  }
  throw InputError("option '" + rule.name + "' has the wrong type");
}

/// Holds an estimator to the abilities that it declares.
class Limited final : public Estimator {
 public:
  Limited(const NamedEntry& entry, SharedEstimator inner)
      : entry_(entry), inner_(std::move(inner)) {}

  [[nodiscard]] std::unique_ptr<Prepared> prepare(const Data& data) const override {
    return inner_->prepare(admitted(data));
  }
  [[nodiscard]] std::unique_ptr<Prepared> prepare_roughly(const Data& data,
                                                          Values coef) const override {
    return inner_->prepare_roughly(admitted(data), coef);
  }
  [[nodiscard]] FitResult fit(const Data& data) const override {
    return inner_->fit(admitted(data));
  }

  [[nodiscard]] const Abilities& abilities() const { return entry_.abilities; }

 private:
  [[nodiscard]] Data admitted(const Data& data) const {
    require_abilities(entry_.name, entry_.abilities, data);
    return data;
  }

  const NamedEntry& entry_;
  SharedEstimator inner_;
};

/// What the data ask for beyond these abilities, or null.
const char* unmet_need(const Abilities& abilities, const Data& data) {
  if (abilities.needs_intercept && !data.intercept) return "fit a model without an intercept";
  if (abilities.needs_intercept && data.weight_type == WeightType::precision)
    return "take precision weights";
  if (!abilities.takes_sampling_weights && data.weight_type == WeightType::sampling)
    return "take sampling weights";
  return nullptr;
}

}  // namespace

Abilities abilities_of(const Estimator& estimator) {
  const auto* built_in = dynamic_cast<const Limited*>(&estimator);
  return built_in != nullptr ? built_in->abilities() : Abilities();
}

void require_abilities(const std::string& name, const Abilities& abilities, const Data& data) {
  if (const size_t most = abilities.most_predictors;
      data.predictors > most && most < max_predictors) {
    const std::string limit =
        most == 1 ? "one predictor" : "at most " + std::to_string(most) + " predictors";
    throw InputError(name + " takes " + limit + "; use theil_sen or mm for several");
  }
  const char* need = unmet_need(abilities, data);
  if (need == nullptr) return;
  std::string able;
  for (const NamedEntry& entry : registry()) {
    if (unmet_need(entry.abilities, data) == nullptr)
      able.append(able.empty() ? "" : ", ").append(entry.name);
  }
  throw InputError(name + " cannot " + need + "; the estimators that can are " + able);
}

SharedEstimator make_estimator(std::string_view name, const Options& options) {
  const NamedEntry& entry = find_named(registry(), name, "estimator");
  Options complete;
  for (const OptionRule& rule : entry.options) {
    const auto keep = [&](const auto& value) { complete[rule.name] = checked(rule, value); };
    if (options.contains(rule.name)) {
      std::visit(keep, options.at(rule.name));
    } else if (!std::holds_alternative<std::monostate>(rule.default_value)) {
      std::visit(keep, rule.default_value);
    }
  }
  for (const auto& [key, value] : options) {
    if (!complete.contains(key))
      throw InputError("option '" + key + "' is unknown to " + entry.name);
  }
  return std::make_shared<Limited>(entry, entry.make(complete));
}

std::vector<std::string> estimator_names() {
  std::vector<std::string> names;
  names.reserve(registry().size());
  for (const NamedEntry& entry : registry()) names.emplace_back(entry.name);
  return names;
}

}  // namespace robreg
