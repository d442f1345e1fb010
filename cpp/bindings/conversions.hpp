/// Arrays in and out, and calls that release the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "gil.hpp"
#include "numeric/checks.hpp"
#include "parallel/interrupt.hpp"
#include "robreg/estimator.hpp"

namespace robreg::bindings {

namespace py = pybind11;
using namespace py::literals;

using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Counts = py::array_t<Count, py::array::c_style | py::array::forcecast>;
using Ids = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;
using Names = std::vector<std::string>;

template <class T, int flags>
std::span<const T> values_of(const py::array_t<T, flags>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

/// Empty for None.
template <class T, int flags>
std::span<const T> values_of(const std::optional<py::array_t<T, flags>>& array) {
  return array ? values_of(*array) : std::span<const T>();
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

/// A row for each of the fields, and a column for each record.
template <class Record>
py::array table_of(const std::vector<Record>& records,
                   std::initializer_list<double Record::*> fields) {
  Vector table;
  for (const auto field : fields) {
    for (const Record& record : records) table.push_back(record.*field);
  }
  return to_array(std::move(table), records.size());
}

inline void raise_if_interrupted() {
  const GilScope gil(GilScope::held);
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

/// Shows the time that a long call has taken. It is made, used and dropped without the GIL.
class ElapsedTime {
 public:
  ElapsedTime() = default;
  ElapsedTime(const ElapsedTime&) = delete;
  ElapsedTime& operator=(const ElapsedTime&) = delete;

  ~ElapsedTime() {
    if (!bar_) return;
    const GilScope gil(GilScope::held);
    PyObject* result = parked_at_exit([&] { return PyObject_CallMethod(bar_.ptr(), "close", ""); });
    result != nullptr ? Py_DECREF(result) : PyErr_WriteUnraisable(bar_.ptr());
    Py_DECREF(bar_.release().ptr());
  }

  void show() {
    const GilScope gil(GilScope::held);
    if (!bar_) bar_ = call_python(make_bar);
    call_python(bar_, 0.0);
  }

  /// Set when the module loads.
  static inline py::handle make_bar;

 private:
  py::object bar_;
};

/// While it lives, this thread runs without the GIL, a long wait shows, and Ctrl-C can stop it.
struct Interruptible {
  GilScope gil{GilScope::released};
  ElapsedTime elapsed;
  InterruptWatch watch{[this] {
    raise_if_interrupted();
    elapsed.show();
  }};
};

/// For a bound function that touches no Python object but to read an array.
inline constexpr py::call_guard<Interruptible> without_gil;

/// The same for a part of a function.
template <class Work>
auto released(Work work) {
  const Interruptible scope;
  return work();
}

/// For `run_tasks`: passes the share done to a function or None, and lets Ctrl-C stop the work.
inline auto progress_reporter(const py::object& progress) {
  return [&progress](double share) {
    raise_if_interrupted();
    const GilScope gil(GilScope::held);
    if (!progress.is_none()) call_python(progress, share);
  };
}

/// The input row numbers of a resample, ascending.
inline std::vector<std::int64_t> repeated_rows(std::span<const Count> counts) {
  const size_t total = std::reduce(counts.begin(), counts.end(), size_t{0});
  require_at_most(total, 2 * max_rows, "rows to list one by one");
  std::vector<std::int64_t> rows;
  rows.reserve(total);
  for (size_t i = 0; i < counts.size(); ++i)
    rows.insert(rows.end(), counts[i], static_cast<std::int64_t>(i));
  return rows;
}

/// Python functions behind the core's interfaces: one of a resample's row numbers, and one
/// `(X, y) -> coefficients`. They run on the calling thread.
std::unique_ptr<Prepared> prepare_row_function(py::function function, size_t rows, size_t width);
std::shared_ptr<Estimator> function_estimator(py::function function);

void bind_inference(py::module_& module);
void bind_resampling(py::module_& module);
void bind_registry(py::module_& module);
void bind_regression(py::module_& module);
void bind_samples(py::module_& module);
void bind_trends(py::module_& module);

}  // namespace robreg::bindings

namespace pybind11::detail {

/// An argument of type `Values` takes an array or a sequence, and views it during the call.
template <>
struct type_caster<robreg::Values> {
  PYBIND11_TYPE_CASTER(robreg::Values, const_name("numpy.typing.ArrayLike"));

  bool load(handle source, bool /*convert*/) {
    array_ = robreg::bindings::Array::ensure(source);
    if (array_)
      value = robreg::bindings::values_of(reinterpret_borrow<robreg::bindings::Array>(array_));
    return static_cast<bool>(array_);
  }

 private:
  object array_;
};

/// A vector of numbers or flags is returned as an array.
template <class T>
  requires std::is_same_v<T, double> || std::is_same_v<T, std::uint8_t>
struct type_caster<std::vector<T>> : list_caster<std::vector<T>, T> {
  static handle cast(std::vector<T> values, return_value_policy /*policy*/, handle /*parent*/) {
    return robreg::bindings::to_array(std::move(values)).release();
  }
};

}  // namespace pybind11::detail
