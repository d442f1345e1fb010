#include "model/solver.hpp"

#include "parallel/interrupt.hpp"

namespace robreg {
namespace {

bool solve(Solver& solver, const CountedSample& sample, std::span<double> coef) {
  const bool converged = solver.solve(sample, coef);
  const Values y(sample.y(), sample.rows());
  const double flat = sample.has_ones() ? y[0] : 0;
  if (std::ranges::any_of(y, [=](double value) { return value != flat; })) return converged;
  std::ranges::fill(coef, 0);
  if (sample.has_ones()) sample.intercept(coef) = flat;
  return true;
}

class PreparedSolver final : public PreparedDesign {
 public:
  PreparedSolver(const Data& data, SolverFactory factory)
      : PreparedDesign(data), make_solver_(std::move(factory)) {}

  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<SolverFitter>(design_, make_solver_());
  }

 private:
  SolverFactory make_solver_;
};

}  // namespace

Status SolverFitter::fit(std::span<const Count> counts, RandomStream& /*stream*/,
                         std::span<double> out) {
  failure_.clear();
  allow_interrupt(counts.size());
  const CountedSample& sample = gather_(counts);
  if (sample.rows() < sample.k() || sample.dependent_predictor()) return Status::degenerate;
  bool converged = false;
  try {
    converged = solve(*solver_, sample, out);
  } catch (const InputError& error) {
    failure_ = error.what();
    return Status::degenerate;
  }
  design_.to_input_units(out);
  return converged ? Status::ok : Status::unconverged;
}

std::unique_ptr<Prepared> SolverEstimator::prepare(const Data& data) const {
  return std::make_unique<PreparedSolver>(data, make_solver_);
}

Vector SolverEstimator::rough_start(const Data& data) const {
  constexpr size_t least_rows = 100;
  const Design design(data);
  if (design.whole().rows() <= least_rows) return {};
  FitResult whole = fit(data);
  design.to_standard_units(whole.coef);
  return whole.scale > 0 ? whole.coef : Vector();
}

FitResult SolverEstimator::fit(const Data& data) const {
  const Design design(data);
  design.require_full_rank();
  Vector coef(design.whole().k());
  auto solver = make_solver_();
  const bool converged = solve(*solver, design.whole(), coef);
  Report report(design, coef);
  solver->describe(report);
  solver.reset();
  return report.finish(converged);
}

}  // namespace robreg
