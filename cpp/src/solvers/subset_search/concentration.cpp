#include "solvers/subset_search/concentration.hpp"

namespace robreg {

double Concentration::keep_smallest(const Columns& rows, const double* sizes, double kept,
                                    double move) {
  const double margin = move + bracket_slack * edge_.value;
  edge_ = move < edge_.value
              ? select_.at(rows.weighted(sizes), kept, edge_.value - margin, edge_.next + margin)
              : select_.at(rows.weighted(sizes), kept);
  const size_t size = rows.stride();
  return vectorised(
      [=, edge = edge_.value, own = rows.weights(), weights = ensure_size(weights_, size)] {
        Pack below;
        Pack through;
        for (size_t i = 0; i < size; i += Pack::size) {
          below += if_less(Pack::load(sizes + i), edge, Pack::load(own + i));
          through += if_at_most(Pack::load(sizes + i), edge, Pack::load(own + i));
        }
        const double share = (kept - below.sum()) / (through.sum() - below.sum());
        Pack squares;
        for (size_t i = 0; i < size; i += Pack::size) {
          const Pack value = Pack::load(sizes + i);
          const Pack weight =
              Pack::load(own + i) * if_less(value, edge, 1.0, if_at_most(value, edge, share));
          weight.store(weights + i);
          squares += weight * min(value, edge) * min(value, edge);
        }
        return squares.sum();
      });
}

}  // namespace robreg
