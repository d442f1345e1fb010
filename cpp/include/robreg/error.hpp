#pragma once

#include <cstddef>
#include <stdexcept>

namespace robreg {

/// The data or an option cannot be used. The message names the cause.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Input past these limits is refused before anything is allocated.
inline constexpr std::size_t max_rows = 100'000'000;
/// The sum of frequency weights.
inline constexpr std::size_t max_observations = 1'000'000'000;
inline constexpr std::size_t max_predictors = 1'000;
inline constexpr std::size_t max_resamples = 10'000'000;
/// Resamples times values per resample, over all groups.
inline constexpr std::size_t max_replicate_values = 500'000'000;
/// For the methods that take quadratic time.
inline constexpr std::size_t max_quadratic_rows = 100'000;

}  // namespace robreg
