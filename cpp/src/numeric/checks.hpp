#pragma once

#include "numeric/basics.hpp"
#include "robreg/error.hpp"

namespace robreg {

inline void require(bool holds, const char* message) {
  if (!holds) throw InputError(message);
}

inline void require_at_most(size_t count, size_t limit, const char* what) {
  if (count <= limit) return;
  throw InputError("too many " + std::string(what) + ": " + std::to_string(count) +
                   ", and the limit is " + std::to_string(limit));
}

inline void require_rows(double rows, double least, std::string_view method) {
  if (rows >= least) return;
  throw InputError("too few rows: " + std::string(method) + " needs at least " +
                   std::to_string(std::llround(least)) + ", and got " +
                   std::to_string(std::llround(rows)));
}

inline bool all_finite(Values values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

inline void require_finite(Values values, const char* name) {
  if (all_finite(values)) return;
  throw InputError(std::string(name) + " holds a missing or infinite value");
}

inline void require_sample(Values values, const char* name) {
  require_at_most(values.size(), max_rows, "rows");
  require_rows(static_cast<double>(values.size()), 1, name);
  require_finite(values, name);
}

inline void require_table(Values table, size_t width, const char* name) {
  require(width > 0, "at least one column is needed");
  require_at_most(width, max_predictors, "predictors");
  require(table.size() % width == 0, "the values do not fill whole rows");
  require_at_most(table.size() / width, max_rows, "rows");
  require(!table.empty(), "too few rows: there are none");
  require_finite(table, name);
}

inline void require_regression(Values x, size_t width, Values y) {
  require_table(x, width, "x");
  require(x.size() / width == y.size(), "x and y differ in length");
  require_finite(y, "y");
}

inline void require_weights(Values weights, size_t rows) {
  require(weights.size() == rows, "each row must have a weight");
  require(
      std::ranges::all_of(weights, [](double weight) { return weight > 0 && weight < infinity; }),
      "weights must be positive and finite");
}

inline void require_frequencies(Values weights, size_t rows) {
  require_weights(weights, rows);
  double total = 0;
  for (const double weight : weights) {
    require(weight == std::floor(weight), "frequency weights must be whole numbers");
    total += weight;
  }
  require_at_most(static_cast<size_t>(std::min(total, 0x1p62)), max_observations, "observations");
}

inline void require_pairs(Values a, Values b) {
  require(a.size() == b.size(), "the two variables differ in length");
  require_sample(a, "the first variable");
  require_sample(b, "the second variable");
}

inline void require_quantiles(Values quantiles) {
  require(
      !quantiles.empty() && std::ranges::all_of(quantiles, [](double q) { return q > 0 && q < 1; }),
      "q must lie strictly between 0 and 1");
}

/// For error messages; may be empty.
using ColumnNames = std::span<const std::string>;

inline std::string column_name(ColumnNames names, size_t column) {
  return column < names.size() ? "'" + names[column] + "'" : "column " + std::to_string(column);
}

template <class T>
struct Named {
  std::string_view name;
  T value;
};

/// The entry of a table of named things, or an error that lists the valid names.
template <class Table>
const auto& find_named(const Table& table, std::string_view name, const char* kind) {
  for (const auto& entry : table) {
    if (entry.name == name) return entry;
  }
  std::string valid;
  for (const auto& entry : table) valid.append(valid.empty() ? "" : ", ").append(entry.name);
  throw InputError("unknown " + std::string(kind) + " '" + std::string(name) + "'; choose from " +
                   valid);
}

}  // namespace robreg
