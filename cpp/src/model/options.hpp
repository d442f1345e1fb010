#pragma once

#include <optional>
#include <string>
#include <utility>

#include "robreg/estimator.hpp"

namespace robreg {

/// Hands an estimator its options, and finds those that it did not ask for.
class OptionReader {
 public:
  explicit OptionReader(Options options) : unread_(std::move(options)) {}

  /// The option, if it was given with this type.
  template <class T>
  std::optional<T> take(std::string_view name) {
    const auto found = unread_.find(name);
    if (found == unread_.end() || !std::holds_alternative<T>(found->second)) return {};
    return std::get<T>(std::move(unread_.extract(found).mapped()));
  }

  double number(std::string_view name, double otherwise) {
    if (const auto whole = take<std::int64_t>(name)) return static_cast<double>(*whole);
    return take<double>(name).value_or(otherwise);
  }

  void require_all_read(std::string_view estimator) const {
    if (unread_.empty()) return;
    throw InputError("option '" + unread_.begin()->first + "' is unknown to " +
                     std::string(estimator) + ", or has the wrong type");
  }

 private:
  Options unread_;
};

}  // namespace robreg
