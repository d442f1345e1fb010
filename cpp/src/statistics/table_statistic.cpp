#include "statistics/table_statistic.hpp"

#include <iterator>

#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

struct SortedRows {
  std::vector<Index> order;
  Columns values;

  /// Gives `rows` those that were drawn, with their counts as weights. `places` is scratch memory.
  void gather(std::span<const Count> counts, std::vector<Index>& places, Columns& rows) const {
    const auto count_at = [=, input_row = order.data()](Index place) {
      return counts[input_row[place]];
    };
    const auto drawn =
        rows_where(counts.size(), places, [=](Index place) { return count_at(place) > 0; });
    rows.take(values, drawn, [=](size_t i) { return count_at(drawn[i]); });
  }
};

}  // namespace

std::unique_ptr<Prepared> prepare_on_sorted(std::initializer_list<Values> variables, size_t width,
                                            TableFunction function) {
  const Values first = *variables.begin();
  const Values last = *std::prev(variables.end());
  const auto sorted = std::make_shared<SortedRows>();
  Sorter().sort(first, sorted->order, [=](Index a, Index b) { return last[a] < last[b]; });
  sorted->values.reshape(first.size(), variables.size());
  size_t j = 0;
  for (const Values variable : variables) {
    std::ranges::transform(sorted->order, sorted->values.column(j++),
                           [=](Index i) { return variable[i]; });
  }
  auto statistic = [sorted, function = std::move(function), places = std::vector<Index>(),
                    rows = Columns(), work = Workspace()](std::span<const Count> counts,
                                                          std::span<double> out) mutable {
    sorted->gather(counts, places, rows);
    function(rows, out, work);
    allow_interrupt(counts.size());
    return Status::ok;
  };
  return prepare_function(std::move(statistic), first.size(), width);
}

}  // namespace robreg
