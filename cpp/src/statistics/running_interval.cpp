/// Points that lie close together share one list of the rows near any of them.
#include <numeric>

#include "parallel/interrupt.hpp"
#include "parallel/tasks.hpp"
#include "statistics/location.hpp"
#include "statistics/smoothers.hpp"
#include "statistics/summaries.hpp"

namespace robreg {
namespace {

// The points are split into tasks, and each of these into patches.
constexpr size_t task_points = 1024;
constexpr size_t most_tasks = 256;
constexpr size_t patch_points = 64;
// In radii. The points of a narrower box have nearly the same neighbours.
constexpr double least_width = 0.25;
// More rows near a patch are thinned evenly in the order of y, which bounds the time for a point.
constexpr size_t most_candidates = 32'768;
// A point that this leaves with fewer neighbours gets all its own.
constexpr double least_thinned = 2000;
constexpr size_t block_rows = 64;

/// Some of the points, by number, and the least box that holds them.
struct Patch {
  std::span<Index> points;
  Vector low;
  Vector high;
};

/// Halves the points along their widest column until each part is small or narrow.
std::vector<Patch> split(Values at, size_t width, std::span<Index> points, size_t most,
                         double radius) {
  std::vector<Patch> patches;
  for (std::vector open{points}; !open.empty();) {
    Patch patch{open.back(), Vector(width, infinity), Vector(width, -infinity)};
    open.pop_back();
    size_t widest = 0;
    const auto side = [&](size_t j) { return patch.high[j] - patch.low[j]; };
    for (size_t j = 0; j < width; ++j) {
      for (const Index i : patch.points) {
        patch.low[j] = std::min(patch.low[j], at[i * width + j]);
        patch.high[j] = std::max(patch.high[j], at[i * width + j]);
      }
      if (side(j) > side(widest)) widest = j;
    }
    allow_interrupt(patch.points.size() * width);
    if (patch.points.size() <= most || side(widest) <= least_width * radius) {
      patches.push_back(std::move(patch));
      continue;
    }
    const auto value = [&](Index i) { return at[i * width + widest]; };
    const auto middle = patch.points.begin() + std::ssize(patch.points) / 2;
    std::ranges::nth_element(patch.points, middle, {}, value);
    // Equal values stay together, so that a factor's levels come apart.
    const auto is_lower = [&, cut = value(*middle)](Index i) {
      return value(i) < cut || value(i) == patch.low[widest];
    };
    const auto upper = std::partition(patch.points.begin(), patch.points.end(), is_lower);
    open.emplace_back(patch.points.begin(), upper);
    open.emplace_back(upper, patch.points.end());
  }
  return patches;
}

/// One thread's work. Its tables have the predictors and then y, in ascending order of y.
class Neighbourhoods {
 public:
  Neighbourhoods(Values at, double radius, Summary summary, std::optional<double> trim)
      : at_(at), radius_(radius), summary_(std::move(summary)), trim_(trim) {}

  void smooth(const Columns& rows, const Patch& task, std::span<double> out) {
    const size_t width = task.low.size();
    take_near(rows, task, near_task_);
    for (const Patch& patch : split(at_, width, task.points, patch_points, radius_)) {
      take_near(near_task_, patch, near_patch_);
      const bool is_thinned = thin();
      Values last;
      double value = 0;
      for (const Index i : patch.points) {
        const Values point = at_.subspan(i * width, width);
        if (!std::ranges::equal(point, last)) {
          const bool suffices = is_thinned && mark(thinned_, point) >= least_thinned;
          value = suffices ? summarize(thinned_) : at_point(point);
        }
        out[i] = value;
        last = point;
      }
    }
  }

 private:
  double at_point(Values point) {
    return mark(near_patch_, point) > 0 ? summarize(near_patch_) : not_a_number;
  }

  /// Marks the rows whose `gap(values, column)`s have a length within the radius, and counts them.
  template <class Gap>
  double mark_by(const Columns& rows, Gap gap) {
    const size_t size = rows.stride();
    const size_t width = rows.width() - 1;
    const size_t blocks = (size + block_rows - 1) / block_rows;
    allow_interrupt(size * width);
    return count_ = vectorised([=, limit = square(radius_), columns = rows.column(0),
                                ones = rows.weights(), marks = ensure_size(marks_, size),
                                totals = ensure_size(blocks_, blocks)] {
             double all = 0;
             for (size_t block = 0; block < blocks; ++block) {
               Pack count;
               Pack sum;
               const size_t end = std::min(size, (block + 1) * block_rows);
               for (size_t i = block * block_rows; i < end; i += Pack::size) {
                 Pack squares;
                 for (size_t j = 0; j < width; ++j) {
                   const Pack own = gap(Pack::load(columns + j * size + i), j);
                   squares += own * own;
                 }
                 const Pack marked = if_at_most(squares, limit, Pack::load(ones + i));
                 marked.store(marks + i);
                 count += marked;
                 sum += marked * Pack::load(columns + width * size + i);
               }
               totals[block] = {count.sum(), sum.sum()};
               all += totals[block].count;
             }
             return all;
           });
  }

  double mark(const Columns& rows, Values point) {
    return mark_by(rows, [=](const Pack& values, size_t j) { return values - point[j]; });
  }

  std::span<const Index> marked(const Columns& rows) {
    Index* list = ensure_size(list_, rows.rows());
    size_t size = 0;
    for (Index i = 0; i < rows.rows(); ++i) {
      list[size] = i;
      size += static_cast<size_t>(marks_[i] > 0);
    }
    return {list, size};
  }

  void take_near(const Columns& rows, const Patch& patch, Columns& near) {
    mark_by(rows, [low = patch.low.data(), high = patch.high.data()](const Pack& values, size_t j) {
      return max(max(low[j] - values, values - high[j]), 0.0);
    });
    near.take(rows, marked(rows), [](size_t) { return 1.0; });
  }

  bool thin() {
    const size_t rows = near_patch_.rows();
    if (rows <= most_candidates) return false;
    Index* list = ensure_size(list_, most_candidates);
    for (size_t i = 0; i < most_candidates; ++i)
      list[i] = static_cast<Index>((2 * i + 1) * rows / (2 * most_candidates));
    thinned_.take(near_patch_, {list, most_candidates}, [](size_t) { return 1.0; });
    return true;
  }

  /// The statistic of the marked rows.
  double summarize(const Columns& rows) {
    const double* y = rows.column(rows.width() - 1);
    if (trim_) return trimmed_mean(y, trimmed_from_each_tail(count_, *trim_));
    const std::span<const Index> list = marked(rows);
    double* near = ensure_size(values_, list.size());
    for (size_t i = 0; i < list.size(); ++i) near[i] = y[list[i]];
    double value = 0;
    summary_.compute({near, rows.weights(), list.size(), count_, true}, {&value, 1}, work_);
    return value;
  }

  [[nodiscard]] double trimmed_mean(const double* y, double tail) const {
    const size_t low = marked_after(tail);
    const size_t high = marked_after(count_ - tail - 1);
    if (y[low] == y[high]) return y[low];
    double sum = 0;
    for (size_t i = low; i <= high;) {
      const bool is_whole = i % block_rows == 0 && i + block_rows <= high;
      sum += is_whole ? blocks_[i / block_rows].sum : marks_[i] * y[i];
      i += is_whole ? block_rows : 1;
    }
    return sum / (count_ - 2 * tail);
  }

  [[nodiscard]] size_t marked_after(double skipped) const {
    size_t block = 0;
    while (skipped >= blocks_[block].count) skipped -= blocks_[block++].count;
    size_t row = block * block_rows;
    while (skipped >= marks_[row]) skipped -= marks_[row++];
    return row;
  }

  struct Totals {
    double count;
    double sum;
  };

  Values at_;
  double radius_;
  Summary summary_;
  std::optional<double> trim_;
  Columns near_task_;
  Columns near_patch_;
  Columns thinned_;
  /// 1 or 0 for each row, their totals in blocks, and their number.
  Vector marks_;
  std::vector<Totals> blocks_;
  double count_ = 0;
  std::vector<Index> list_;
  Vector values_;
  Workspace work_;
};

Columns in_order_of_y(const Columns& points, Values y) {
  std::vector<Index> order;
  Sorter().sort(y, order);
  Columns rows;
  rows.reshape(y.size(), points.width() + 1);
  std::fill_n(rows.weights(), y.size(), 1);
  for (size_t j = 0; j < rows.width(); ++j) {
    const double* source = j < points.width() ? points.column(j) : y.data();
    std::ranges::transform(order, rows.column(j), [=](Index i) { return source[i]; });
  }
  return rows;
}

}  // namespace

Vector running_interval(Values x, size_t width, Values y, Values at, double radius,
                        std::string_view statistic, Values parameters, size_t threads) {
  const Columns rows = in_order_of_y(checked_points(x, width, y, at), y);
  require(radius > 0, "span must be positive");
  const Summary summary = make_summary(statistic, parameters);
  require(summary.width == 1, "the statistic must have one value");
  const auto trim = statistic == "trimmed_mean" ? std::optional(parameters[0]) : std::nullopt;
  if (trim && width == 1) {
    return sliding_trimmed_mean({rows.column(0), y.size()}, {rows.column(1), y.size()}, at, radius,
                                *trim);
  }
  Vector result(at.size() / width);
  std::vector<Index> points(result.size());
  std::iota(points.begin(), points.end(), Index{0});
  const std::vector<Patch> tasks =
      split(at, width, points, std::max(task_points, points.size() / most_tasks), radius);
  const auto make_runner = [&]() -> TaskRunner {
    return [&, own = std::make_shared<Neighbourhoods>(at, radius, summary, trim)](size_t task) {
      own->smooth(rows, tasks[task], result);
    };
  };
  run_tasks(tasks.size(), threads, make_runner, {});
  return result;
}

}  // namespace robreg
