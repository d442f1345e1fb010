/// A prepared statistic outside the resampling loop.
#include <numeric>

#include "numeric/checks.hpp"
#include "robreg/statistic.hpp"

namespace robreg {
namespace {

Vector evaluate_with(Fitter& fitter, std::span<const Count> counts, size_t width) {
  Vector out(width);
  RandomStream stream;
  if (fitter.fit(counts, stream, out) != Status::ok) std::ranges::fill(out, not_a_number);
  return out;
}

}  // namespace

Vector Prepared::evaluate() const {
  const auto fitter = make_fitter();
  Vector out = evaluate_with(*fitter, std::vector<Count>(rows(), 1), width());
  if (!fitter->failure().empty()) throw InputError(fitter->failure());
  return out;
}

Vector Prepared::evaluate(std::span<const Count> counts) const {
  require(counts.size() == rows(), "counts must have one element per row");
  const size_t total = std::accumulate(counts.begin(), counts.end(), size_t{0});
  require(total > 0, "counts are all zero");
  require_at_most(total, max_rows, "rows");
  return evaluate_with(*make_fitter(), counts, width());
}

}  // namespace robreg
