#include "robreg/bootstrap.hpp"

#include "procedures/groups.hpp"

namespace robreg {

FitResult fit_regression(const Estimator& estimator, Data data, size_t workers) {
  const std::vector<Vector> outcomes = restore_ties({&data, 1});
  return fit_on_threads(estimator, data, workers);
}

Inference bootstrap(const Estimator& estimator, const Data& data, const BootstrapOptions& options) {
  std::array groups{data};
  const std::vector<Vector> outcomes = restore_ties(groups);
  return percentile_inference(estimator, groups, options);
}

Inference compare_slopes(const Estimator& estimator, const Data& first, const Data& second,
                         const BootstrapOptions& options) {
  std::array groups{first, second};
  const std::vector<Vector> outcomes = restore_ties(groups);
  return percentile_inference(estimator, groups, options);
}

}  // namespace robreg
