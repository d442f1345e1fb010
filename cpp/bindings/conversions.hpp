/// Arrays in and out, and calls that release the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "gil.hpp"
#include "numeric/checks.hpp"
#include "parallel/interrupt.hpp"
#include "robreg/statistic.hpp"

namespace robreg::bindings {

namespace py = pybind11;
using namespace py::literals;

using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Names = std::vector<std::string>;

inline Values values_of(const Array& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

inline size_t width_of(const Array& table) {
  require(table.ndim() == 2, "a table must have two dimensions");
  return static_cast<size_t>(table.shape(1));
}

/// Hands a vector to NumPy without a copy, as a table if a width is given.
template <class T>
py::array to_array(std::vector<T> values, size_t width = 0) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* pointer) { delete static_cast<std::vector<T>*>(pointer); });
  const std::vector<T>* kept = owned.release();
  const auto shape =
      width == 0 ? std::vector{kept->size()} : std::vector{kept->size() / width, width};
  using Element = std::conditional_t<std::is_same_v<T, std::uint8_t>, bool, T>;
  return py::array(py::dtype::of<Element>(), shape, kept->data(), owner);
}

inline void raise_if_interrupted() {
  const GilScope gil(GilScope::held);
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

/// Runs `work` without the GIL, and lets Ctrl-C stop it.
template <class Work>
auto released(Work work) {
  const GilScope gil(GilScope::released);
  const InterruptWatch watch(raise_if_interrupted);
  return work();
}

/// The input row numbers of a resample, ascending.
inline std::vector<std::int64_t> repeated_rows(std::span<const Count> counts) {
  std::vector<std::int64_t> rows;
  rows.reserve(counts.size());
  for (size_t i = 0; i < counts.size(); ++i)
    rows.insert(rows.end(), counts[i], static_cast<std::int64_t>(i));
  return rows;
}

void bind_resampling(py::module_& module);
void bind_registry(py::module_& module);
void bind_regression(py::module_& module);
void bind_samples(py::module_& module);

}  // namespace robreg::bindings
