#include "statistics/table_statistic.hpp"

#include "parallel/interrupt.hpp"
#include "statistics/prepared.hpp"

namespace robreg {
namespace {

struct SortedRows {
  std::vector<Index> order;
  Columns values;
};

class TableFitter final : public Fitter {
 public:
  TableFitter(std::shared_ptr<const SortedRows> sorted, TableFunction function)
      : sorted_(std::move(sorted)), function_(std::move(function)) {}

  Status fit(std::span<const Count> counts, RandomStream& /*stream*/,
             std::span<double> out) override {
    const Index* order = sorted_->order.data();
    Index* present = ensure_size(present_, counts.size());
    size_t size = 0;
    // Every place is written, and kept only if it was drawn: a branch would be unpredictable.
    for (Index place = 0; place < counts.size(); ++place) {
      present[size] = place;
      size += static_cast<size_t>(counts[order[place]] > 0);
    }
    rows_.take(sorted_->values, {present, size},
               [=](size_t i) { return counts[order[present[i]]]; });
    function_(rows_, out, work_);
    allow_interrupt(counts.size());
    return Status::ok;
  }

 private:
  std::shared_ptr<const SortedRows> sorted_;
  TableFunction function_;
  std::vector<Index> present_;
  Columns rows_;
  Workspace work_;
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
  return std::make_unique<PreparedCopies<TableFitter>>(TableFitter(sorted, std::move(function)),
                                                       first.size(), width);
}

}  // namespace robreg
