#pragma once

#include "numeric/basics.hpp"
#include "parallel/helpers.hpp"

namespace robreg {

/// The vector of `value_of(i)` for each row.
template <class ValueOf>
Vector tabulate(size_t rows, ValueOf value_of) {
  Vector values;
  for_blocks(rows, [value_of, out = filled(values, rows)](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) out[i] = value_of(i);
  });
  return values;
}

}  // namespace robreg
