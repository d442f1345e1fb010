#include "procedures/trends.hpp"

#include "numeric/checks.hpp"
#include "parallel/tasks.hpp"
#include "parallel/threads.hpp"

namespace robreg {
namespace {

constexpr size_t values_per_task = 2048;

/// Takes one series after another out of a panel.
class SeriesReader {
 public:
  explicit SeriesReader(const Panel& panel) : panel_(panel) {}

  Series series;

  /// Returns the number of values that are not missing.
  size_t read(size_t number) {
    const size_t stretches = panel_.stretches.size() - 1;
    const size_t stretch = number / panel_.columns % stretches;
    const size_t slab = number / panel_.columns / stretches;
    const double* values =
        panel_.values.data() + slab * panel_.rows * panel_.columns + number % panel_.columns;
    const auto start = static_cast<size_t>(panel_.stretches[stretch]);
    const Panel::Ids order =
        panel_.order.subspan(start, static_cast<size_t>(panel_.stretches[stretch + 1]) - start);
    double* own_times = ensure_size(series.times, order.size());
    double* own_values = ensure_size(series.values, order.size());
    Index* own_rows = ensure_size(rows_, order.size());
    const bool seasonal = !panel_.seasons.empty();
    series.seasons.assign(1, 0);
    size_t present = 0;
    Index size = 0;
    for (size_t i = 0; i < order.size(); ++i) {
      const auto row = static_cast<size_t>(order[i]);
      own_rows[size] = static_cast<Index>(row);
      own_times[size] = panel_.times[row];
      own_values[size] = values[row * panel_.columns];
      size += static_cast<Index>(!std::isnan(own_values[size]));
      const bool ends_season =
          i + 1 == order.size() ||
          (seasonal && panel_.seasons[row] != panel_.seasons[static_cast<size_t>(order[i + 1])]);
      if (!ends_season) continue;
      const Index count = size - series.seasons.back();
      present += count;
      // A lone value forms no pair.
      if (count > 1) series.seasons.push_back(size);
      size = series.seasons.back();
    }
    series.values.resize(size);
    if (seasonal && size > 0) number_steps({own_rows, size});
    return present;
  }

 private:
  /// From 0, and without those that have no value.
  void number_steps(std::span<const Index> rows) {
    const std::span steps(filled(series.steps, rows.size()), rows.size());
    for (size_t i = 0; i < rows.size(); ++i) steps[i] = static_cast<Index>(panel_.steps[rows[i]]);
    const auto [first, last] = std::ranges::minmax(steps);
    Index* numbers = filled(numbers_, last - first + 1);
    for (const Index step : steps) numbers[step - first] = 1;
    std::exclusive_scan(numbers_.begin(), numbers_.end(), numbers, Index{0});
    for (Index& step : steps) step = numbers[step - first];
  }

  const Panel& panel_;
  std::vector<Index> rows_;
  std::vector<Index> numbers_;
};

void check(const Panel& panel) {
  const auto within = [](Panel::Ids ids, size_t end) {
    return std::ranges::all_of(ids, [=](std::int64_t id) { return static_cast<size_t>(id) < end; });
  };
  require_at_most(panel.rows, max_rows, "rows");
  require(!panel.values.empty() && panel.times.size() == panel.rows &&
              (panel.seasons.empty() || panel.seasons.size() == panel.rows) &&
              panel.steps.size() == panel.seasons.size() && within(panel.steps, panel.rows) &&
              within(panel.order, panel.rows) && panel.stretches.size() > 1 &&
              within(panel.stretches, panel.order.size() + 1) &&
              std::ranges::is_sorted(panel.stretches),
          "the series do not match their times");
}

}  // namespace

Vector trends(const Panel& panel, const TrendOptions& options) {
  check(panel);
  const size_t stretches = panel.stretches.size() - 1;
  const size_t count = panel.values.size() / panel.rows * stretches;
  const Values nulls = options.nulls;
  require(nulls.size() == 1 || nulls.size() == count, "give one null, or one for each series");
  require_finite(nulls, "null");
  Vector table(trend_fields * count);
  const size_t batch = 1 + values_per_task * stretches / panel.rows;
  const auto make_runner = [&]() -> TaskRunner {
    return [&, reader = SeriesReader(panel),
            test = TrendTest(options.serial, options.critical)](size_t task) mutable {
      for (size_t s = task * batch; s < std::min(count, (task + 1) * batch); ++s) {
        const auto present = static_cast<double>(reader.read(s));
        const Trend trend = test(reader.series, nulls[nulls.size() > 1 ? s : 0]);
        const std::array<double, trend_fields> fields{
            trend.slope, trend.limits.low, trend.limits.high, trend.z,
            trend.tau,   trend.tied_share, trend.correlation, present};
        for (size_t f = 0; f < trend_fields; ++f) table[f * count + s] = fields[f];
      }
    };
  };
  run_tasks((count + batch - 1) / batch, threads_for(options.workers), make_runner,
            options.progress);
  return table;
}

}  // namespace robreg
