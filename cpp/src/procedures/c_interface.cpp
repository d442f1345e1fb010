#include <cstdio>
#include <new>

#include "estimators/registry.hpp"
#include "numeric/checks.hpp"
#include "robreg/infer.hpp"
#include "robreg/robreg.h"

struct robreg_estimator {
  std::shared_ptr<const robreg::Estimator> held;
};

namespace robreg {
namespace {

// A double holds every whole number up to here.
constexpr double largest_count = 1e15;

// A fixed buffer, so that reporting a failure cannot itself fail.
thread_local std::array<char, 512> last_error{};

robreg_status fail(robreg_status status, const char* message) noexcept {
  static_cast<void>(std::snprintf(last_error.data(), last_error.size(), "%s", message));
  return status;
}

template <class Work>
robreg_status guarded(Work work) noexcept {
  try {
    work();
    return ROBREG_OK;
  } catch (const InputError& error) {
    return fail(ROBREG_BAD_INPUT, error.what());
  } catch (const std::bad_alloc&) {
    return fail(ROBREG_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(ROBREG_FAILED, error.what());
  } catch (...) {
    return fail(ROBREG_FAILED, "unknown error");
  }
}

template <class T>
T* given(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(std::string(name) + " is null");
  return pointer;
}

Data data_of(const robreg_data* data) {
  require_at_most(given(data, "data")->rows, max_rows, "rows");
  require_at_most(data->predictors, max_predictors, "predictors");
  return {{given(data->x, "x"), data->rows * data->predictors},
          {given(data->y, "y"), data->rows},
          data->predictors};
}

Data data_of(const robreg_model* model) {
  Data data = data_of(&given(model, "model")->data);
  require(model->weight_type >= ROBREG_UNWEIGHTED && model->weight_type <= ROBREG_SAMPLING,
          "the weight_type is unknown");
  data.intercept = model->no_intercept == 0;
  data.weight_type = static_cast<WeightType>(model->weight_type);
  if (model->weights != nullptr) data.weights = {model->weights, data.y.size()};
  if (model->clusters != nullptr) data.clusters = {model->clusters, data.y.size()};
  return data;
}

OptionValue value_of(const robreg_option& option) {
  switch (option.type) {
    case ROBREG_NUMBER:
      return option.number;
    case ROBREG_FLAG:
      return option.number != 0;
    case ROBREG_TEXT:
      return std::string(given(option.text, "an option's text"));
    case ROBREG_COUNT:
      require(std::abs(option.number) < largest_count && option.number == std::floor(option.number),
              "a count must be a whole number");
      return static_cast<std::int64_t>(option.number);
    default:
      throw InputError("an option's type is unknown");
  }
}

BootstrapOptions options_of(const robreg_bootstrap_options* chosen) {
  BootstrapOptions options;
  if (chosen == nullptr) return options;
  require(chosen->alternative >= ROBREG_TWO_SIDED && chosen->alternative <= ROBREG_GREATER,
          "the alternative is unknown");
  options.n_resamples = chosen->n_resamples;
  options.seed = chosen->seed;
  options.workers = chosen->workers;
  options.paired = chosen->paired != 0;
  options.confidence_level = chosen->confidence_level;
  options.alternative = static_cast<Alternative>(chosen->alternative);
  return options;
}

/// `Given` is `robreg_data` or `robreg_model`, here and below.
template <class Given>
robreg_status fit_of(const robreg_estimator* estimator, const Given* data, double* coef,
                     double* residuals, robreg_fit_summary* summary) {
  return guarded([&] {
    given(coef, "coef");
    const FitResult fit = fit_regression(*given(estimator, "estimator")->held, data_of(data));
    std::ranges::copy(fit.coef, coef);
    if (residuals != nullptr) std::ranges::copy(fit.residuals, residuals);
    if (summary != nullptr)
      *summary = {fit.scale, fit.objective.value_or(not_a_number), fit.converged ? 1 : 0};
  });
}

template <class Procedure>
robreg_status tests_from(Procedure procedure, robreg_test* tests, size_t* n_failed) {
  return guarded([&] {
    given(tests, "tests");
    const Inference result = procedure();
    for (size_t j = 0; j < result.tests.size(); ++j) {
      const PercentileTest& test = result.tests[j];
      tests[j] = {result.estimate[j], test.se, test.ci_low, test.ci_high, test.pvalue};
    }
    if (n_failed != nullptr) *n_failed = result.n_failed;
  });
}

template <class Procedure, class... Given>
robreg_status tests_of(Procedure procedure, const robreg_estimator* estimator,
                       const robreg_bootstrap_options* options, robreg_test* tests,
                       size_t* n_failed, const Given*... groups) {
  return tests_from(
      [&] {
        return procedure(*given(estimator, "estimator")->held, data_of(groups)...,
                         options_of(options));
      },
      tests, n_failed);
}

const Estimator* named_or_null(const robreg_estimator* estimator) {
  return estimator != nullptr ? estimator->held.get() : nullptr;
}

/// It lives only within one call, so it need not copy the data.
class CallbackEstimator final : public Estimator {
 public:
  CallbackEstimator(robreg_fit_function function, void* context)
      : function_(function), context_(context) {}

  [[nodiscard]] std::unique_ptr<Prepared> prepare(const Data& data) const override {
    require_abilities("a function", {}, data);
    const robreg_data plain{data.x.data(), data.y.data(), data.y.size(), data.predictors};
    const auto fit = [this, plain](std::span<const Count> counts, std::span<double> out) {
      return function_(&plain, counts.data(), out.data(), context_) == 0 ? Status::ok
                                                                         : Status::degenerate;
    };
    return prepare_function(fit, plain.rows, plain.predictors + 1);
  }

 private:
  robreg_fit_function function_;
  void* context_;
};

}  // namespace
}  // namespace robreg

using namespace robreg;

const char* robreg_last_error() { return last_error.data(); }

robreg_status robreg_estimator_create(const char* name, const robreg_option* options,
                                      size_t n_options, robreg_estimator** estimator) {
  return guarded([&] {
    *given(estimator, "estimator") = nullptr;
    Options chosen;
    for (size_t i = 0; i < n_options; ++i) {
      const robreg_option& option = given(options, "options")[i];
      chosen[given(option.name, "an option's name")] = value_of(option);
    }
    *estimator = new robreg_estimator{make_estimator(given(name, "name"), chosen)};
  });
}

robreg_status robreg_estimator_from_function(robreg_fit_function function, void* context,
                                             robreg_estimator** estimator) {
  return guarded([&] {
    *given(estimator, "estimator") = nullptr;
    *estimator = new robreg_estimator{
        std::make_shared<CallbackEstimator>(given(function, "function"), context)};
  });
}

void robreg_estimator_free(robreg_estimator* estimator) { delete estimator; }

robreg_bootstrap_options robreg_default_options() {
  const BootstrapOptions options;
  return {options.n_resamples,      options.seed,     options.workers,
          options.confidence_level, ROBREG_TWO_SIDED, 0};
}

robreg_status robreg_fit(const robreg_estimator* estimator, const robreg_data* data, double* coef,
                         double* residuals, robreg_fit_summary* summary) {
  return fit_of(estimator, data, coef, residuals, summary);
}

robreg_status robreg_fit_model(const robreg_estimator* estimator, const robreg_model* model,
                               double* coef, double* residuals, robreg_fit_summary* summary) {
  return fit_of(estimator, model, coef, residuals, summary);
}

robreg_status robreg_bootstrap(const robreg_estimator* estimator, const robreg_data* data,
                               const robreg_bootstrap_options* options, robreg_test* tests,
                               size_t* n_failed) {
  return tests_of(bootstrap, estimator, options, tests, n_failed, data);
}

robreg_status robreg_bootstrap_model(const robreg_estimator* estimator, const robreg_model* model,
                                     const robreg_bootstrap_options* options, robreg_test* tests,
                                     size_t* n_failed) {
  return tests_of(bootstrap, estimator, options, tests, n_failed, model);
}

robreg_status robreg_compare_slopes(const robreg_estimator* estimator, const robreg_data* first,
                                    const robreg_data* second,
                                    const robreg_bootstrap_options* options, robreg_test* tests,
                                    size_t* n_failed) {
  return tests_of(compare_slopes, estimator, options, tests, n_failed, first, second);
}

robreg_status robreg_compare_slopes_model(const robreg_estimator* estimator,
                                          const robreg_model* first, const robreg_model* second,
                                          const robreg_bootstrap_options* options,
                                          robreg_test* tests, size_t* n_failed) {
  return tests_of(compare_slopes, estimator, options, tests, n_failed, first, second);
}

robreg_status robreg_infer(const robreg_estimator* estimator, const robreg_model* model,
                           const robreg_bootstrap_options* options, robreg_test* tests,
                           size_t* n_failed) {
  return tests_from(
      [&] { return infer(data_of(model), options_of(options), named_or_null(estimator)); }, tests,
      n_failed);
}

robreg_status robreg_infer_difference(const robreg_estimator* estimator, const robreg_model* first,
                                      const robreg_model* second,
                                      const robreg_bootstrap_options* options, robreg_test* tests,
                                      size_t* n_failed) {
  return tests_from(
      [&] {
        return infer_difference(data_of(first), data_of(second), options_of(options),
                                named_or_null(estimator));
      },
      tests, n_failed);
}
