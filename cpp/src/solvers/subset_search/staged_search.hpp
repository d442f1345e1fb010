/// The search behind S, LTS and the minimum covariance determinant (Rousseeuw and Van Driessen
/// 2006): many starts get two steps each, and the best few are iterated to the end. Large data are
/// met in stages, on subsamples first. It uses a fixed stream, so a fit is repeatable. With many
/// coefficients hardly any random start is clean, so starts built from the data join them.
#pragma once

#include "solvers/subset_search/elemental.hpp"

namespace robreg {

/// Whether random starts alone cannot be trusted. With 11 coefficients and 40% outliers, 2 of 512
/// are expected to be clean.
inline bool needs_built_starts(const Sample& sample) { return sample.k() > 11; }

/// How many of `count` random starts are still worth their time, which grows with k^3.
size_t affordable_starts(size_t count, const Sample& sample);

/// The weight of just over half of the rows, which gives the highest breakdown point.
inline double half_weight(const Sample& sample) {
  return std::floor((sample.total + static_cast<double>(sample.k()) + 1) / 2);
}

struct Candidate {
  double score;
  Vector parameters;
};

/// The best few candidates with distinct scores, best first.
class Shortlist {
 public:
  explicit Shortlist(size_t capacity) : capacity_(capacity) {}

  [[nodiscard]] bool admits(double score) const {
    return entries.size() < capacity_ ? !std::isnan(score) : score < entries.back().score;
  }
  void offer(double score, Values parameters);

  std::vector<Candidate> entries;

 private:
  size_t capacity_;
};

class SearchObjective {
 public:
  virtual ~SearchObjective() = default;

  /// Gives each start two steps on `sample`, which is the data or a part of them.
  virtual void propose(const Sample& sample, ElementalFits& starts, Shortlist& best) = 0;

  /// Offers starts that it builds from the data.
  virtual void propose_built(const Sample& sample, Shortlist& best) = 0;

  /// Takes steps until it converges, or at most `steps`, and returns the objective. `known` holds
  /// the optima already found on this sample: it may give up, with NaN, on nearing one.
  virtual double refine(const Sample& sample, std::span<double> parameters, int steps,
                        const Shortlist& known) = 0;
};

class StagedSearch {
 public:
  static constexpr int to_convergence = 2000;

  Candidate minimise(SearchObjective& objective, const Sample& sample, size_t finalists);

 private:
  void draw_part(const Sample& sample, size_t size, Sample& part);
  void find_rare_rows(const Sample& sample);

  ElementalFits starts_;
  RandomStream random_;
  Sample part_;
  std::vector<Index> rare_rows_;
  Vector cumulative_;
};

}  // namespace robreg
