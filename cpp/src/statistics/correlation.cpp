#include "statistics/correlation.hpp"

#include "numeric/checks.hpp"
#include "numeric/inversions.hpp"
#include "numeric/moments.hpp"
#include "statistics/outliers.hpp"
#include "statistics/scale.hpp"
#include "statistics/table_statistic.hpp"

namespace robreg {
namespace {

// The share that is Winsorized in each tail, or bent in both together.
constexpr double tail_share = 0.2;
// Enough to show how the skipped correlation varies between resamples.
constexpr ProjectionEffort rough{.exact_rows = 64, .directions = 16};

double pearson(Columns& rows, Workspace& /*work*/) {
  return weighted_correlation(rows.weighted(rows.column(0)), rows.column(1));
}

/// Turns a column into its scores, and returns false if it has too little spread.
using Scoring = bool (*)(const Columns&, double*, Workspace&);

bool to_ranks(const Columns& rows, double* values, Workspace& work) {
  std::vector<Index> order;
  work.sorter.sort({values, rows.rows()}, order);
  double below = 0;
  for (size_t first = 0, last = 0; first < order.size();) {
    double tied = 0;
    for (; last < order.size() && values[order[last]] == values[order[first]]; ++last)
      tied += rows.weights()[order[last]];
    for (; first < last; ++first) values[order[first]] = below + tied / 2;
    below += tied;
  }
  return true;
}

bool winsorize(const Columns& rows, double* values, Workspace& work) {
  const Trimming bounds = trimming(rows.weighted(values), tail_share, work);
  for (size_t i = 0; i < rows.rows(); ++i) values[i] = bounds.clip(values[i]);
  return true;
}

bool bend_in(const Columns& rows, double* values, Workspace& work) {
  const Weighted sample = rows.weighted(values);
  const double median = work.select.median(sample);
  const double rank = std::max(1.0, guarded_floor((1 - tail_share) * rows.total));
  const double bend = work.select.at(work.distances(sample, median), rank).value;
  if (bend == 0) return false;
  double clipped = 0;
  double inside = 0;
  for (size_t i = 0; i < sample.size; ++i) {
    values[i] = (values[i] - median) / bend;
    clipped += sample.weights[i] * std::clamp(values[i], -1.0, 1.0);
    inside += std::abs(values[i]) <= 1 + bend_slack(median, bend) ? sample.weights[i] : 0;
  }
  for (size_t i = 0; i < sample.size; ++i) {
    values[i] = std::clamp(values[i] - clipped / inside, -1.0, 1.0);
  }
  return true;
}

template <Scoring score>
double pearson_of(Columns& rows, Workspace& work) {
  score(rows, rows.column(0), work);
  score(rows, rows.column(1), work);
  return pearson(rows, work);
}

struct PairCounts {
  double score;
  double untied_first;
  double untied_second;
};

/// The rows come sorted by both columns, so the discordant pairs are the second's inversions.
PairCounts count_pairs(const Columns& rows, Workspace& work) {
  const Values a(rows.column(0), rows.rows());
  const Values b(rows.column(1), rows.rows());
  const double* weights = rows.weights();
  std::vector<Index> order;
  std::vector<Index> ranks;
  const auto untied_pairs = [&](auto tied) {
    double pairs = 0;
    double before_run = 0;
    double before = 0;
    for (size_t i = 0; i < order.size(); ++i) {
      if (i > 0 && !tied(order[i - 1], order[i])) before_run = before;
      pairs += weights[order[i]] * before_run;
      before += weights[order[i]];
    }
    return pairs;
  };
  work.sorter.sort(b, order);
  const size_t distinct = dense_ranks(b, order, ranks);
  const double second = untied_pairs([=](Index i, Index l) { return b[i] == b[l]; });
  std::iota(order.begin(), order.end(), 0);
  const double first = untied_pairs([=](Index i, Index l) { return a[i] == a[l]; });
  const double either =
      untied_pairs([=](Index i, Index l) { return a[i] == a[l] && b[i] == b[l]; });
  const double discordant = InversionCounter().count(order, ranks.data(), distinct, weights);
  return {first - either + second - 2 * discordant, first, second};
}

double kendall(Columns& rows, Workspace& work) {
  const PairCounts pairs = count_pairs(rows, work);
  return pairs.score / std::sqrt(pairs.untied_first * pairs.untied_second);
}

double percentage_bend(Columns& rows, Workspace& work) {
  if (!bend_in(rows, rows.column(0), work) || !bend_in(rows, rows.column(1), work)) {
    return not_a_number;
  }
  const auto product = [&](size_t a, size_t b) {
    return weighted_dot(rows, rows.column(a), rows.column(b));
  };
  return std::clamp(product(0, 1) / std::sqrt(product(0, 0) * product(1, 1)), -1.0, 1.0);
}

template <ProjectionEffort effort>
double skipped(Columns& rows, Workspace& work) {
  Mask flagged;
  if (rows.total < 3 || flag_by_projection(rows, flagged, work, effort) < 2) return not_a_number;
  Order buffer;
  const auto kept = rows_where(rows.rows(), buffer, [&](Index i) { return flagged[i] == 0; });
  if (kept.empty()) return not_a_number;
  Columns rest;
  rest.take(rows, kept);
  return pearson(rest, work);
}

using Correlation = double (*)(Columns&, Workspace&);

constexpr std::array<Named<Correlation>, 7> methods{{{"pearson", pearson},
                                                     {"spearman", pearson_of<to_ranks>},
                                                     {"kendall", kendall},
                                                     {"winsorized", pearson_of<winsorize>},
                                                     {"percentage_bend", percentage_bend},
                                                     {"skipped", skipped<ProjectionEffort{}>},
                                                     {"roughly_skipped", skipped<rough>}}};

constexpr std::array<Named<Scoring>, 3> scorings{
    {{"spearman", to_ranks}, {"winsorized", winsorize}, {"percentage_bend", bend_in}}};

std::unique_ptr<Prepared> prepare_pairs(Values a, Values b, Correlation compute) {
  require_pairs(a, b);
  return prepare_on_sorted({a, b}, 1, [=](Columns& rows, std::span<double> out, Workspace& work) {
    out[0] = compute(rows, work);
  });
}

}  // namespace

std::unique_ptr<Prepared> prepare_correlation(std::string_view method, Values a, Values b) {
  return prepare_pairs(a, b, find_named(methods, method, "correlation").value);
}

Vector correlation_scores(std::string_view method, Values values) {
  Columns rows = checked_columns(values, 1);
  Workspace work;
  const bool spread = find_named(scorings, method, "scores").value(rows, rows.column(0), work);
  return spread ? copy_of({rows.column(0), rows.rows()}) : Vector(values.size());
}

double kendall_score(Values a, Values b) {
  const auto score = [](Columns& rows, Workspace& work) { return count_pairs(rows, work).score; };
  return prepare_pairs(a, b, score)->evaluate()[0];
}

}  // namespace robreg
