#include "solvers/slope_window/windowed.hpp"

#include <mutex>

#include "solvers/slope_window/window_scan.hpp"

namespace robreg {
namespace {

static_assert(max_batch <= lane_count);

class PreparedWindow final : public PreparedDesign {
 public:
  PreparedWindow(const Data& data, WindowRecipe recipe)
      : PreparedDesign(data), recipe_(std::move(recipe)) {}

  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<Worker>(*this);
  }

 private:
  class Worker final : public SolverFitter {
   public:
    explicit Worker(const PreparedWindow& shared)
        : SolverFitter(shared.design_, shared.recipe_.make_solver()),
          shared_(shared),
          intercept_(shared.recipe_.intercept) {}

    void fit_batch(std::span<Replicate> batch) override {
      if (!scan_) {
        if (const auto& window = shared_.window()) scan_.emplace(design_, *window);
      }
      if (scan_) scan_->run(batch);
      for (size_t lane = 0; lane < batch.size(); ++lane) {
        Replicate& one = batch[lane];
        const std::optional<double> slope = scan_ ? scan_->slope(lane) : std::nullopt;
        const CountedSample* sample = slope ? &gather_(one.counts) : nullptr;
        // Rounding can give a constant predictor some weight.
        if (!slope || std::isinf(*slope) || sample->dependent_predictor()) {
          one.status = fit(one.counts, one.stream, one.out);
          continue;
        }
        sample->slopes(one.out)[0] = *slope;
        intercept_.set(*sample, one.out);
        design_.to_input_units(one.out);
        one.status = Status::ok;
      }
    }

   private:
    const PreparedWindow& shared_;
    std::optional<WindowScan> scan_;
    Intercept intercept_;
  };

  /// Built on first use, because a single fit has no need of it.
  const std::optional<SlopeWindow>& window() const {
    const std::scoped_lock lock(mutex_);
    if (!built_) window_ = SlopeWindow::build(design_, recipe_.rule);
    built_ = true;
    return window_;
  }

  WindowRecipe recipe_;
  mutable std::mutex mutex_;
  mutable bool built_ = false;
  mutable std::optional<SlopeWindow> window_;
};

}  // namespace

Preparer by_window(const WindowRecipe& recipe) {
  return [recipe](const Data& data) {
    return data.predictors == 1 ? std::make_unique<PreparedWindow>(data, recipe) : nullptr;
  };
}

}  // namespace robreg
