#include "conversions.hpp"
#include "resampling/failures.hpp"
#include "resampling/response_samplers.hpp"
#include "robreg/resample.hpp"

namespace robreg::bindings {
namespace {

Vector evaluate(const Prepared& prepared, const std::optional<Counts>& counts) {
  if (!counts) return prepared.evaluate();
  return prepared.evaluate(values_of(counts));
}

py::array drawn_rows(size_t rows, std::uint64_t seed, size_t replicate, size_t group,
                     const Sampler& sampler) {
  require_at_most(rows, max_rows, "rows");
  Draw draw;
  sampler.draw({seed, replicate, group}, rows, draw);
  return to_array(repeated_rows(draw.counts));
}

std::unique_ptr<Sampler> sampler_of_clusters(const std::vector<Ids>& clusters,
                                             const std::vector<Counts>& frequencies) {
  std::vector<SampledRows> groups(clusters.size());
  for (size_t g = 0; g < groups.size(); ++g) {
    groups[g].clusters = values_of(clusters[g]);
    if (!frequencies.empty()) groups[g].frequencies = values_of(frequencies.at(g));
  }
  return cluster_sampler(groups);
}

std::unique_ptr<Sampler> sampler_of_frequencies(const std::vector<Counts>& frequencies) {
  std::vector<SampledRows> groups(frequencies.size());
  for (size_t g = 0; g < groups.size(); ++g) groups[g].frequencies = values_of(frequencies[g]);
  return frequency_sampler(groups);
}

size_t discard_in_place(std::vector<py::array_t<double, py::array::c_style>> groups) {
  const auto n_resamples = static_cast<size_t>(groups.at(0).shape(0));
  std::vector<std::span<double>> views;
  for (auto& group : groups) {
    require(group.size() > 0 && group.shape(0) == groups[0].shape(0),
            "every group needs the same number of replicates");
    views.emplace_back(group.mutable_data(), static_cast<size_t>(group.size()));
  }
  return discard_failures(views, n_resamples);
}

py::list run_loop(const std::vector<const Prepared*>& groups, size_t n_resamples,
                  std::uint64_t seed, const Sampler& sampler, size_t workers,
                  const py::object& progress) {
  const ResampleOptions options{.n_resamples = n_resamples,
                                .seed = seed,
                                .workers = workers,
                                .progress = progress_reporter(progress)};
  std::vector<Vector> replicates = released([&] { return resample(groups, sampler, options); });
  py::list arrays;
  for (size_t g = 0; g < groups.size(); ++g)
    arrays.append(to_array(std::move(replicates[g]), groups[g]->width()));
  return arrays;
}

py::array percentile_table(const Array& replicates, double alpha, std::string_view alternative,
                           double null) {
  static constexpr std::array<Named<Alternative>, 3> alternatives{
      {{"two-sided", Alternative::two_sided},
       {"less", Alternative::less},
       {"greater", Alternative::greater}}};
  const Alternative side = find_named(alternatives, alternative, "alternative").value;
  const size_t width = width_of(replicates);
  const auto tests =
      released([&] { return percentile_rule(values_of(replicates), width, alpha, side, null); });
  return table_of(tests, {&PercentileTest::se, &PercentileTest::ci_low, &PercentileTest::ci_high,
                          &PercentileTest::pvalue});
}

}  // namespace

void bind_resampling(py::module_& module) {
  py::class_<Prepared>(module, "Prepared", py::is_final())
      .def_property_readonly("rows", &Prepared::rows)
      .def_property_readonly("width", &Prepared::width)
      .def("evaluate", evaluate, without_gil, "counts"_a = py::none());
  module.def("usable_cores", usable_cores);
  module.def("prepare_function", prepare_row_function, "function"_a, "rows"_a, "width"_a);
  const py::class_<Sampler> sampler(module, "Sampler", py::is_final());
  module.def("row_sampler", row_sampler);
  module.def("matched_row_sampler", matched_row_sampler);
  module.def("frequency_sampler", sampler_of_frequencies, "frequencies"_a);
  module.def("cluster_sampler", sampler_of_clusters, "clusters"_a, "frequencies"_a = py::tuple());
  module.def("sign_sampler", sign_sampler, "rows"_a);
  module.def("residual_sampler", residual_sampler, "fitted"_a, "residuals"_a);
  module.def("resample", run_loop, "groups"_a, "n_resamples"_a, "seed"_a,
             "sampler"_a = row_sampler(), "workers"_a = 0, "progress"_a = py::none());
  module.def("resample_rows", drawn_rows, "rows"_a, "seed"_a, "replicate"_a, "group"_a,
             "sampler"_a = row_sampler());
  module.def("discard_failures", discard_in_place, "replicates"_a.noconvert());
  module.def("percentile_rule", percentile_table, "replicates"_a, "alpha"_a, "alternative"_a,
             "null"_a = 0.0);
}

}  // namespace robreg::bindings
