/// Quantile regression (Koenker and Bassett 1978).
#include "estimators/quantile.hpp"

#include <atomic>

#include "model/solver.hpp"
#include "numeric/products.hpp"
#include "parallel/tasks.hpp"
#include "solvers/simplex/quantile_solver.hpp"

namespace robreg {
namespace {

// A basis that is no more sensitive than this shows that its resample has full rank.
constexpr double plainly_regular = 1e3;
constexpr size_t longest_run = 16;
constexpr size_t least_runs = 6;

/// Each resample is solved in a band around the data's own fit.
class PreparedQuantiles final : public PreparedDesign {
 public:
  PreparedQuantiles(const Data& data, Values quantiles)
      : PreparedDesign(data), quantiles_(copy_of(quantiles)), geometry_(design_.whole()) {
    const Sample& sample = design_.whole();
    const size_t k = sample.k();
    coef_.resize(quantiles.size() * k);
    converged_ = QuantileSolver().minimise(geometry_, quantiles, coef_);
    const double effective_rows =
        square(sample.total) / padded_dot(sample.weights(), sample.weights(), sample.stride());
    for (size_t j = 0; j < quantiles.size(); ++j) {
      const double share =
          geometry_.likely_share(quantiles[j] * (1 - quantiles[j]) / effective_rows);
      const std::span coef(&coef_[j * k], k);
      bands_.push_back(geometry_.band_around(is_usable(coef) ? Values(coef) : Vector(k), share));
      design_.to_input_units(coef);
    }
  }

  [[nodiscard]] size_t width() const override { return quantiles_.size() * design_.whole().k(); }
  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<BandFitter>(*this);
  }

 private:
  class BandFitter final : public Fitter {
   public:
    explicit BandFitter(const PreparedQuantiles& owner)
        : owner_(owner), gather_(owner.design_), solver_(owner.geometry_) {}

    Status fit(std::span<const Count> counts, RandomStream& /*stream*/,
               std::span<double> out) override {
      if (gather_.is_whole(counts)) {
        std::ranges::copy(owner_.coef_, out.begin());
        return owner_.converged_ ? Status::ok : Status::unconverged;
      }
      const size_t k = owner_.design_.whole().k();
      solver_.set_weights(gather_.weights(counts));
      bool full_rank = false;
      bool converged = true;
      for (size_t j = 0; j < owner_.bands_.size(); ++j) {
        const std::span<double> coef = out.subspan(j * k, k);
        const bool solved = solver_.solve_within(owner_.bands_[j], owner_.quantiles_[j], coef);
        full_rank = full_rank || (solved && shows_full_rank()) || gather_(counts).has_full_rank();
        if (!full_rank) return Status::degenerate;
        if (!solved && !solver_.solve_beyond(owner_.bands_[j], owner_.quantiles_[j], coef))
          converged = afresh_.minimise(gather_(counts), owner_.quantiles_[j], coef) && converged;
        owner_.design_.to_input_units(coef);
      }
      return converged ? Status::ok : Status::unconverged;
    }

   private:
    [[nodiscard]] bool shows_full_rank() const {
      return !owner_.geometry_.metric().is_plain && solver_.sensitivity() < plainly_regular;
    }

    const PreparedQuantiles& owner_;
    Gatherer gather_;
    BandSolver solver_;
    QuantileSolver afresh_;
  };

  Vector quantiles_;
  Geometry geometry_;
  Vector coef_;
  bool converged_;
  std::vector<Band> bands_;
};

class Quantile final : public Solver {
 public:
  explicit Quantile(double q) : q_(q) {}

  bool solve(const CountedSample& sample, std::span<double> coef) override {
    return solver_.minimise(sample, q_, coef);
  }

  void describe(Report& report) override {
    report.set_objective(check_loss(report.sample().weighted(report.residuals().values()), q_), 1);
    report.add_constants("spread_factor", {spread_factor(report.sample())});
  }

 private:
  /// A replicate is far from linear in its counts at any quantile, so that tells nothing here. Near
  /// the median, the replicates are too wide by about the share of rows that the fit passes
  /// through. In a tail they are not, and cannot show what lies beyond the last row.
  [[nodiscard]] double spread_factor(const CountedSample& sample) const {
    // These two were chosen by simulation, from five rows a coefficient on.
    constexpr double excess = 6;
    constexpr double tail = 0.2;
    constexpr double most_spent = 0.2;
    constexpr double widest = 1e6;  // It only keeps a minute q from overflowing.
    const double variance = q_ * (1 - q_);
    const double spent = std::min(static_cast<double>(sample.k()) / sample.n(), most_spent);
    return std::min(1 - excess * variance * spent + tail * (1 / variance - 4) / sample.n(), widest);
  }

  double q_;
  QuantileSolver solver_;
};

SharedEstimator make_quantile(const Options& options) {
  const double q = option<double>(options, "q");
  const auto in_bands = [q](const Data& data) { return prepare_quantiles(data, {&q, 1}); };
  return solver_estimator(factory_of<Quantile>(q), {.prepare = in_bands});
}

}  // namespace

QuantileFits fit_quantiles(const Data& data, Values quantiles, size_t threads,
                           const std::function<void(double)>& progress) {
  require_quantiles(quantiles);
  const Design design(data);
  design.require_full_rank();
  const Sample& sample = design.whole();
  const Geometry geometry(sample);
  const size_t k = sample.k();
  const size_t count = quantiles.size();
  // A task is a run of neighbours. Its length must not depend on the threads, or the bits would.
  const size_t run = std::min(longest_run, (count + least_runs - 1) / least_runs);
  QuantileFits fits{Vector(count * k), Vector(count)};
  std::atomic<bool> converged = true;
  const auto solve_run = [&](size_t task) {
    const size_t first = task * run;
    const size_t size = std::min(run, count - first);
    if (!QuantileSolver().minimise(geometry, quantiles.subspan(first, size),
                                   {&fits.coef[first * k], size * k}))
      converged = false;
    Vector residuals(sample.stride());
    Vector factors(k + 1, 1);
    for (size_t j = first; j < first + size; ++j) {
      const std::span coef(&fits.coef[j * k], k);
      std::ranges::transform(coef, factors.begin(), std::negate());
      combine_columns(sample, factors, residuals.data());
      fits.objective[j] =
          design.y_unit() * check_loss(sample.weighted(residuals.data()), quantiles[j]);
      design.to_input_units(coef);
    }
  };
  run_tasks((count + run - 1) / run, threads, [&] { return solve_run; }, progress);
  fits.converged = converged;
  return fits;
}

std::unique_ptr<Prepared> prepare_quantiles(const Data& data, Values quantiles) {
  require_quantiles(quantiles);
  return std::make_unique<PreparedQuantiles>(data, quantiles);
}

Entry quantile_entry() {
  return {.abilities = {.needs_intercept = false, .takes_sampling_weights = true},
          .options = {{"q", OptionRule::Kind::number, 0.5, 0, 1}},
          .make = make_quantile};
}

}  // namespace robreg
