#include "statistics/table_statistic.hpp"

#include <utility>

#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

class SortedStatistic final : public Prepared {
 public:
  SortedStatistic(std::initializer_list<Values> variables, size_t width, TableFunction function)
      : width_(width), function_(std::move(function)) {
    const Values last = *std::prev(variables.end());
    Sorter().sort(*variables.begin(), order_, [=](Index a, Index b) { return last[a] < last[b]; });
    sorted_.reshape(order_.size(), variables.size());
    size_t j = 0;
    for (const Values variable : variables) {
      std::ranges::transform(order_, sorted_.column(j++), [=](Index i) { return variable[i]; });
    }
  }

  [[nodiscard]] size_t rows() const override { return order_.size(); }
  [[nodiscard]] size_t width() const override { return width_; }
  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<Worker>(*this);
  }

 private:
  class Worker final : public Fitter {
   public:
    explicit Worker(const SortedStatistic& shared)
        : shared_(shared), function_(shared.function_), present_(shared.rows()) {}

    Status fit(std::span<const Count> counts, RandomStream& /*stream*/,
               std::span<double> out) override {
      const Index* order = shared_.order_.data();
      Index* present = present_.data();
      size_t size = 0;
      for (Index place = 0; place < counts.size(); ++place) {
        present[size] = place;
        size += static_cast<size_t>(counts[order[place]] > 0);
      }
      rows_.take(shared_.sorted_, {present, size},
                 [=](size_t i) { return counts[order[present[i]]]; });
      function_(rows_, out, work_);
      allow_interrupt(counts.size());
      return Status::ok;
    }

   private:
    const SortedStatistic& shared_;
    TableFunction function_;
    std::vector<Index> present_;
    Columns rows_;
    Workspace work_;
  };

  size_t width_;
  TableFunction function_;
  std::vector<Index> order_;
  Columns sorted_;
};

}  // namespace

std::unique_ptr<Prepared> prepare_on_sorted(std::initializer_list<Values> variables, size_t width,
                                            TableFunction function) {
  return std::make_unique<SortedStatistic>(variables, width, std::move(function));
}

}  // namespace robreg
