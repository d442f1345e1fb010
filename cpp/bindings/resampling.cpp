#include "conversions.hpp"
#include "python_functions.hpp"
#include "robreg/resample.hpp"

namespace robreg::bindings {
namespace {

using Counts = py::array_t<Count, py::array::c_style | py::array::forcecast>;

py::array evaluate(const Prepared& prepared, const std::optional<Counts>& counts) {
  if (!counts) return to_array(released([&] { return prepared.evaluate(); }));
  const std::span view(counts->data(), static_cast<size_t>(counts->size()));
  return to_array(released([&] { return prepared.evaluate(view); }));
}

py::list run_loop(const std::vector<const Prepared*>& groups, size_t n_resamples,
                  std::uint64_t seed, bool paired, size_t workers, const py::object& progress) {
  const auto report = [&](double share) {
    raise_if_interrupted();
    const GilScope gil(GilScope::held);
    if (!progress.is_none()) call_python(progress, share);
  };
  std::vector<Vector> replicates =
      released([&] { return resample(groups, {n_resamples, seed, paired, workers, report}); });
  py::list arrays;
  for (size_t g = 0; g < groups.size(); ++g)
    arrays.append(to_array(std::move(replicates[g]), groups[g]->width()));
  return arrays;
}

py::array percentile_table(const Array& replicates, double alpha, std::string_view alternative,
                           double null) {
  struct Named {
    std::string_view name;
    Alternative value;
  };
  static constexpr std::array<Named, 3> alternatives{{{"two-sided", Alternative::two_sided},
                                                      {"less", Alternative::less},
                                                      {"greater", Alternative::greater}}};
  const Alternative side = find_named(alternatives, alternative, "alternative").value;
  const size_t width = width_of(replicates);
  const auto tests =
      released([&] { return percentile_rule(values_of(replicates), width, alpha, side, null); });
  Vector table;
  for (const auto field : {&PercentileTest::se, &PercentileTest::ci_low, &PercentileTest::ci_high,
                           &PercentileTest::pvalue}) {
    for (const PercentileTest& test : tests) table.push_back(test.*field);
  }
  return to_array(std::move(table), width);
}

}  // namespace

void bind_resampling(py::module_& module) {
  py::class_<Prepared>(module, "Prepared", py::is_final())
      .def_property_readonly("rows", &Prepared::rows)
      .def_property_readonly("width", &Prepared::width)
      .def("evaluate", evaluate, "counts"_a = py::none());
  module.def("usable_cores", usable_cores);
  module.def("prepare_function", prepare_row_function, "function"_a, "rows"_a, "width"_a);
  module.def("resample", run_loop, "groups"_a, "n_resamples"_a, "seed"_a, "paired"_a = false,
             "workers"_a = 0, "progress"_a = py::none());
  module.def(
      "resample_rows",
      [](size_t rows, std::uint64_t seed, size_t replicate, size_t group) {
        return to_array(repeated_rows(resample_counts(rows, seed, replicate, group)));
      },
      "rows"_a, "seed"_a, "replicate"_a, "group"_a);
  module.def("percentile_rule", percentile_table, "replicates"_a, "alpha"_a, "alternative"_a,
             "null"_a = 0.0);
}

}  // namespace robreg::bindings
