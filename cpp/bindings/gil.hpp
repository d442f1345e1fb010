/// Giving up the GIL and taking it back, safely also while Python exits.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>
#include <utility>

namespace robreg::bindings {

/// Runs a call of Python's C API that may wait for the GIL.
///
/// At exit, Python before 3.14 ends a daemon thread that waits for the GIL by unwinding its stack,
/// which aborts the process in a destructor or a parallel region. Nothing else unwinds out of C,
/// so the thread stops here for good, as it does in later versions.
template <class Call>
auto parked_at_exit(Call call) noexcept {
  try {
    return call();
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

/// Holds the GIL, or does not, while it lives. It is for threads that Python called us on.
class GilScope {
 public:
  enum State : bool { released, held };

  explicit GilScope(State state) : outer_(saved_ == nullptr ? held : released) { set(state); }
  ~GilScope() { set(outer_); }
  GilScope(const GilScope&) = delete;
  GilScope& operator=(const GilScope&) = delete;

 private:
  static void set(State state) noexcept {
    if (state == released && saved_ == nullptr) {
      saved_ = PyEval_SaveThread();
    } else if (state == held && saved_ != nullptr) {
      parked_at_exit([] { PyEval_RestoreThread(std::exchange(saved_, nullptr)); });
    }
  }

  // Python's own record of this thread's state may be gone at exit.
  static inline thread_local PyThreadState* saved_ = nullptr;
  State outer_;
};

/// `function(arguments...)`, with the GIL held. Python code gives the GIL up as it runs.
template <class... Arguments>
pybind11::object call_python(pybind11::handle function, Arguments&&... arguments) {
  const pybind11::tuple packed = pybind11::make_tuple(std::forward<Arguments>(arguments)...);
  PyObject* result =
      parked_at_exit([&] { return PyObject_CallObject(function.ptr(), packed.ptr()); });
  if (result == nullptr) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<pybind11::object>(result);
}

}  // namespace robreg::bindings
