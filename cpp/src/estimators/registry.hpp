#pragma once

#include "model/entry.hpp"

namespace robreg {

struct NamedEntry : Entry {
  std::string name;
};

const std::vector<NamedEntry>& registry();

}  // namespace robreg
