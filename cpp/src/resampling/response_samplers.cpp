#include "resampling/response_samplers.hpp"

#include <numbers>

#include "numeric/checks.hpp"

namespace robreg {
namespace {

/// Row i gets `response_of(i, stream)`.
template <class ResponseOf>
class ResponseSampler final : public Sampler {
 public:
  ResponseSampler(size_t rows, ResponseOf response_of)
      : rows_(rows), response_of_(std::move(response_of)) {}

  void check(std::span<const size_t> rows) const override {
    require(std::ranges::all_of(rows, [this](size_t size) { return size == rows_; }),
            "the sampler and the statistic differ in their number of rows");
  }

  void draw(const DrawId& id, size_t /*rows*/, Draw& out) const override {
    RandomStream stream = id.stream();
    out.response.resize(rows_);
    for (size_t i = 0; i < rows_; ++i) out.response[i] = response_of_(i, stream);
  }

 private:
  size_t rows_;
  ResponseOf response_of_;
};

template <class ResponseOf>
std::unique_ptr<Sampler> response_sampler(size_t rows, ResponseOf response_of) {
  return std::make_unique<ResponseSampler<ResponseOf>>(rows, std::move(response_of));
}

}  // namespace

std::unique_ptr<Sampler> residual_sampler(Values fitted, Values residuals) {
  require_pairs(fitted, residuals);
  return response_sampler(fitted.size(), [fitted = copy_of(fitted), residuals = copy_of(residuals)](
                                             size_t i, RandomStream& stream) {
    return fitted[i] + residuals[stream.below(static_cast<Index>(residuals.size()))];
  });
}

std::unique_ptr<Sampler> sign_sampler(size_t rows) {
  return response_sampler(rows, [](size_t /*i*/, RandomStream& stream) {
    return static_cast<double>(stream.below(2)) * 2 - 1;
  });
}

std::unique_ptr<Sampler> wild_sampler(Values y, Values residuals) {
  require_pairs(y, residuals);
  return response_sampler(
      y.size(), [y = copy_of(y), residuals = copy_of(residuals)](size_t i, RandomStream& stream) {
        const double multiplier = std::numbers::sqrt3 * (2 * stream.uniform() - 1);
        return y[i] + residuals[i] * (multiplier - 1);
      });
}

}  // namespace robreg
