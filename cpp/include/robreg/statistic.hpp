/// The seam between statistics and the resampling loop.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "robreg/error.hpp"
#include "robreg/random.hpp"

namespace robreg {

/// How many times a row is taken.
using Count = std::uint32_t;

/// The loop leaves out a resample that is not `ok`. `unconverged` has its last values in `out`.
enum class Status : std::uint8_t { ok, degenerate, unconverged };

/// The arguments and the outcome of one `Fitter::fit`.
struct Replicate {
  std::span<const Count> counts;
  RandomStream stream;
  std::span<double> out;
  Status status = Status::ok;
};

/// The most replicates that one `Fitter::fit_batch` is given.
inline constexpr std::size_t max_batch = 16;

/// Computes a statistic on one thread, and owns all scratch memory.
class Fitter {
 public:
  virtual ~Fitter() = default;

  /// Writes the statistic of the data with row i repeated `counts[i]` times, whatever their total.
  /// The answer must not depend on earlier calls. A statistic with random steps may use `stream`.
  virtual Status fit(std::span<const Count> counts, RandomStream& stream,
                     std::span<double> out) = 0;

  /// Override only for speed: the answers must be those of `fit`.
  virtual void fit_batch(std::span<Replicate> batch) {
    for (Replicate& one : batch) one.status = fit(one.counts, one.stream, one.out);
  }

  /// The statistic of the same rows with a new response, for a sampler that draws one. The default
  /// throws `InputError`.
  virtual Status fit_response(std::span<const double> /*y*/, std::span<double> /*out*/) {
    throw InputError("this statistic takes resampled rows, not a new response");
  }

  /// Why the last `fit` was degenerate, if that is known.
  [[nodiscard]] virtual std::string failure() const { return {}; }
};

/// A statistic bound to its data, with everything done that no resample changes. It is shared by
/// all threads and must outlive its fitters.
class Prepared {
 public:
  virtual ~Prepared() = default;

  [[nodiscard]] virtual std::size_t rows() const = 0;
  /// The number of values that the statistic has.
  [[nodiscard]] virtual std::size_t width() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Fitter> make_fitter() const = 0;

  /// How often each row occurs in the data as they are; empty for once each.
  [[nodiscard]] virtual std::span<const Count> frequencies() const { return {}; }
  /// False for a statistic that needs only the stream. A row sampler then leaves its counts empty.
  [[nodiscard]] virtual bool resamples_rows() const { return true; }
  /// False keeps every call on the calling thread.
  [[nodiscard]] virtual bool thread_safe() const { return true; }

  /// The statistic of the data as they are. If it is degenerate, this throws `InputError` where
  /// the fitter knows the cause, and otherwise gives NaN.
  [[nodiscard]] std::vector<double> evaluate() const;
  /// The statistic for one vector of counts, or NaN.
  [[nodiscard]] std::vector<double> evaluate(std::span<const Count> counts) const;
};

using CountFunction = std::function<Status(std::span<const Count> counts, std::span<double> out)>;

/// The short way to put your own statistic through the loop. Each thread gets its own copy of the
/// function, so one that captures by value may keep scratch memory.
std::unique_ptr<Prepared> prepare_function(CountFunction function, std::size_t rows,
                                           std::size_t width, bool thread_safe = true);

}  // namespace robreg
