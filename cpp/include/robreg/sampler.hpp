/// How a resample is drawn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "robreg/random.hpp"
#include "robreg/statistic.hpp"

namespace robreg {

/// All that a draw may depend on, so that it can be drawn again, on any thread.
struct DrawId {
  std::uint64_t seed = 0;
  std::size_t replicate = 0;
  std::size_t group = 0;

  [[nodiscard]] RandomStream stream() const { return RandomStream(seed, replicate, group); }
};

/// One group's resample: a count for each row, or else a new response for each row.
struct Draw {
  /// Their total need not be the number of rows. If it is 0, the resample is degenerate.
  std::vector<Count> counts;
  std::vector<double> response;
  /// The rest of the stream, which goes to `Fitter::fit`.
  RandomStream stream;
};

/// It is immutable, and shared by all threads.
class Sampler {
 public:
  virtual ~Sampler() = default;

  /// Throws `InputError` unless it can draw for groups with these numbers of rows.
  virtual void check(std::span<const std::size_t> /*rows*/) const {}

  /// For a group of `rows` rows. `out` may hold an earlier draw, whose memory is there to reuse.
  virtual void draw(const DrawId& id, std::size_t rows, Draw& out) const = 0;
};

/// Draws each group's rows with replacement, independently of the other groups.
std::unique_ptr<Sampler> row_sampler();

/// Draws the same rows in every group: row i is one subject throughout.
std::unique_ptr<Sampler> matched_row_sampler();

/// One group's rows, as a sampler sees them. It copies what it needs.
struct SampledRows {
  /// How many observations each row stands for; empty for one each.
  std::span<const Count> frequencies = {};
  /// Each row's cluster, as any number.
  std::span<const std::int64_t> clusters = {};
};

/// Draws each group's observations with replacement. For up to 100,000 of them, or 32 a row, the
/// draws are those that `row_sampler` makes of the repeated rows. More take no further time.
std::unique_ptr<Sampler> frequency_sampler(std::span<const SampledRows> groups);

/// The sampler of what is independent: clusters if there are any, else subjects if the groups are
/// `paired`, else observations.
std::unique_ptr<Sampler> sampler_for(std::span<const SampledRows> groups, bool paired);

/// Draws whole clusters with replacement, as many as there are. Groups that shared clusters link
/// draw together from their common pool, and any other group draws its own.
std::unique_ptr<Sampler> cluster_sampler(std::span<const SampledRows> groups);

}  // namespace robreg
