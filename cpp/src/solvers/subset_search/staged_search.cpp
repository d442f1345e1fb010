#include "solvers/subset_search/staged_search.hpp"

#include <iterator>

#include "numeric/checks.hpp"
#include "numeric/products.hpp"
#include "solvers/reweighting/metric.hpp"

namespace robreg {
namespace {

constexpr size_t start_count = 512;
// Beyond these numbers of coefficients random starts dwindle, and end. Of 512 with 51 coefficients
// and 10% outliers, 2 are expected to be clean.
constexpr double all_starts_up_to = 51;
constexpr size_t any_starts_up_to = 128;
constexpr size_t built_finalists = 4;
constexpr size_t part_count = 4;
constexpr size_t whole_data_finalists = 4;

/// Calls `take(row)` for one random point in each of `count` equal stretches of cumulative weight.
template <class Take>
void draw_stratified(Values cumulative, size_t count, RandomStream& random, Take take) {
  const double stretch = cumulative.back() / static_cast<double>(count);
  size_t row = 0;
  for (size_t draw = 0; draw < count; ++draw) {
    const double point = (static_cast<double>(draw) + random.uniform()) * stretch;
    while (row + 1 < cumulative.size() && cumulative[row] < point) ++row;
    take(static_cast<Index>(row));
  }
}

Shortlist refine_all(SearchObjective& objective, const Sample& sample, Shortlist candidates,
                     int steps, size_t kept) {
  const Shortlist none(0);
  Shortlist best(kept);
  for (Candidate& candidate : candidates.entries) {
    const Shortlist& known = steps == StagedSearch::to_convergence ? best : none;
    best.offer(objective.refine(sample, candidate.parameters, steps, known), candidate.parameters);
  }
  return best;
}

}  // namespace

size_t affordable_starts(size_t count, const Sample& sample) {
  if (sample.k() > any_starts_up_to) return 0;
  const double ratio = std::min(1.0, all_starts_up_to / static_cast<double>(sample.k()));
  return static_cast<size_t>(static_cast<double>(count) * ratio * ratio * ratio);
}

void Shortlist::offer(double score, Values parameters) {
  if (!admits(score)) return;
  const auto same = [=](const Candidate& other) {
    return other.score == score || std::abs(other.score - score) < same_score * std::abs(score);
  };
  if (std::ranges::any_of(entries, same)) return;
  if (entries.size() < capacity_) entries.emplace_back();
  entries.back().score = score;
  entries.back().parameters.assign(parameters.begin(), parameters.end());
  const auto last = entries.end() - 1;
  std::rotate(std::ranges::upper_bound(entries.begin(), last, score, {}, &Candidate::score), last,
              entries.end());
}

/// A subsample would miss a factor's rare levels. Each level has a total leverage of about 1, so
/// rows drawn by leverage cover them all.
void StagedSearch::find_rare_rows(const Sample& sample) {
  // Rough leverages will do, and spare a copy of the table.
  Metric metric;
  metric.assign(sample);
  Vector leverages;
  if (metric.is_plain) {
    leverages = sample.leverages();
  } else {
    mapped_lengths(sample, metric.inverse.data(), sample.k(), 0,
                   filled(leverages, sample.stride()));
  }
  double sum = 0;
  for (size_t i = 0; i < sample.rows(); ++i) {
    sum += leverages[i] * sample.weights()[i];
    cumulative_[i] = sum;
  }
  for (const size_t per_level : {4, 8, 16}) {
    rare_rows_.clear();
    draw_stratified(cumulative_, per_level * sample.k(), random_,
                    [&](Index row) { rare_rows_.push_back(row); });
    part_.take(sample, rare_rows_, [](size_t) { return 1.0; });
    if (!part_.dependent_predictor()) return;
  }
}

void StagedSearch::draw_part(const Sample& sample, size_t size, Sample& part) {
  // The rare rows are often outliers too, so they get little weight.
  std::vector<Index> rows = rare_rows_;
  Vector weights(rows.size(), 1.0 / 16);
  draw_stratified(cumulative_, size, random_, [&](Index row) {
    if (rows.size() > rare_rows_.size() && rows.back() == row) {
      ++weights.back();
    } else {
      rows.push_back(row);
      weights.push_back(1);
    }
  });
  part.take(sample, rows, [&](size_t i) { return weights[i]; });
}

Candidate StagedSearch::minimise(SearchObjective& objective, const Sample& sample,
                                 size_t finalists) {
  const size_t part_size = std::max<size_t>(160, 20 * sample.k());
  const size_t middle_size = 10 * part_size;
  random_ = RandomStream();
  const size_t starts = affordable_starts(start_count, sample);
  finalists = std::max<size_t>(1, affordable_starts(finalists, sample));
  Shortlist best(finalists);
  const Sample* stage = &sample;
  if (sample.rows() <= 2 * (starts == 0 ? middle_size : part_size)) {
    starts_.start(sample, starts, starts, random_);
    objective.propose(sample, starts_, best);
  } else {
    cumulative_.resize(sample.rows());
    find_rare_rows(sample);
    std::partial_sum(sample.weights(), sample.weights() + sample.rows(), cumulative_.begin());
    // Several parts, because one may hold a majority of outliers by chance.
    Shortlist pooled(part_count * finalists);
    for (size_t round = 0; round < part_count && starts > 0; ++round) {
      draw_part(sample, part_size, part_);
      const size_t count = starts / part_count;
      starts_.start(part_.dependent_predictor() ? sample : part_, count, count,
                    RandomStream(1, round));
      Shortlist few((finalists + 1) / 2);
      objective.propose(part_, starts_, few);
      std::ranges::move(few.entries, std::back_inserter(pooled.entries));
    }
    if (sample.rows() > 2 * middle_size) {
      draw_part(sample, middle_size, part_);
      stage = &part_;
    }
    best = refine_all(objective, *stage, std::move(pooled), 2, finalists);
  }
  if (needs_built_starts(sample)) {
    Shortlist built(std::max<size_t>(2, affordable_starts(built_finalists, sample)));
    objective.propose_built(*stage, built);
    std::ranges::move(built.entries, std::back_inserter(best.entries));
    finalists += built_finalists;
  }
  best = refine_all(objective, *stage, std::move(best), to_convergence, finalists);
  if (stage != &sample) {
    best.entries.resize(std::min(best.entries.size(), whole_data_finalists));
    best = refine_all(objective, sample, std::move(best), 1, 1);
    best = refine_all(objective, sample, std::move(best), to_convergence, 1);
  }
  require(!best.entries.empty(),
          "no subset of the rows determines a fit: the predictors are all but collinear");
  return std::move(best.entries.front());
}

}  // namespace robreg
