#include "conversions.hpp"
#include "numeric/simd.hpp"

// No bound object changes once it is made, so free-threaded Python needs no lock around them.
PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  using namespace robreg;
  using namespace robreg::bindings;

  py::register_local_exception_translator([](std::exception_ptr raised) {
    try {
      if (raised) std::rethrow_exception(std::move(raised));
    } catch (const InputError& error) {
      py::set_error(py::module_::import("robreg_core.errors").attr("InputError"), error.what());
    }
  });

  ElapsedTime::make_bar =
      py::object(py::module_::import("robreg_core._progress").attr("elapsed_time")).release();

  module.attr("__version__") = ROBREG_VERSION;
  module.attr("MAX_ROWS") = max_rows;
  module.attr("MAX_OBSERVATIONS") = max_observations;
  module.attr("MAX_PREDICTORS") = max_predictors;
  module.attr("MAX_RESAMPLES") = max_resamples;
  module.attr("MAX_REPLICATE_VALUES") = max_replicate_values;
  module.attr("MAX_QUADRATIC_ROWS") = max_quadratic_rows;
  module.def("use_avx2", use_avx2, "enabled"_a);

  bind_resampling(module);
  bind_registry(module);
  bind_regression(module);
  bind_inference(module);
  bind_samples(module);
  bind_trends(module);
}
