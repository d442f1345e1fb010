#pragma once

#include "conversions.hpp"
#include "robreg/estimator.hpp"

namespace robreg::bindings {

inline WeightType weight_type_named(std::string_view name) {
  struct Named {
    std::string_view name;
    WeightType value;
  };
  static constexpr std::array<Named, 3> types{{{"frequency", WeightType::frequency},
                                               {"precision", WeightType::precision},
                                               {"sampling", WeightType::sampling}}};
  return find_named(types, name, "weight_type").value;
}

/// Keeps alive what a `Data` views.
struct HeldData {
  Array x;
  Array y;
  Names names;
  bool intercept;
  std::optional<Array> weights;
  std::optional<std::string> weight_type;
  std::optional<Ids> clusters;

  [[nodiscard]] Data view() const {
    return {.x = values_of(x),
            .y = values_of(y),
            .predictors = width_of(x),
            .names = names,
            .intercept = intercept,
            .weights = values_of(weights),
            .weight_type = weight_type ? weight_type_named(*weight_type) : WeightType::none,
            .clusters = values_of(clusters)};
  }
};

template <class Held>
auto views_of(const std::vector<const Held*>& groups) {
  std::vector<decltype(groups[0]->view())> views;
  views.reserve(groups.size());
  for (const Held* group : groups) {
    require(group != nullptr, "a group is None");
    views.push_back(group->view());
  }
  return views;
}

}  // namespace robreg::bindings
