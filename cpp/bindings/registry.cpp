#include "estimators/registry.hpp"

#include <tuple>

#include "conversions.hpp"

namespace robreg::bindings {

void bind_registry(py::module_& module) {
  py::class_<OptionRule>(module, "OptionRule", py::is_final())
      .def_readonly("name", &OptionRule::name)
      .def_property_readonly("kind",
                             [](const OptionRule& rule) {
                               constexpr std::array names{"flag", "number", "choice", "rows",
                                                          "estimator"};
                               return names.at(static_cast<size_t>(rule.kind));
                             })
      .def_readonly("default", &OptionRule::default_value)
      .def_property_readonly(
          "range",
          [](const OptionRule& rule) { return std::tuple(rule.low, rule.high, rule.ends); })
      .def_readonly("choices", &OptionRule::choices);
  py::class_<Abilities>(module, "Abilities", py::is_final())
      .def_readonly("resists_leverage", &Abilities::resists_leverage)
      .def_readonly("moves_in_steps", &Abilities::moves_in_steps)
      .def_readonly("is_back_fitted", &Abilities::is_back_fitted)
      .def_readonly("is_equivariant", &Abilities::is_equivariant)
      .def_readonly("is_quick", &Abilities::is_quick)
      .def_readonly("most_predictors", &Abilities::most_predictors)
      .def_readonly("needs_intercept", &Abilities::needs_intercept)
      .def_readonly("takes_sampling_weights", &Abilities::takes_sampling_weights)
      .def(py::init());
  py::class_<NamedEntry>(module, "Entry", py::is_final())
      .def_readonly("name", &NamedEntry::name)
      .def_readonly("abilities", &NamedEntry::abilities)
      .def_readonly("options", &NamedEntry::options);
  module.def("registry", registry);
}

}  // namespace robreg::bindings
