/// The table is explicit, because a linker drops self-registering objects from a static library.
#include "model/solver.hpp"

// A row here names a function `make_<name>` in the estimator's own file.
#define ROBREG_ESTIMATORS(ROW) \
  ROW(ols)                     \
  ROW(theil_sen)               \
  ROW(theil_sen_hd)            \
  ROW(repeated_median)         \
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

#define ROBREG_DECLARE(name) SharedEstimator make_##name(OptionReader& options);
ROBREG_ESTIMATORS(ROBREG_DECLARE)

namespace {

struct Entry {
  std::string_view name;
  SharedEstimator (*make)(OptionReader&);
};

#define ROBREG_ENTRY(name) Entry{#name, make_##name},
constexpr std::array registry{ROBREG_ESTIMATORS(ROBREG_ENTRY)};

}  // namespace

SharedEstimator make_estimator(std::string_view name, const Options& options) {
  OptionReader reader(options);
  SharedEstimator estimator = find_named(registry, name, "estimator").make(reader);
  reader.require_all_read(name);
  return estimator;
}

std::vector<std::string> estimator_names() {
  std::vector<std::string> names;
  names.reserve(registry.size());
  for (const Entry& entry : registry) names.emplace_back(entry.name);
  return names;
}

}  // namespace robreg
