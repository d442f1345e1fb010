#include "numeric/products.hpp"

#include "parallel/helpers.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

// So many rows of a vector stay in the first cache while the columns pass.
constexpr size_t block_rows = 2048;
constexpr size_t widest_group = 5;

/// Calls `kernel(first column, width, first row, end row)` for tiles that cover those rows. The
/// width is a compile-time constant, so that the kernel can keep its columns in registers.
template <class Kernel>
ROBREG_INLINE void for_tiles(size_t columns, size_t start, size_t stop, Kernel kernel) {
  for (size_t first = start; first < stop; first += block_rows) {
    const size_t end = std::min(stop, first + block_rows);
    size_t j = 0;
    const auto take = [&]<size_t width>(std::integral_constant<size_t, width> constant) {
      for (; j + width <= columns; j += width) kernel(j, constant, first, end);
    };
    take(std::integral_constant<size_t, widest_group>());
    take(std::integral_constant<size_t, 4>());
    take(std::integral_constant<size_t, 3>());
    take(std::integral_constant<size_t, 2>());
    take(std::integral_constant<size_t, 1>());
  }
}

}  // namespace

void combine_columns(const Columns& table, Values factors, double* out) {
  vectorised([=, size = table.stride(), columns = table.column(0)] {
    for_tiles(factors.size(), 0, size, [=](size_t j, auto width, size_t first, size_t end) {
      std::array<Pack, width> own;
      for (size_t c = 0; c < width; ++c) own[c] = factors[j + c];
      const double* values = columns + j * size;
      const auto sum = [&](size_t i) {
        Pack total = own[0] * Pack::load(values + i);
        for (size_t c = 1; c < width; ++c) total += own[c] * Pack::load(values + c * size + i);
        return total;
      };
      if (j == 0) {
        for (size_t i = first; i < end; i += Pack::size) sum(i).store(out + i);
      } else {
        for (size_t i = first; i < end; i += Pack::size)
          (sum(i) + Pack::load(out + i)).store(out + i);
      }
    });
  });
}

void add_column_moments(const Columns& table, const double* scores, size_t start, size_t stop,
                        std::span<double> out) {
  vectorised([=, size = table.stride(), columns = table.column(0)] {
    for_tiles(out.size(), start, stop, [=](size_t j, auto width, size_t first, size_t end) {
      std::array<Pack, width> sums;
      for (size_t i = first; i < end; i += Pack::size) {
        for (size_t c = 0; c < width; ++c)
          sums[c] += Pack::load(scores + i) * Pack::load(columns + (j + c) * size + i);
      }
      for (size_t c = 0; c < width; ++c) out[j + c] += sums[c].sum();
    });
  });
}

void column_moments(const Columns& table, const double* scores, std::span<double> out) {
  std::ranges::fill(out, 0);
  add_column_moments(table, scores, 0, table.stride(), out);
}

void mapped_lengths(const Columns& table, const double* map, size_t size, size_t skipped,
                    double* out) {
  constexpr double largest = 1e300;
  const size_t stride = table.stride();
  share((stride + block_rows - 1) / block_rows, [&](size_t block) {
    // Rows go through a buffer, because columns far apart would evict one another from the cache.
    Vector buffer(size * lane_count);
    const size_t first = block * block_rows;
    const size_t end = std::min(stride, first + block_rows);
    vectorised([=, columns = table.column(0), rows = buffer.data()] {
      for (size_t i = first; i < end; i += lane_count) {
        const auto row = [=](size_t q) { return std::min(i + q * Pack::size, end - Pack::size); };
        LanePacks sums;
        for (size_t a = 0; a < size; ++a) {
          LanePacks values;
          for (size_t q = 0; q < lane_packs; ++q) {
            const Pack own = Pack::load(columns + a * stride + row(q));
            set_lanes(rows, a, q, own);
            values[q] = map[a * size + a] * own;
          }
          if (a < skipped) continue;
          for (size_t b = 0; b < a; ++b) {
            for (size_t q = 0; q < lane_packs; ++q)
              values[q] += map[a * size + b] * lanes_at(rows, b, q);
          }
          for (size_t q = 0; q < lane_packs; ++q) sums[q] += values[q] * values[q];
        }
        for (size_t q = 0; q < lane_packs; ++q) min(sums[q], largest).store(out + row(q));
      }
    });
    allow_interrupt((end - first) * size * size / 8);
  });
}

}  // namespace robreg
