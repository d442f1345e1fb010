#include "conversions.hpp"
#include "inference/sandwich.hpp"
#include "inference/ties.hpp"
#include "inference/uncertainty.hpp"
#include "numeric/linear_algebra.hpp"
#include "procedures/default_estimator.hpp"
#include "procedures/fixed_scale_bootstrap.hpp"

namespace robreg::bindings {
namespace {

/// Python's `FittedGroup` owns its fit, and keeps its data alive.
std::shared_ptr<FittedGroup> held_group(std::shared_ptr<Data> data, const py::object& solution,
                                        bool resists_leverage) {
  using Flags = py::array_t<bool, py::array::c_style | py::array::forcecast>;
  struct Held {
    std::shared_ptr<Data> data;
    FitResult fit;
    FittedGroup group;
  };
  const auto numbers = [](const py::handle& array) {
    return copy_of(values_of(array.cast<Array>()));
  };
  const auto held = std::make_shared<Held>();
  FitResult& fit = held->fit;
  fit.coef = numbers(solution.attr("coef"));
  fit.residuals = numbers(solution.attr("residuals"));
  if (!solution.attr("weights").is_none()) fit.weights = numbers(solution.attr("weights"));
  const auto outliers = solution.attr("outliers").cast<Flags>();
  fit.outliers.assign(outliers.data(), outliers.data() + outliers.size());
  fit.scale = solution.attr("scale").cast<double>();
  for (const auto& [name, values] : py::dict(solution.attr("details")))
    fit.details[name.cast<std::string>()] = numbers(values);
  held->group = {*data, &fit, resists_leverage};
  held->data = std::move(data);
  return {held, &held->group};
}

using Groups = std::vector<FittedGroup>;
using Tables = std::vector<Array>;

std::vector<Values> values_of_each(const Tables& tables) {
  std::vector<Values> views;
  for (const Array& table : tables) views.push_back(values_of(table));
  return views;
}

py::array spread_table(const std::vector<Spread>& spreads) {
  return table_of(spreads, {&Spread::se, &Spread::below, &Spread::above, &Spread::df});
}

py::array spreads_of(const Uncertainty& uncertainty, const Array& contrasts) {
  require(width_of(contrasts) == uncertainty.width(),
          "a contrast needs a value for each coefficient");
  return spread_table(released([&] { return uncertainty.spreads(values_of(contrasts)); }));
}

/// The basis, with each row times the root of its frequency, and the map to the coefficients.
py::tuple basis_of(const Data& data, Values weights) {
  const HatBasis basis = released([&] { return HatBasis(data, weights); });
  const size_t k = basis.k();
  Vector q(basis.rows() * k);
  Vector to_coef(k * k);
  for (size_t j = 0; j < k; ++j) {
    for (size_t i = 0; i < basis.rows(); ++i)
      q[i * k + j] = basis.table().column(j)[i] * std::sqrt(basis.table().weights()[i]);
    to_coef[j * k + j] = 1;
    basis.contrast_to_basis({&to_coef[j * k], k});
  }
  return py::make_tuple(to_array(std::move(q), k), to_array(std::move(to_coef), k));
}

py::array triangular_factor_of(const Array& matrix) {
  const size_t width = width_of(matrix);
  require(width > 0 && matrix.shape(0) >= matrix.shape(1), "the matrix must be tall");
  return to_array(released([&] { return triangular_factor(values_of(matrix), width); }), width);
}

void bind_ties(py::module_& module) {
  module.def(
      "has_ties", [](const Data& data) { return outcome_ties(data) != Ties::few; }, without_gil,
      "data"_a);
  module.def(
      "has_heavy_ties", [](const Data& data) { return outcome_ties(data) == Ties::heavy; },
      without_gil, "data"_a);
  module.def("moves_in_steps", moves_in_steps, without_gil, "data"_a, "residuals"_a);
  module.def("has_lumpy_replicates", has_lumpy_replicates, without_gil, "data"_a, "residuals"_a);
  module.def("is_pinned", is_pinned, without_gil, "data"_a, "residuals"_a);
  module.def(
      "choose_estimator",
      [](const std::vector<Data>& groups, bool for_slope) {
        static constexpr std::array names{"mm", "theil_sen", "mm_for_ties", "tied_mm", "huber"};
        return names.at(static_cast<size_t>(choose_estimator(groups, for_slope)));
      },
      without_gil, "groups"_a, "for_slope"_a);
}

}  // namespace

void bind_inference(py::module_& module) {
  bind_ties(module);
  module.def("hat_basis", basis_of, "data"_a, "weights"_a);
  module.def("triangular_factor", triangular_factor_of, "matrix"_a);
  const py::class_<SandwichRoot> root(module, "SandwichRoot", py::is_final());
  py::class_<FittedGroup, std::shared_ptr<FittedGroup>>(module, "FittedGroup", py::is_final())
      .def(py::init(&held_group), "data"_a.none(false), "solution"_a, "resists_leverage"_a = false)
      .def("sufficient_sandwich", sufficient_sandwich, without_gil)
      .def("prepare_fixed_scale", prepare_fixed_scale, without_gil)
      .def("cluster_jackknife", [](const FittedGroup& group) {
        return to_array(released([&] { return cluster_jackknife(group); }), group.fit->coef.size());
      });
  py::class_<Uncertainty>(module, "Uncertainty", py::is_final())
      .def_static(
          "from_replicates",
          [](const Groups& groups, bool paired, const Tables& replicates, const Sampler& sampler,
             std::uint64_t seed) {
            return Uncertainty(groups, paired, values_of_each(replicates), sampler, seed);
          },
          without_gil, "groups"_a, "paired"_a, "replicates"_a, "sampler"_a, "seed"_a)
      .def_static(
          "from_deviations",
          [](const Groups& groups, bool paired, const Tables& deviations) {
            return Uncertainty(groups, paired, values_of_each(deviations));
          },
          without_gil, "groups"_a, "paired"_a, "deviations"_a)
      .def_static(
          "from_sandwiches",
          [](const Groups& groups, const std::vector<SandwichRoot>& known) {
            return Uncertainty(groups, known);
          },
          without_gil, "groups"_a, "known"_a)
      .def("spreads", spreads_of, "contrasts"_a)
      .def(
          "joint_law",
          [](const Uncertainty& uncertainty, Values contrasts, double least) {
            const JointLaw law = uncertainty.joint_law(contrasts, least);
            return std::pair(law.pooled, law.noise);
          },
          without_gil, "contrasts"_a, "least"_a)
      .def("deviations", &Uncertainty::deviations, "contrast"_a)
      .def(
          "working_root",
          [](const Uncertainty& uncertainty, Values contrasts) {
            return to_array(uncertainty.working_root(contrasts), uncertainty.width());
          },
          "contrasts"_a)
      .def("root", [](const Uncertainty& uncertainty) {
        return to_array(uncertainty.root(), uncertainty.width());
      });
  module.def(
      "split_spread", [](Values deviations) { return spread_table({split_spread(deviations)}); },
      "deviations"_a);
}

}  // namespace robreg::bindings
