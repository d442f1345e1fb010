#include "conversions.hpp"
#include "procedures/mcd_covariance.hpp"
#include "statistics/broken_ties.hpp"
#include "statistics/correlation.hpp"
#include "statistics/outliers.hpp"
#include "statistics/sn_covariance.hpp"
#include "statistics/summaries.hpp"

namespace robreg::bindings {
namespace {

py::tuple sn_covariance_of(const Array& table, const Names& names) {
  SnCovariance result = released([&] {
    Columns columns = checked_columns(values_of(table), width_of(table));
    Workspace work;
    return sn_covariance(columns, names, work);
  });
  return py::make_tuple(result.location, to_array(std::move(result.scatter), width_of(table)),
                        std::move(result.distances), std::move(result.kept));
}

py::tuple mcd_of(const Array& table, size_t kept, const Names& names) {
  const size_t width = width_of(table);
  McdCovariance result =
      released([&] { return mcd_covariance(values_of(table), width, kept, names); });
  const auto fields = [=](McdCovariance::Estimate& estimate) {
    return py::make_tuple(estimate.location, to_array(std::move(estimate.scatter), width),
                          std::move(estimate.distances));
  };
  return py::make_tuple(fields(result.reweighted), fields(result.raw), std::move(result.outliers),
                        result.objective);
}

py::tuple restore_ties(const py::tuple& samples, Values pooled, double noise,
                       const std::optional<Array>& frequencies) {
  const BrokenTies ties(pooled, noise, values_of(frequencies));
  if (ties.empty()) return samples;
  py::list restored;
  for (const py::handle sample : samples) {
    const auto values = sample.cast<Array>();
    const py::array flat = to_array(ties.restored(values_of(values)));
    restored.append(flat.attr("reshape")(values.attr("shape")));
  }
  return restored;
}

}  // namespace

void bind_samples(py::module_& module) {
  module.def("restore_ties", restore_ties, "samples"_a, "pooled"_a, "noise"_a,
             "frequencies"_a = py::none());
  module.def("without_noise", py::vectorize(without_noise), "values"_a, "noise"_a, "null"_a);
  module.def("summarize", summarize, without_gil, "name"_a, "values"_a, "parameters"_a = Vector());
  module.def("prepare_summary", prepare_summary, without_gil, "name"_a, "values"_a,
             "parameters"_a = Vector());
  module.def("prepare_extended_quantiles", prepare_extended_quantiles, without_gil, "values"_a,
             "quantiles"_a, "extensions"_a);
  module.def("prepare_paired_trimmed", prepare_paired_trimmed, without_gil, "a"_a, "b"_a, "trim"_a);
  module.def("prepare_correlation", prepare_correlation, without_gil, "method"_a, "a"_a, "b"_a);
  module.def(
      "correlation",
      [](std::string_view method, Values a, Values b) {
        return prepare_correlation(method, a, b)->evaluate()[0];
      },
      without_gil, "method"_a, "a"_a, "b"_a);
  module.def("correlation_scores", correlation_scores, without_gil, "method"_a, "values"_a);
  module.def("kendall_score", kendall_score, without_gil, "a"_a, "b"_a);
  module.def(
      "outliers",
      [](std::string_view rule, const Array& table, const Names& names,
         const std::optional<Array>& frequencies) {
        return find_outliers(rule, values_of(table), width_of(table), names,
                             values_of(frequencies));
      },
      without_gil, "rule"_a, "table"_a, "names"_a = Names(), "frequencies"_a = py::none());
  module.def("sn_covariance", sn_covariance_of, "table"_a, "names"_a = Names());
  module.def("mcd", mcd_of, "table"_a, "h"_a, "names"_a = Names());
}

}  // namespace robreg::bindings
