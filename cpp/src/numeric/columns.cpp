#include "numeric/columns.hpp"

#include "numeric/checks.hpp"
#include "numeric/moments.hpp"
#include "parallel/helpers.hpp"
#include "parallel/interrupt.hpp"

namespace robreg {

void Columns::take_values(const Columns& from, std::span<const Index> list) {
  const size_t whole = list.size() - list.size() % Pack::size;
  vectorised([&, width = width_] {
    for (size_t j = 0; j < width; ++j) {
      const double* source = from.column(j);
      double* target = column(j);
      // Whole packs take a quarter of the stores, and let the next pass load them at once.
      for (size_t i = 0; i < whole; i += Pack::size) {
        const std::array values{source[list[i]], source[list[i + 1]], source[list[i + 2]],
                                source[list[i + 3]]};
        Pack::load(values.data()).store(target + i);
      }
      for (size_t i = whole; i < list.size(); ++i) target[i] = source[list[i]];
    }
  });
}

Columns checked_columns(Values table, size_t width, Values frequencies) {
  require_table(table, width, "the table");
  if (!frequencies.empty()) require_frequencies(frequencies, table.size() / width);
  Columns columns;
  columns.reshape(table.size() / width, width);
  for (size_t i = 0; i < columns.rows(); ++i) {
    for (size_t j = 0; j < width; ++j) columns.column(j)[i] = table[i * width + j];
    columns.weights()[i] = frequencies.empty() ? 1 : frequencies[i];
    columns.total += columns.weights()[i];
  }
  return columns;
}

Vector squared_lengths(const Columns& table, size_t width) {
  Vector lengths(table.stride());
  for (size_t j = 0; j < width; ++j) {
    const double* values = table.column(j);
    for (size_t i = 0; i < table.rows(); ++i) lengths[i] += square(values[i]);
  }
  return lengths;
}

Vector weights_within(const Columns& table, const double* sizes, double limit) {
  Vector weights(table.stride());
  for (size_t i = 0; i < table.rows(); ++i) weights[i] = sizes[i] <= limit ? table.weights()[i] : 0;
  return weights;
}

double weighted_dot(const Columns& table, const double* a, const double* b) {
  double sum = 0;
  for (size_t i = 0; i < table.rows(); ++i) sum += table.weights()[i] * a[i] * b[i];
  return sum;
}

Vector weighted_gram(const Columns& table, Values factors) {
  const size_t k = table.width();
  Vector gram(k * k);
  Vector scaled(table.stride());
  for (size_t a = 0; a < k; ++a) {
    for (size_t i = 0; i < table.rows(); ++i)
      scaled[i] = table.weights()[i] * factors[i] * table.column(a)[i];
    for (size_t b = 0; b <= a; ++b)
      gram[a * k + b] = gram[b * k + a] = padded_dot(scaled.data(), table.column(b), scaled.size());
    allow_interrupt(k * table.rows());
  }
  return gram;
}

size_t orthonormalise(Columns& table, size_t first, size_t width, Vector& factor,
                      double tolerance) {
  const size_t size = table.stride();
  const double* weights = table.weights();
  factor.assign(width * width, 0);
  Vector weighted(size);
  for (size_t a = 0; a < width; ++a) {
    double* column = table.column(first + a);
    const double rest = weighted_length(table.weighted(column));
    double removed = 0;
    for (size_t b = 0; b < a; ++b) removed = std::hypot(removed, factor[b * width + a]);
    if (!(rest > tolerance * removed)) return a;
    factor[a * width + a] = rest;
    vectorised([=, out = weighted.data()] {
      for (size_t i = 0; i < size; i += Pack::size) {
        const Pack unit = Pack::load(column + i) / rest;
        unit.store(column + i);
        (unit * Pack::load(weights + i)).store(out + i);
      }
    });
    share(width - a - 1, [&](size_t later) {
      const size_t b = a + 1 + later;
      factor[a * width + b] = padded_dot(weighted.data(), table.column(first + b), size);
      padded_add(table.column(first + b), -factor[a * width + b], column, size);
    });
    allow_interrupt(size * width);
  }
  return width;
}

}  // namespace robreg
