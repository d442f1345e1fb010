#include "statistics/prepared.hpp"

#include "numeric/checks.hpp"

namespace robreg {
namespace {

Vector evaluate_with(Fitter& fitter, std::span<const Count> counts, size_t width) {
  Vector out(width);
  RandomStream stream;
  if (fitter.fit(counts, stream, out) == Status::degenerate) std::ranges::fill(out, not_a_number);
  return out;
}

class FunctionFitter final : public Fitter {
 public:
  explicit FunctionFitter(CountFunction function) : function_(std::move(function)) {}

  Status fit(std::span<const Count> counts, RandomStream& /*stream*/,
             std::span<double> out) override {
    return function_(counts, out);
  }

 private:
  CountFunction function_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_function(CountFunction function, size_t rows, size_t width,
                                           bool thread_safe) {
  require(function && rows > 0 && width > 0,
          "a statistic needs a function, rows and at least one value");
  return std::make_unique<PreparedCopies<FunctionFitter>>(FunctionFitter(std::move(function)), rows,
                                                          width, thread_safe);
}

Vector Prepared::evaluate() const {
  const auto fitter = make_fitter();
  std::vector<Count> counts(rows(), 1);
  std::ranges::copy(frequencies(), counts.begin());
  Vector out = evaluate_with(*fitter, counts, width());
  if (!fitter->failure().empty()) throw InputError(fitter->failure());
  return out;
}

Vector Prepared::evaluate(std::span<const Count> counts) const {
  require(counts.size() == rows(), "counts must have one element per row");
  const size_t total = std::accumulate(counts.begin(), counts.end(), size_t{0});
  require(total > 0, "counts are all zero");
  require_at_most(total, max_observations, "observations");
  return evaluate_with(*make_fitter(), counts, width());
}

}  // namespace robreg
