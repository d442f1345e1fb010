#include "conversions.hpp"
#include "estimators/quantile.hpp"
#include "held_data.hpp"
#include "model/design.hpp"
#include "procedures/groups.hpp"
#include "procedures/response_statistics.hpp"
#include "procedures/rounding_noise.hpp"
#include "python_functions.hpp"
#include "robreg/resample.hpp"
#include "statistics/smoothers.hpp"

namespace robreg::bindings {
namespace {

size_t threads_for(size_t workers) { return workers == 0 ? usable_cores() : workers; }

struct Handle {
  std::shared_ptr<const Estimator> estimator;
};

Handle named_estimator(std::string_view name, const py::object& given) {
  Options options;
  for (const auto& [key, value] : py::dict(given)) {
    OptionValue& option = options[key.cast<std::string>()];
    if (py::isinstance<Handle>(value)) {
      option = value.cast<Handle>().estimator;
    } else {
      using Plain = std::variant<bool, std::int64_t, double, std::string>;
      std::visit([&](const auto& plain) { option = plain; }, value.cast<Plain>());
    }
  }
  return {make_estimator(name, options)};
}

/// Converted once, so that reading a field copies nothing.
struct PythonFit {
  explicit PythonFit(FitResult fit)
      : coef(to_array(std::move(fit.coef))),
        fitted(to_array(std::move(fit.fitted))),
        residuals(to_array(std::move(fit.residuals))),
        outliers(to_array(std::move(fit.outliers))),
        scale(fit.scale),
        objective(fit.objective),
        converged(fit.converged),
        details(py::cast(std::move(fit.details))) {
    if (!fit.weights.empty()) weights = to_array(std::move(fit.weights));
  }

  py::object coef, fitted, residuals, outliers;
  py::object weights = py::none();
  double scale;
  std::optional<double> objective;
  bool converged;
  py::object details;
};

void bind_fits(py::module_& module) {
  py::class_<HeldData>(module, "Data", py::is_final())
      .def(py::init<Array, Array, Names, bool, std::optional<Array>, std::optional<std::string>,
                    std::optional<Ids>>(),
           "x"_a, "y"_a, "names"_a = Names(), "intercept"_a = true, "weights"_a = py::none(),
           "weight_type"_a = py::none(), "clusters"_a = py::none());
  py::class_<Handle>(module, "Estimator", py::is_final())
      .def(py::init(&named_estimator), "name"_a, "options"_a = py::dict())
      .def_static(
          "from_function",
          [](py::function function) { return Handle{function_estimator(std::move(function))}; },
          "function"_a);
  py::class_<PythonFit>(module, "FitResult", py::is_final())
      .def_readonly("coef", &PythonFit::coef)
      .def_readonly("fitted", &PythonFit::fitted)
      .def_readonly("residuals", &PythonFit::residuals)
      .def_readonly("weights", &PythonFit::weights)
      .def_readonly("outliers", &PythonFit::outliers)
      .def_readonly("scale", &PythonFit::scale)
      .def_readonly("objective", &PythonFit::objective)
      .def_readonly("converged", &PythonFit::converged)
      .def_readonly("details", &PythonFit::details);
  module.def("estimator_names", estimator_names);
  module.def(
      "fit",
      [](const Handle& handle, const HeldData& data, size_t workers) {
        return PythonFit(
            released([&] { return fit_on_threads(*handle.estimator, data.view(), workers); }));
      },
      "estimator"_a, "data"_a, "workers"_a = 1);
  module.def(
      "fit_quantiles",
      [](const HeldData& data, Values quantiles, size_t workers, const py::object& progress) {
        QuantileFits fits = released([&] {
          return fit_quantiles(data.view(), quantiles, threads_for(workers),
                               progress_reporter(progress));
        });
        return py::make_tuple(to_array(std::move(fits.coef), data.view().coefficients()),
                              std::move(fits.objective), fits.converged);
      },
      "data"_a, "quantiles"_a, "workers"_a = 0, "progress"_a = py::none());
  module.def(
      "dependent_column",
      [](const Array& x, bool intercept) {
        const size_t width = width_of(x);
        // The response plays no part.
        const Vector y(values_of(x).size() / std::max<size_t>(width, 1), 0);
        return Design({.x = values_of(x), .y = y, .predictors = width, .intercept = intercept})
            .whole()
            .dependent_predictor();
      },
      without_gil, "x"_a, "intercept"_a = true);
}

void bind_bootstraps(py::module_& module) {
  module.def(
      "prepare_fit",
      [](const Handle& handle, const HeldData& data, bool rough) {
        return rough ? handle.estimator->prepare_roughly(data.view())
                     : handle.estimator->prepare(data.view());
      },
      without_gil, "estimator"_a, "data"_a, "rough"_a = false);
  module.def(
      "prepare_quantiles",
      [](const HeldData& data, Values quantiles) {
        return prepare_quantiles(data.view(), quantiles);
      },
      without_gil, "data"_a, "quantiles"_a);
  module.def(
      "prepare_refit",
      [](const Handle& handle, const HeldData& data) {
        return prepare_refit(handle.estimator, data.view());
      },
      without_gil, "estimator"_a, "data"_a);
  module.def(
      "prepare_column_sums",
      [](const Array& table) { return prepare_column_sums(values_of(table), width_of(table)); },
      "table"_a);
  module.def(
      "coefficient_noise",
      [](const std::vector<const HeldData*>& groups) {
        return coefficient_noise(views_of(groups));
      },
      without_gil, "groups"_a);
  module.def(
      "prepare_linearity",
      [](const Handle& handle, const HeldData& data) {
        return prepare_linearity(handle.estimator, data.view());
      },
      without_gil, "estimator"_a, "data"_a);
}

void bind_smoothers(py::module_& module) {
  module.def(
      "running_interval",
      [](const Array& x, Values y, Values at, double radius, std::string_view statistic,
         Values parameters, size_t workers) {
        return running_interval(values_of(x), width_of(x), y, at, radius, statistic, parameters,
                                threads_for(workers));
      },
      without_gil, "x"_a, "y"_a, "at"_a, "radius"_a, "statistic"_a, "parameters"_a,
      "workers"_a = 1);
  module.def(
      "lowess",
      [](const Array& x, Values y, double span, const std::optional<Array>& at, size_t workers) {
        const auto points = at ? std::optional(values_of(*at)) : std::nullopt;
        return lowess(values_of(x), width_of(x), y, span, points, threads_for(workers));
      },
      without_gil, "x"_a, "y"_a, "span"_a, "at"_a = py::none(), "workers"_a = 1);
}

}  // namespace

void bind_regression(py::module_& module) {
  bind_fits(module);
  bind_bootstraps(module);
  bind_smoothers(module);
}

}  // namespace robreg::bindings
