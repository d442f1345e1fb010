#include "conversions.hpp"
#include "estimators/quantile.hpp"
#include "model/design.hpp"
#include "parallel/threads.hpp"
#include "procedures/groups.hpp"
#include "procedures/response_statistics.hpp"
#include "statistics/smoothers.hpp"

namespace robreg::bindings {
namespace {

constexpr std::array<Named<WeightType>, 3> weight_types{{{"frequency", WeightType::frequency},
                                                         {"precision", WeightType::precision},
                                                         {"sampling", WeightType::sampling}}};

/// Python's `Data` keeps alive what it views.
std::shared_ptr<Data> held_data(const Array& x, const Array& y, Names names, bool intercept,
                                const std::optional<Array>& weights,
                                std::optional<std::string_view> weight_type,
                                const std::optional<Ids>& clusters) {
  struct Held {
    std::tuple<Array, Array, std::optional<Array>, std::optional<Ids>> arrays;
    Names names;
    Data data = {};
  };
  const auto held = std::make_shared<Held>(Held{{x, y, weights, clusters}, std::move(names)});
  held->data = {.x = values_of(x),
                .y = values_of(y),
                .predictors = width_of(x),
                .names = held->names,
                .intercept = intercept,
                .weights = values_of(weights),
                .clusters = values_of(clusters)};
  if (weight_type)
    held->data.weight_type = find_named(weight_types, *weight_type, "weight_type").value;
  return {held, &held->data};
}

std::shared_ptr<Estimator> named_estimator(std::string_view name, const Options& options) {
  // pybind11 holds no const objects.
  return std::const_pointer_cast<Estimator>(make_estimator(name, options));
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
  py::class_<Data, std::shared_ptr<Data>>(module, "Data", py::is_final())
      .def(py::init(&held_data), "x"_a, "y"_a, "names"_a = Names(), "intercept"_a = true,
           "weights"_a = py::none(), "weight_type"_a = py::none(), "clusters"_a = py::none());
  py::class_<Estimator, std::shared_ptr<Estimator>>(module, "Estimator", py::is_final())
      .def(py::init(&named_estimator), "name"_a, "options"_a = Options())
      .def_static("from_function", function_estimator, "function"_a);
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
      [](const Estimator& estimator, const Data& data, size_t workers) {
        return PythonFit(released([&] { return fit_on_threads(estimator, data, workers); }));
      },
      "estimator"_a, "data"_a, "workers"_a = 1);
  module.def(
      "fit_quantiles",
      [](const Data& data, Values quantiles, size_t workers, const py::object& progress) {
        QuantileFits fits = released([&] {
          return fit_quantiles(data, quantiles, threads_for(workers), progress_reporter(progress));
        });
        return py::make_tuple(to_array(std::move(fits.coef), data.coefficients()),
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
  module.def("prepare_fit", &Estimator::prepare, without_gil, "estimator"_a.none(false), "data"_a);
  module.def("prepare_roughly", &Estimator::prepare_roughly, without_gil, "estimator"_a.none(false),
             "data"_a, "coef"_a);
  module.def("prepare_quantiles", prepare_quantiles, without_gil, "data"_a, "quantiles"_a);
  module.def("prepare_refit", prepare_refit, without_gil, "estimator"_a.none(false), "data"_a);
  module.def(
      "prepare_column_sums",
      [](const Array& table) { return prepare_column_sums(values_of(table), width_of(table)); },
      "table"_a);
  module.def(
      "coefficient_noise",
      [](const std::vector<Data>& groups) { return coefficient_noise(groups); }, without_gil,
      "groups"_a);
  module.def("prepare_linearity", prepare_linearity, without_gil, "estimator"_a.none(false),
             "data"_a);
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
