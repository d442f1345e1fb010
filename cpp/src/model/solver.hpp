/// What a built-in estimator implements, and the adapter that puts it behind the public seam.
#pragma once

#include "model/design.hpp"
#include "model/entry.hpp"
#include "model/report.hpp"
#include "numeric/checks.hpp"

namespace robreg {

class Solver {
 public:
  virtual ~Solver() = default;

  /// Fits a sample of full rank, and returns whether it converged. It throws `InputError` for a
  /// sample that it cannot fit; in a resample that counts as a failure.
  virtual bool solve(const CountedSample& sample, std::span<double> coef) = 0;

  /// After `solve` on the whole data, adds the estimator's own scale, objective and weights.
  virtual void describe(Report& /*report*/) {}
};

inline void require_spare_row(const CountedSample& sample, std::string_view method) {
  require_rows(sample.n(), static_cast<double>(sample.k() + 1), method);
}

using SolverFactory = std::function<std::unique_ptr<Solver>()>;
using Preparer = std::function<std::unique_ptr<Prepared>(const Data&)>;

class SolverFitter : public Fitter {
 public:
  SolverFitter(const Design& design, std::unique_ptr<Solver> solver)
      : design_(design), gather_(design), solver_(std::move(solver)) {}

  Status fit(std::span<const Count> counts, RandomStream& stream, std::span<double> out) override;
  [[nodiscard]] std::string failure() const override { return failure_; }

 protected:
  const Design& design_;
  Gatherer gather_;

 private:
  std::unique_ptr<Solver> solver_;
  std::string failure_;
};

/// The base of every prepared built-in estimator.
class PreparedDesign : public Prepared {
 public:
  explicit PreparedDesign(const Data& data) : design_(data) { design_.require_full_rank(); }

  [[nodiscard]] size_t rows() const override { return design_.slots().size(); }
  [[nodiscard]] size_t width() const override { return design_.whole().k(); }
  [[nodiscard]] std::span<const Count> frequencies() const override {
    return design_.frequencies();
  }

 protected:
  Design design_;
};

/// What makes an estimator's resamples faster than one solver's fit each. Both are optional.
struct Shortcuts {
  /// Gives null for data that it does not serve.
  Preparer prepare = {};
  /// A solver that sets out from the data's fit, in standard units, and only comes close.
  std::function<std::unique_ptr<Solver>(const Vector& start)> rough_solver = {};
};

SharedEstimator solver_estimator(SolverFactory factory, Shortcuts shortcuts = {});

template <class Kind, class... Arguments>
SolverFactory factory_of(const Arguments&... arguments) {
  return [=] { return std::make_unique<Kind>(arguments...); };
}

/// The estimator that makes a `Kind(arguments...)` for each thread.
template <class Kind, class... Arguments>
SharedEstimator estimator_of(const Arguments&... arguments) {
  return solver_estimator(factory_of<Kind>(arguments...));
}

/// The `Entry::make` of an estimator without options.
template <class Kind>
SharedEstimator without_options(const Options& /*options*/) {
  return estimator_of<Kind>();
}

}  // namespace robreg
