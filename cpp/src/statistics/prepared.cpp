#include <numeric>
#include <utility>

#include "numeric/checks.hpp"
#include "robreg/statistic.hpp"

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

class PreparedFunction final : public Prepared {
 public:
  PreparedFunction(CountFunction function, size_t rows, size_t width, bool thread_safe)
      : function_(std::move(function)), rows_(rows), width_(width), thread_safe_(thread_safe) {}

  [[nodiscard]] size_t rows() const override { return rows_; }
  [[nodiscard]] size_t width() const override { return width_; }
  [[nodiscard]] bool thread_safe() const override { return thread_safe_; }
  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<FunctionFitter>(function_);
  }

 private:
  CountFunction function_;
  size_t rows_;
  size_t width_;
  bool thread_safe_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_function(CountFunction function, size_t rows, size_t width,
                                           bool thread_safe) {
  require(function && rows > 0 && width > 0,
          "a statistic needs a function, rows and at least one value");
  return std::make_unique<PreparedFunction>(std::move(function), rows, width, thread_safe);
}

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
