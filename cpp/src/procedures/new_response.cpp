#include "procedures/new_response.hpp"

#include <numbers>

#include "numeric/checks.hpp"
#include "numeric/columns.hpp"
#include "numeric/moments.hpp"
#include "numeric/sorting.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

/// A statistic that draws its own resample. It keeps no scratch memory: a refit costs far more.
class DrawnStatistic : public Prepared {
 public:
  [[nodiscard]] bool resamples_rows() const override { return false; }
  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<Worker>(*this);
  }

 private:
  /// For the data as they are if `stream` is null.
  virtual void compute(RandomStream* stream, std::span<double> out) const = 0;

  class Worker final : public Fitter {
   public:
    explicit Worker(const DrawnStatistic& shared) : shared_(shared) {}

    Status fit(std::span<const Count> counts, RandomStream& stream,
               std::span<double> out) override {
      try {
        shared_.compute(counts.empty() ? &stream : nullptr, out);
      } catch (const InputError&) {
        return Status::degenerate;
      }
      return Status::ok;
    }

   private:
    const DrawnStatistic& shared_;
  };
};

class Refitting : public DrawnStatistic {
 public:
  Refitting(std::shared_ptr<const Estimator> estimator, const Data& data)
      : thread_safe_(estimator->prepare(data)->thread_safe()),
        estimator_(std::move(estimator)),
        x_(data.x.begin(), data.x.end()),
        predictors_(data.predictors) {}

  [[nodiscard]] size_t rows() const override { return x_.size() / predictors_; }
  [[nodiscard]] bool thread_safe() const override { return thread_safe_; }

 protected:
  [[nodiscard]] Data with_response(Values y) const { return {x_, y, predictors_, {}}; }

  bool thread_safe_;
  std::shared_ptr<const Estimator> estimator_;
  Vector x_;
  size_t predictors_;
};

class ResidualBootstrap final : public Refitting {
 public:
  ResidualBootstrap(std::shared_ptr<const Estimator> estimator, const Data& fitted,
                    Values residuals)
      : Refitting(std::move(estimator), fitted),
        fitted_(fitted.y.begin(), fitted.y.end()),
        residuals_(residuals.begin(), residuals.end()) {}

  [[nodiscard]] size_t width() const override { return predictors_ + 1; }

 private:
  void compute(RandomStream* stream, std::span<double> out) const override {
    Vector y = fitted_;
    const auto rows = static_cast<Index>(y.size());
    for (Index i = 0; i < rows; ++i)
      y[i] += residuals_[stream != nullptr ? stream->below(rows) : i];
    std::ranges::copy(estimator_->prepare(with_response(y))->evaluate(), out.begin());
  }

  Vector fitted_;
  Vector residuals_;
};

class SignSums final : public DrawnStatistic {
 public:
  SignSums(Values table, size_t width) : table_(table.begin(), table.end()), width_(width) {}

  [[nodiscard]] size_t rows() const override { return table_.size() / width_; }
  [[nodiscard]] size_t width() const override { return width_; }

 private:
  void compute(RandomStream* stream, std::span<double> out) const override {
    std::ranges::fill(out, 0);
    for (size_t i = 0; i < rows(); ++i) {
      const double sign = stream != nullptr ? static_cast<double>(stream->below(2)) * 2 - 1 : 1;
      for (size_t j = 0; j < width_; ++j) out[j] += sign * table_[i * width_ + j];
    }
    allow_interrupt(table_.size());
  }

  Vector table_;
  size_t width_;
};

class Linearity final : public Refitting {
 public:
  Linearity(std::shared_ptr<const Estimator> estimator, const Data& data, Values widening)
      : Refitting(std::move(estimator), data),
        y_(data.y.begin(), data.y.end()),
        widening_(widening.begin(), widening.end()) {
    const Columns unsorted = checked_columns(data.x, data.predictors);
    Sorter().sort({unsorted.column(0), rows()}, order_);
    sorted_.take(unsorted, order_, [](size_t) { return 1.0; });
    residuals_ = centred_residuals(y_);
  }

  [[nodiscard]] size_t width() const override { return 1; }

 private:
  void compute(RandomStream* stream, std::span<double> out) const override {
    if (stream == nullptr) {
      out[0] = statistic(residuals_);
      return;
    }
    Vector y = y_;
    for (size_t i = 0; i < y.size(); ++i)
      y[i] +=
          residuals_[i] * (widening_[i] * std::numbers::sqrt3 * (2 * stream->uniform() - 1) - 1);
    out[0] = statistic(centred_residuals(y));
  }

  [[nodiscard]] Vector centred_residuals(Values y) const {
    FitResult fit = estimator_->fit(with_response(y));
    const bool exact = fit.scale == 0 && std::ranges::count(fit.outliers, 1) == 0;
    const double mean = weighted_mean(sorted_.weighted(fit.residuals.data()));
    for (double& residual : fit.residuals) residual = exact ? 0 : residual - mean;
    return std::move(fit.residuals);
  }

  [[nodiscard]] double statistic(Values residuals) const {
    const size_t n = rows();
    const double* first = sorted_.column(0);
    Vector ordered(sorted_.stride(), 0);
    Vector sums(n);
    double running = 0;
    for (size_t i = 0, end = 0; i < n; ++i) {
      for (; end < n && first[end] <= first[i]; ++end)
        running += ordered[end] = residuals[order_[end]];
      sums[i] = predictors_ == 1 ? running : sum_dominated(i, ordered.data(), padded(end));
    }
    return weighted_length(sorted_.weighted(sums.data())) / static_cast<double>(n);
  }

  /// Over the first `size` rows, those at or below `row` in all the other predictors.
  double sum_dominated(size_t row, const double* values, size_t size) const {
    allow_interrupt(size);
    return vectorised([=, this] {
      Pack sum;
      for (size_t i = 0; i < size; i += Pack::size) {
        Pack value = Pack::load(values + i);
        for (size_t j = 1; j < predictors_; ++j) {
          value = if_at_most(Pack::load(sorted_.column(j) + i), sorted_.column(j)[row], value);
        }
        sum += value;
      }
      return sum.sum();
    });
  }

  Vector y_;
  Vector widening_;
  Vector residuals_;
  std::vector<Index> order_;
  Columns sorted_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_residual_bootstrap(std::shared_ptr<const Estimator> estimator,
                                                     const Data& fitted, Values residuals) {
  require_pairs(fitted.y, residuals);
  return std::make_unique<ResidualBootstrap>(std::move(estimator), fitted, residuals);
}

std::unique_ptr<Prepared> prepare_sign_sums(Values table, size_t width) {
  require(width > 0 && table.size() % width == 0, "the values do not fill whole rows");
  require_finite(table, "the table");
  return std::make_unique<SignSums>(table, width);
}

std::unique_ptr<Prepared> prepare_linearity(std::shared_ptr<const Estimator> estimator,
                                            const Data& data, Values widening) {
  require_pairs(data.y, widening);
  if (data.predictors > 1)
    require_at_most(data.y.size(), max_quadratic_rows,
                    "rows for a linearity test with several predictors");
  return std::make_unique<Linearity>(std::move(estimator), data, widening);
}

}  // namespace robreg
