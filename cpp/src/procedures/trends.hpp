/// The trends of many series, on threads.
#pragma once

#include "statistics/trend.hpp"

namespace robreg {

/// A series is one stretch of `order`, read from one slab and one column of `values`.
struct Panel {
  using Ids = std::span<const std::int64_t>;

  /// Slabs of `rows` by `columns`, with NaN for a gap.
  Values values;
  size_t rows;
  size_t columns;
  /// Row numbers: by stretch, then by season, then by rising time.
  Ids order;
  /// Where each stretch starts, and the last ends.
  Ids stretches;
  /// For each row. Without seasons, the last two are empty. A step is a place in time that is
  /// counted over all stretches, as in `Series`.
  Values times;
  Ids seasons;
  Ids steps;
};

struct TrendOptions {
  Serial serial;
  double critical;
  /// One slope, or one for each series.
  Values nulls;
  /// 0 for all usable cores.
  size_t workers;
  std::function<void(double)> progress;
};

/// The fields of `Trend` and then the number of values, each for every series: by slab, then by
/// stretch, then by column.
inline constexpr size_t trend_fields = 8;
Vector trends(const Panel& panel, const TrendOptions& options);

}  // namespace robreg
