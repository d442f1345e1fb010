#include "procedures/trends.hpp"

#include "conversions.hpp"
#include "statistics/shifted_slopes.hpp"

namespace robreg::bindings {
namespace {

py::array trend_table(const Array& values, const Ids& order, const Ids& stretches, Values times,
                      const std::optional<Ids>& seasons, const std::optional<Ids>& steps,
                      std::string_view serial, double critical, Values nulls, size_t workers,
                      const py::object& progress) {
  static constexpr std::array<Named<Serial>, 3> rules{
      {{"ar1", Serial::ar1}, {"none", Serial::none}, {"hamed_rao", Serial::hamed_rao}}};
  require(values.ndim() == 3, "the values must have three dimensions");
  const Panel panel{.values = values_of(values),
                    .rows = static_cast<size_t>(values.shape(1)),
                    .columns = static_cast<size_t>(values.shape(2)),
                    .order = values_of(order),
                    .stretches = values_of(stretches),
                    .times = times,
                    .seasons = values_of(seasons),
                    .steps = values_of(steps)};
  const TrendOptions options{find_named(rules, serial, "serial").value, critical, nulls, workers,
                             progress_reporter(progress)};
  Vector table = released([&] { return trends(panel, options); });
  const size_t count = table.size() / trend_fields;
  return to_array(std::move(table), count);
}

double kendall_sd(Values x_counts, Values y_counts) {
  Untied x;
  Untied y;
  for (const double copies : x_counts) x.add(copies);
  for (const double copies : y_counts) y.add(copies);
  return std::sqrt(kendall_variance(x, y));
}

std::pair<double, double> slope_limits(Values x, Values y, double margin, bool shifted) {
  require_pairs(x, y);
  const Vector ones(x.size(), 1);
  SlopeLimits limits;
  if (shifted) {
    ShiftedSlopes slopes;
    slopes.assign(unweighted(x, ones), y.data(), 1);
    limits = slopes.limits(margin);
  } else {
    TiedRanks tied;
    tied.assign(unweighted(x, ones));
    PairSlopes slopes;
    limits = sen_limits(tied.pairs, margin, [&](double rank) {
      slopes.start(tied, y.data());
      return slopes.at(rank);
    });
  }
  return {limits.low, limits.high};
}

}  // namespace

void bind_trends(py::module_& module) {
  module.def("trends", trend_table, "values"_a, "order"_a, "stretches"_a, "times"_a, "seasons"_a,
             "steps"_a, "serial"_a, "critical"_a, "nulls"_a, "workers"_a, "progress"_a);
  module.def("kendall_sd", kendall_sd, "x_counts"_a, "y_counts"_a);
  module.def("slope_limits", slope_limits, without_gil, "x"_a, "y"_a, "margin"_a,
             "shifted"_a = false);
}

}  // namespace robreg::bindings
