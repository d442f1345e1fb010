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

  /// Goes over to rough solvers, unless the rows are too few for that to pay.
  void start_from(Vector coef, const Shortcuts& shortcuts) {
    constexpr size_t least_rows = 100;
    require(coef.size() == width() && all_finite(coef), "the fit must be one to these data");
    if (design_.whole().rows() <= least_rows) return;
    design_.to_standard_units(coef);
    make_solver_ = std::bind_front(shortcuts.rough_solver, std::move(coef));
  }

  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<SolverFitter>(design_, make_solver_());
  }

 private:
  SolverFactory make_solver_;
};

class SolverEstimator final : public Estimator {
 public:
  SolverEstimator(SolverFactory factory, Shortcuts shortcuts)
      : make_solver_(std::move(factory)), shortcuts_(std::move(shortcuts)) {}

  [[nodiscard]] std::unique_ptr<Prepared> prepare(const Data& data) const override {
    if (auto quick = shortcuts_.prepare ? shortcuts_.prepare(data) : nullptr) return quick;
    return std::make_unique<PreparedSolver>(data, make_solver_);
  }

  [[nodiscard]] std::unique_ptr<Prepared> prepare_roughly(const Data& data,
                                                          Values coef) const override {
    std::unique_ptr<Prepared> prepared = prepare(data);
    auto* plain = dynamic_cast<PreparedSolver*>(prepared.get());
    if (plain != nullptr && shortcuts_.rough_solver) plain->start_from(copy_of(coef), shortcuts_);
    return prepared;
  }

  [[nodiscard]] FitResult fit(const Data& data) const override {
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

 private:
  SolverFactory make_solver_;
  Shortcuts shortcuts_;
};

}  // namespace

Status SolverFitter::fit(std::span<const Count> counts, RandomStream& /*stream*/,
                         std::span<double> out) {
  failure_.clear();
  allow_interrupt(counts.size());
  const CountedSample& sample = gather_(counts);
  if (!sample.has_full_rank()) return Status::degenerate;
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

SharedEstimator solver_estimator(SolverFactory factory, Shortcuts shortcuts) {
  return std::make_shared<SolverEstimator>(std::move(factory), std::move(shortcuts));
}

}  // namespace robreg
