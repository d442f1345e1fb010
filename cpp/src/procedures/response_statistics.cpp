#include "procedures/response_statistics.hpp"

#include "model/design.hpp"
#include "numeric/checks.hpp"
#include "numeric/moments.hpp"
#include "parallel/interrupt.hpp"
#include "resampling/response_samplers.hpp"
#include "statistics/cumulated_sums.hpp"
#include "statistics/prepared.hpp"

namespace robreg {
namespace {

struct ResponseStatistic {
  /// Writes the statistic of a response. All threads call it at once.
  std::function<void(Values y, std::span<double> out)> compute;
  Vector observed;
};

class ResponseFitter final : public Fitter {
 public:
  explicit ResponseFitter(ResponseStatistic statistic)
      : statistic_(std::make_shared<ResponseStatistic>(std::move(statistic))) {}

  Status fit(std::span<const Count> counts, RandomStream& /*stream*/,
             std::span<double> out) override {
    require(std::ranges::all_of(counts, [](Count count) { return count == 1; }),
            "this statistic takes a new response, not resampled rows");
    return fit_response(statistic_->observed, out);
  }

  Status fit_response(Values y, std::span<double> out) override {
    try {
      statistic_->compute(y, out);
    } catch (const InputError&) {
      return Status::degenerate;
    }
    return Status::ok;
  }

 private:
  std::shared_ptr<const ResponseStatistic> statistic_;
};

std::unique_ptr<Prepared> prepare(ResponseStatistic statistic, size_t width, bool thread_safe) {
  const size_t rows = statistic.observed.size();
  return std::make_unique<PreparedCopies<ResponseFitter>>(ResponseFitter(std::move(statistic)),
                                                          rows, width, thread_safe);
}

/// An estimator on fixed predictors. Each response still has its own units and its own equal rows.
class Refit {
 public:
  Refit(std::shared_ptr<const Estimator> estimator, const Data& data)
      : estimator_(std::move(estimator)),
        x_(copy_of(data.x)),
        extents_(data),
        intercept_(data.intercept) {
    require(data.weights.empty(), "rows that get a new response cannot have weights");
  }

  [[nodiscard]] Vector coefficients(Values y) const {
    return estimator_->prepare(with_response(y))->evaluate();
  }

  /// All 0 if every row lies on the fit.
  [[nodiscard]] Vector centred_residuals(Values y) const {
    FitResult fit = estimator_->fit(with_response(y));
    const bool exact = fit.scale == 0 && std::ranges::count(fit.outliers, 1) == 0;
    const Vector ones(y.size(), 1);
    const double mean = weighted_mean(unweighted(fit.residuals, ones));
    for (double& residual : fit.residuals) residual = exact ? 0 : residual - mean;
    return std::move(fit.residuals);
  }

 private:
  [[nodiscard]] Data with_response(Values y) const {
    return {x_, y, extents_.columns.size(), {}, &extents_, intercept_};
  }

  std::shared_ptr<const Estimator> estimator_;
  Vector x_;
  PredictorExtents extents_;
  bool intercept_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_refit(std::shared_ptr<const Estimator> estimator,
                                        const Data& data) {
  const bool thread_safe = estimator->prepare(data)->thread_safe();
  auto function = [refit = Refit(std::move(estimator), data)](Values y, std::span<double> out) {
    std::ranges::copy(refit.coefficients(y), out.begin());
  };
  return prepare({std::move(function), copy_of(data.y)}, data.coefficients(), thread_safe);
}

std::unique_ptr<Prepared> prepare_column_sums(Values table, size_t width) {
  require(width > 0 && table.size() % width == 0, "the values do not fill whole rows");
  require_finite(table, "the table");
  auto function = [table = copy_of(table), width](Values y, std::span<double> out) {
    std::ranges::fill(out, 0);
    const auto add_rows = [=, values = table.data()](size_t first, size_t count) {
      for (size_t j = 0; j < width; ++j) {
        double sum = out[j];
        for (size_t i = 0; i < count; ++i) sum += y[first + i] * values[(first + i) * width + j];
        out[j] = sum;
      }
    };
    // A few rows at a time, so that a sum is stored less often.
    constexpr size_t block = 4;
    const size_t rest = y.size() % block;
    for (size_t first = 0; first < y.size() - rest; first += block) add_rows(first, block);
    add_rows(y.size() - rest, rest);
    allow_interrupt(table.size());
  };
  return prepare({std::move(function), Vector(table.size() / width, 1)}, width, true);
}

std::pair<std::unique_ptr<Prepared>, std::unique_ptr<Sampler>> prepare_linearity(
    std::shared_ptr<const Estimator> estimator, const Data& data) {
  if (data.predictors > 1)
    require_at_most(data.y.size(), max_quadratic_rows,
                    "rows for a linearity test with several predictors");
  const bool thread_safe = estimator->prepare(data)->thread_safe();
  Refit refit(std::move(estimator), data);
  auto sampler = wild_sampler(data.y, refit.centred_residuals(data.y));
  auto function = [refit = std::move(refit), sums = CumulatedSums(data.x, data.predictors)](
                      Values y, std::span<double> out) {
    out[0] = sums.length(refit.centred_residuals(y)) / static_cast<double>(y.size());
  };
  return {prepare({std::move(function), copy_of(data.y)}, 1, thread_safe), std::move(sampler)};
}

}  // namespace robreg
