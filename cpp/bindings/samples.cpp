#include "conversions.hpp"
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
  return py::make_tuple(to_array(std::move(result.location)),
                        to_array(std::move(result.scatter), width_of(table)),
                        to_array(std::move(result.distances)), to_array(std::move(result.kept)));
}

py::tuple restore_ties(const py::tuple& samples, const Array& sorted, double noise) {
  const BrokenTies ties(values_of(sorted), noise);
  if (ties.empty()) return samples;
  py::list restored;
  for (const py::handle sample : samples) {
    const auto values = sample.cast<Array>();
    restored.append(
        to_array(ties.restored(values_of(values))).attr("reshape")(values.attr("shape")));
  }
  return restored;
}

}  // namespace

void bind_samples(py::module_& module) {
  module.def("restore_ties", restore_ties, "samples"_a, "pooled"_a, "noise"_a);
  module.def("without_noise", py::vectorize(without_noise), "values"_a, "noise"_a, "null"_a);
  module.def(
      "summarize",
      [](std::string_view name, const Array& values, const Vector& parameters) {
        return to_array(released([&] { return summarize(name, values_of(values), parameters); }));
      },
      "name"_a, "values"_a, "parameters"_a = Vector());
  module.def(
      "prepare_summary",
      [](std::string_view name, const Array& values, const Vector& parameters) {
        return released([&] { return prepare_summary(name, values_of(values), parameters); });
      },
      "name"_a, "values"_a, "parameters"_a = Vector());
  module.def(
      "prepare_extended_quantiles",
      [](const Array& values, const Vector& quantiles, const Vector& extensions) {
        return released(
            [&] { return prepare_extended_quantiles(values_of(values), quantiles, extensions); });
      },
      "values"_a, "quantiles"_a, "extensions"_a);
  module.def(
      "prepare_paired_trimmed",
      [](const Array& a, const Array& b, double trim) {
        return released([&] { return prepare_paired_trimmed(values_of(a), values_of(b), trim); });
      },
      "a"_a, "b"_a, "trim"_a);
  module.def(
      "correlation",
      [](std::string_view method, const Array& a, const Array& b) {
        return released(
            [&] { return prepare_correlation(method, values_of(a), values_of(b))->evaluate()[0]; });
      },
      "method"_a, "a"_a, "b"_a);
  module.def(
      "prepare_correlation",
      [](std::string_view method, const Array& a, const Array& b) {
        return released([&] { return prepare_correlation(method, values_of(a), values_of(b)); });
      },
      "method"_a, "a"_a, "b"_a);
  module.def(
      "correlation_scores",
      [](std::string_view method, const Array& pairs) {
        return to_array(released([&] { return correlation_scores(method, values_of(pairs)); }), 2);
      },
      "method"_a, "pairs"_a);
  module.def(
      "kendall_score",
      [](const Array& a, const Array& b) {
        return released([&] { return kendall_score(values_of(a), values_of(b)); });
      },
      "a"_a, "b"_a);
  module.def(
      "outliers",
      [](std::string_view rule, const Array& table, const Names& names) {
        return to_array(released(
            [&] { return find_outliers(rule, values_of(table), width_of(table), names); }));
      },
      "rule"_a, "table"_a, "names"_a = Names());
  module.def("sn_covariance", sn_covariance_of, "table"_a, "names"_a = Names());
}

}  // namespace robreg::bindings
