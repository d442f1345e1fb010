#include "python_functions.hpp"

#include "estimators/shared/design.hpp"

namespace robreg::bindings {
namespace {

/// A function that the core may copy and drop without holding the GIL.
using SharedFunction = std::shared_ptr<py::function>;

SharedFunction share(py::function function) {
  return {new py::function(std::move(function)), [](const py::function* held) {
            const py::gil_scoped_acquire gil;
            delete held;
          }};
}

class RowFunction final : public Prepared {
 public:
  /// Called with the GIL.
  using Call = std::function<py::object(std::vector<std::int64_t> rows)>;

  RowFunction(Call call, size_t rows, size_t width)
      : call_(std::move(call)), rows_(rows), width_(width) {}

  [[nodiscard]] size_t rows() const override { return rows_; }
  [[nodiscard]] size_t width() const override { return width_; }
  [[nodiscard]] bool thread_safe() const override { return false; }
  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<Worker>(*this);
  }

 private:
  class Worker final : public Fitter {
   public:
    explicit Worker(const RowFunction& shared) : shared_(shared) {}

    Status fit(std::span<const Count> counts, RandomStream& /*stream*/,
               std::span<double> out) override {
      const py::gil_scoped_acquire gil;
      const Array result(shared_.call_(repeated_rows(counts)));
      if (values_of(result).size() != out.size()) {
        throw InputError("the function returned " + std::to_string(result.size()) +
                         " values, and " + std::to_string(out.size()) + " are needed");
      }
      std::ranges::copy(values_of(result), out.begin());
      return std::ranges::all_of(out, [](double v) { return std::isfinite(v); })
                 ? Status::ok
                 : Status::degenerate;
    }

   private:
    const RowFunction& shared_;
  };

  Call call_;
  size_t rows_;
  size_t width_;
};

class FunctionEstimator final : public Estimator {
 public:
  explicit FunctionEstimator(py::function function) : function_(share(std::move(function))) {}

  [[nodiscard]] std::unique_ptr<Prepared> prepare(const Data& data) const override {
    Design(data).require_full_rank();
    const size_t p = data.predictors;
    auto call = [function = function_, p, x = Vector(data.x.begin(), data.x.end()),
                 y = Vector(data.y.begin(), data.y.end())](const std::vector<std::int64_t>& rows) {
      Vector taken_x;
      Vector taken_y;
      for (const std::int64_t row : rows) {
        const Values values = Values(x).subspan(static_cast<size_t>(row) * p, p);
        taken_x.insert(taken_x.end(), values.begin(), values.end());
        taken_y.push_back(y[static_cast<size_t>(row)]);
      }
      return (*function)(to_array(std::move(taken_x), p), to_array(std::move(taken_y)));
    };
    return std::make_unique<RowFunction>(std::move(call), data.y.size(), p + 1);
  }

 private:
  SharedFunction function_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_function(py::function function, size_t rows, size_t width) {
  require(rows > 0 && width > 0, "a statistic needs rows and at least one value");
  auto call = [shared = share(std::move(function))](std::vector<std::int64_t> taken) {
    return (*shared)(to_array(std::move(taken)));
  };
  return std::make_unique<RowFunction>(std::move(call), rows, width);
}

std::shared_ptr<const Estimator> function_estimator(py::function function) {
  return std::make_shared<FunctionEstimator>(std::move(function));
}

}  // namespace robreg::bindings
