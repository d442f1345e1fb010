#include "held_data.hpp"
#include "inference/sandwich.hpp"
#include "inference/ties.hpp"
#include "inference/uncertainty.hpp"
#include "numeric/linear_algebra.hpp"
#include "procedures/default_estimator.hpp"
#include "procedures/fixed_scale_bootstrap.hpp"

namespace robreg::bindings {
namespace {

/// Keeps alive what a `FittedGroup` views.
struct HeldGroup {
  HeldGroup(HeldData held, const py::object& solution, bool resists)
      : data(std::move(held)), resists_leverage(resists) {
    const auto numbers = [](const py::handle& array) {
      return copy_of(values_of(array.cast<Array>()));
    };
    fit.coef = numbers(solution.attr("coef"));
    fit.residuals = numbers(solution.attr("residuals"));
    if (!solution.attr("weights").is_none()) fit.weights = numbers(solution.attr("weights"));
    const auto outliers = solution.attr("outliers").cast<Flags>();
    fit.outliers.assign(outliers.data(), outliers.data() + outliers.size());
    fit.scale = solution.attr("scale").cast<double>();
    for (const auto& [name, values] : py::dict(solution.attr("details")))
      fit.details[name.cast<std::string>()] = numbers(values);
  }

  [[nodiscard]] FittedGroup view() const { return {data.view(), &fit, resists_leverage}; }

  using Flags = py::array_t<bool, py::array::c_style | py::array::forcecast>;
  HeldData data;
  FitResult fit;
  bool resists_leverage;
};

using Groups = std::vector<const HeldGroup*>;
using Tables = std::vector<Array>;

std::vector<Values> values_of_each(const Tables& tables) {
  std::vector<Values> views;
  for (const Array& table : tables) views.push_back(values_of(table));
  return views;
}

/// A row for each of se, below, above and df.
py::array table_of(const std::vector<Spread>& spreads) {
  Vector table;
  for (const auto field : {&Spread::se, &Spread::below, &Spread::above, &Spread::df}) {
    for (const Spread& spread : spreads) table.push_back(spread.*field);
  }
  return to_array(std::move(table), spreads.size());
}

py::array spreads_of(const Uncertainty& uncertainty, const Array& contrasts) {
  require(width_of(contrasts) == uncertainty.width(),
          "a contrast needs a value for each coefficient");
  const Values values = values_of(contrasts);
  return table_of(released([&] { return uncertainty.spreads(values); }));
}

/// The basis, with each row times the root of its frequency, and the map to the coefficients.
py::tuple basis_of(const HeldData& data, Values weights) {
  const HatBasis basis = released([&] { return HatBasis(data.view(), weights); });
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
      "has_ties", [](const HeldData& data) { return outcome_ties(data.view()) != Ties::few; },
      without_gil, "data"_a);
  module.def(
      "has_heavy_ties",
      [](const HeldData& data) { return outcome_ties(data.view()) == Ties::heavy; }, without_gil,
      "data"_a);
  module.def(
      "moves_in_steps",
      [](const HeldData& data, Values residuals) { return moves_in_steps(data.view(), residuals); },
      without_gil, "data"_a, "residuals"_a);
  module.def(
      "has_lumpy_replicates",
      [](const HeldData& data, Values residuals) {
        return has_lumpy_replicates(data.view(), residuals);
      },
      without_gil, "data"_a, "residuals"_a);
  module.def(
      "is_pinned",
      [](const HeldData& data, Values residuals) { return is_pinned(data.view(), residuals); },
      without_gil, "data"_a, "residuals"_a);
  module.def(
      "choose_estimator",
      [](const std::vector<const HeldData*>& groups, bool for_slope) {
        static constexpr std::array names{"mm", "theil_sen", "mm_for_ties", "tied_mm", "huber"};
        return names.at(static_cast<size_t>(choose_estimator(views_of(groups), for_slope)));
      },
      without_gil, "groups"_a, "for_slope"_a);
}

}  // namespace

void bind_inference(py::module_& module) {
  bind_ties(module);
  module.def("hat_basis", basis_of, "data"_a, "weights"_a);
  module.def("triangular_factor", triangular_factor_of, "matrix"_a);
  py::class_<HeldGroup>(module, "FittedGroup", py::is_final())
      .def(py::init<HeldData, const py::object&, bool>(), "data"_a, "solution"_a,
           "resists_leverage"_a = false)
      .def(
          "sandwich_suffices",
          [](const HeldGroup& group) { return sandwich_suffices(group.view()); }, without_gil)
      .def(
          "prepare_fixed_scale",
          [](const HeldGroup& group) { return prepare_fixed_scale(group.view()); }, without_gil)
      .def("cluster_jackknife", [](const HeldGroup& group) {
        return to_array(released([&] { return cluster_jackknife(group.view()); }),
                        group.fit.coef.size());
      });
  py::class_<Uncertainty>(module, "Uncertainty", py::is_final())
      .def_static(
          "from_replicates",
          [](const Groups& groups, bool paired, const Tables& replicates, const Sampler& sampler,
             std::uint64_t seed) {
            return Uncertainty(views_of(groups), paired, values_of_each(replicates), sampler, seed);
          },
          without_gil, "groups"_a, "paired"_a, "replicates"_a, "sampler"_a, "seed"_a)
      .def_static(
          "from_deviations",
          [](const Groups& groups, bool paired, const Tables& deviations) {
            return Uncertainty(views_of(groups), paired, values_of_each(deviations));
          },
          without_gil, "groups"_a, "paired"_a, "deviations"_a)
      .def_static(
          "from_sandwiches", [](const Groups& groups) { return Uncertainty(views_of(groups)); },
          without_gil, "groups"_a)
      .def("spreads", spreads_of, "contrasts"_a)
      .def(
          "joint_law",
          [](const Uncertainty& uncertainty, Values contrasts) {
            const JointLaw law = uncertainty.joint_law(contrasts);
            return std::pair(law.pooled, law.denominator);
          },
          without_gil, "contrasts"_a)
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
      "split_spread", [](Values deviations) { return table_of({split_spread(deviations)}); },
      "deviations"_a);
}

}  // namespace robreg::bindings
