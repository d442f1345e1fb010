#include "conversions.hpp"
#include "estimators/registry.hpp"
#include "model/design.hpp"

namespace robreg::bindings {
namespace {

/// A function that the core may copy and drop without holding the GIL.
using SharedFunction = std::shared_ptr<py::function>;

SharedFunction share(py::function function) {
  return {new py::function(std::move(function)), [](const py::function* held) {
            const GilScope gil(GilScope::held);
            delete held;
          }};
}

/// `call` gets a resample's row numbers, with the GIL held.
template <class Call>
std::unique_ptr<Prepared> prepare_call(Call call, size_t rows, size_t width) {
  auto function = [call = std::move(call)](std::span<const Count> counts, std::span<double> out) {
    const GilScope gil(GilScope::held);
    const Array result(call(repeated_rows(counts)));
    if (values_of(result).size() != out.size()) {
      throw InputError("the function returned " + std::to_string(result.size()) + " values, and " +
                       std::to_string(out.size()) + " are needed");
    }
    std::ranges::copy(values_of(result), out.begin());
    return all_finite(out) ? Status::ok : Status::degenerate;
  };
  return prepare_function(std::move(function), rows, width, false);
}

class FunctionEstimator final : public Estimator {
 public:
  explicit FunctionEstimator(py::function function) : function_(share(std::move(function))) {}

  [[nodiscard]] std::unique_ptr<Prepared> prepare(const Data& data) const override {
    require_abilities("a function", {}, data);
    Design(data).require_full_rank();
    const size_t p = data.predictors;
    auto call = [function = function_, p, x = copy_of(data.x),
                 y = copy_of(data.y)](const std::vector<std::int64_t>& rows) {
      Vector taken_x;
      Vector taken_y;
      for (const std::int64_t row : rows) {
        const Values values = Values(x).subspan(static_cast<size_t>(row) * p, p);
        taken_x.insert(taken_x.end(), values.begin(), values.end());
        taken_y.push_back(y[static_cast<size_t>(row)]);
      }
      return call_python(*function, to_array(std::move(taken_x), p), to_array(std::move(taken_y)));
    };
    return prepare_call(std::move(call), data.y.size(), data.coefficients());
  }

 private:
  SharedFunction function_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_row_function(py::function function, size_t rows, size_t width) {
  auto call = [shared = share(std::move(function))](std::vector<std::int64_t> taken) {
    return call_python(*shared, to_array(std::move(taken)));
  };
  return prepare_call(std::move(call), rows, width);
}

std::shared_ptr<Estimator> function_estimator(py::function function) {
  return std::make_shared<FunctionEstimator>(std::move(function));
}

}  // namespace robreg::bindings
