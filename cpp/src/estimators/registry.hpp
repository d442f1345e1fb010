#pragma once

#include "model/entry.hpp"

namespace robreg {

struct NamedEntry : Entry {
  std::string name;
};

const std::vector<NamedEntry>& registry();

/// Those that a built-in estimator declares, or else the defaults.
Abilities abilities_of(const Estimator& estimator);

/// Throws `InputError` for data that need other abilities, and names the estimators that have them.
void require_abilities(const std::string& name, const Abilities& abilities, const Data& data);

}  // namespace robreg
