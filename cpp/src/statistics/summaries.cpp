#include "statistics/summaries.hpp"

#include "numeric/checks.hpp"
#include "numeric/moments.hpp"
#include "statistics/harrell_davis.hpp"
#include "statistics/scale.hpp"
#include "statistics/table_statistic.hpp"

namespace robreg {
namespace {

using Out = std::span<double>;

double checked_trim(Values parameters) {
  require(parameters.size() == 1 && parameters[0] >= 0 && parameters[0] < 0.5,
          "trim must be at least 0 and below 0.5");
  return parameters[0];
}

double checked_beta(Values parameters) {
  require(parameters.size() == 1 && parameters[0] >= 0 && parameters[0] <= 0.5,
          "beta must lie between 0 and 0.5");
  return parameters[0];
}

template <class Function>
Summary scalar(const Function& function) {
  return {1, [=](const Weighted& sample, Out out, Workspace& work) {
            out[0] = function(sample, work);
          }};
}

template <double (*function)(const Weighted&, Workspace&)>
Summary plain(Values /*parameters*/) {
  return scalar([](const Weighted& sample, Workspace& work) { return function(sample, work); });
}

/// The variance that belongs to a scale.
template <Summary (*make_scale)(Values)>
Summary squared(Values parameters) {
  return scalar([scale = make_scale(parameters)](const Weighted& sample, Workspace& work) {
    double root = 0;
    scale.compute(sample, {&root, 1}, work);
    return square(root);
  });
}

double median(const Weighted& sample, Workspace& work) { return work.select.median(sample); }

double fourth_spread(const Weighted& sample, Workspace& work) {
  if (sample.total < 3) return 0;
  const auto [low, high] = ideal_fourths(sample, work.select);
  return high - low;
}

Summary trimmed(Values parameters) {
  return scalar([trim = checked_trim(parameters)](const Weighted& sample, Workspace& work) {
    return trimmed_mean(sample, trimming(sample, trim, work));
  });
}

Summary winsorized(Values parameters) {
  return scalar([trim = checked_trim(parameters)](const Weighted& sample, Workspace& work) {
    return winsorized_sd(sample, trimming(sample, trim, work), work);
  });
}

Summary trimmed_moments(Values parameters) {
  return {2, [trim = checked_trim(parameters)](const Weighted& sample, Out out, Workspace& work) {
            const Trimming bounds = trimming(sample, trim, work);
            out[0] = trimmed_mean(sample, bounds);
            out[1] = winsorized_sd(sample, bounds, work);
          }};
}

/// The trimmed mean, then so many evenly spaced order statistics.
Summary trimmed_outline(Values parameters) {
  require(parameters.size() == 2 && parameters[1] >= 1 && parameters[1] <= max_rows,
          "an outline takes trim and a count");
  const double count = std::floor(parameters[1]);
  return {static_cast<size_t>(count) + 1, [count, trim = checked_trim(parameters.first(1))](
                                              const Weighted& sample, Out out, Workspace& work) {
            out[0] = trimmed_mean(sample, trimming(sample, trim, work));
            const Weighted sorted = work.sorted(sample);
            size_t i = 0;
            double reached = sorted.weights[0];
            for (size_t k = 1; k < out.size(); ++k) {
              const double rank = (static_cast<double>(k) - 0.5) / count * sorted.total;
              while (reached < rank && i + 1 < sorted.size) reached += sorted.weights[++i];
              out[k] = sorted.values[i];
            }
          }};
}

Summary percentage_bend(Values parameters) {
  return scalar([beta = checked_beta(parameters)](const Weighted& sample, Workspace& work) {
    return percentage_bend_scale(sample, beta, work);
  });
}

/// The Harrell-Davis weights of some quantiles, computed again when the sample's size changes.
class QuantileTables {
 public:
  explicit QuantileTables(Values quantiles) : quantiles_(copy_of(quantiles)) {
    require_quantiles(quantiles);
  }

  const std::vector<QuantileWeights>& for_size(double n) {
    if (!tables_.empty() && tables_[0].n() == n) return tables_;
    tables_.clear();
    for (const double q : quantiles_) tables_.emplace_back(n, q);
    return tables_;
  }

 private:
  Vector quantiles_;
  std::vector<QuantileWeights> tables_;
};

Summary harrell_davis(Values quantiles) {
  return {quantiles.size(), [tables = QuantileTables(quantiles)](const Weighted& sample, Out out,
                                                                 Workspace& work) mutable {
            const Weighted sorted = work.sorted(sample);
            std::ranges::transform(
                tables.for_size(sample.total), out.begin(),
                [&](const QuantileWeights& table) { return table.average(sorted); });
          }};
}

constexpr std::array<Named<Summary (*)(Values)>, 16> summaries{{
    {"median", plain<median>},
    {"trimmed_mean", trimmed},
    {"harrell_davis", harrell_davis},
    {"onestep_m", plain<onestep_m>},
    {"modified_onestep_m", plain<modified_onestep_m>},
    {"winsorized_variance", squared<winsorized>},
    {"trimmed_moments", trimmed_moments},
    {"trimmed_outline", trimmed_outline},
    {"madn", plain<madn>},
    {"fourth_spread", plain<fourth_spread>},
    {"spread", plain<spread>},
    {"sn_scale", plain<sn_scale>},
    {"qn_scale", plain<qn_scale>},
    {"biweight_midvariance", squared<plain<biweight_scale>>},
    {"percentage_bend_midvariance", squared<percentage_bend>},
    {"percentage_bend_scale", percentage_bend},
}};

}  // namespace

Summary make_summary(std::string_view name, Values parameters) {
  return find_named(summaries, name, "statistic").value(parameters);
}

Vector summarize(std::string_view name, Values values, Values parameters) {
  require_sample(values, "the sample");
  const Summary summary = make_summary(name, parameters);
  const Vector ones(values.size(), 1);
  Vector out(summary.width);
  Workspace work;
  summary.compute(unweighted(values, ones), out, work);
  return out;
}

std::unique_ptr<Prepared> prepare_summary(std::string_view name, Values values, Values parameters) {
  require_sample(values, "the sample");
  const Summary summary = make_summary(name, parameters);
  return prepare_on_sorted({values}, summary.width,
                           [summary](Columns& rows, Out out, Workspace& work) {
                             summary.compute(first_variable(rows), out, work);
                           });
}

std::unique_ptr<Prepared> prepare_extended_quantiles(Values values, Values quantiles,
                                                     Values extensions) {
  require_sample(values, "the sample");
  require(extensions.size() == quantiles.size(), "each quantile needs one extension");
  return prepare_on_sorted(
      {values}, quantiles.size(),
      [tables = QuantileTables(quantiles), extensions = copy_of(extensions),
       extremes = std::ranges::minmax(values)](Columns& rows, Out out,
                                               Workspace& /*work*/) mutable {
        const Weighted sample = first_variable(rows);
        double at_lowest = 0;
        double at_highest = 0;
        for (size_t i = 0; i < sample.size && sample.values[i] == extremes.min; ++i) {
          at_lowest += sample.weights[i];
        }
        for (size_t i = sample.size; i > 0 && sample.values[i - 1] == extremes.max; --i) {
          at_highest += sample.weights[i - 1];
        }
        for (size_t j = 0; j < out.size(); ++j) {
          const QuantileWeights& table = tables.for_size(sample.total)[j];
          const double moved_weight = extensions[j] < 0
                                          ? table.through(at_lowest)
                                          : 1 - table.through(sample.total - at_highest);
          out[j] = table.average(sample) + extensions[j] * moved_weight;
        }
      });
}

std::unique_ptr<Prepared> prepare_paired_trimmed(Values a, Values b, double trim) {
  require_pairs(a, b);
  checked_trim({&trim, 1});
  return prepare_on_sorted({a, b}, 2, [trim](Columns& rows, Out out, Workspace& work) {
    const Weighted first = first_variable(rows);
    const Weighted second = rows.weighted(rows.column(1));
    const Trimming first_bounds = trimming(first, trim, work);
    const Trimming second_bounds = trimming(second, trim, work);
    out[0] = trimmed_mean(first, first_bounds) - trimmed_mean(second, second_bounds);
    double* differences = ensure_size(work.scratch, rows.rows());
    for (size_t i = 0; i < rows.rows(); ++i) {
      differences[i] = first_bounds.clip(first.values[i]) - second_bounds.clip(second.values[i]);
    }
    out[1] = standard_deviation(rows.weighted(differences));
  });
}

}  // namespace robreg
