/// The one resampling loop. It owns drawing, threads, failures and interruption.
#include <array>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "numeric/checks.hpp"
#include "parallel/interrupt.hpp"
#include "parallel/threads.hpp"
#include "robreg/resample.hpp"

namespace robreg {
namespace {

using Clock = InterruptWatch::Clock;

// The calling thread works alone for this long, to learn how big the job is.
constexpr std::chrono::microseconds trial_time{500};
// On busy cores a second thread can take milliseconds to start or finish.
constexpr std::chrono::milliseconds worth_threads{10};
// Past this many rows a batch of counts would not stay in the cache.
constexpr size_t batched_rows = 20'000;

void draw_counts(RandomStream& stream, std::span<Count> counts) {
  std::ranges::fill(counts, 0);
  const auto rows = static_cast<Index>(counts.size());
  RandomStream local = stream;
  for (Index draw = 0; draw < rows; ++draw) ++counts[local.below(rows)];
  stream = local;
}

/// Thrown on a thread that finds the job stopped by another.
struct Stopped : std::exception {};

/// What the threads share. A task is one batch of replicates of one group.
class Job {
 public:
  Job(std::span<const Prepared* const> groups, const ResampleOptions& options)
      : groups_(groups), options_(options), replicates_(groups.size()) {
    for (size_t g = 0; g < groups.size(); ++g) {
      if (groups[g]->rows() > batched_rows) batch_ = 1;
      replicates_[g].resize(options.n_resamples * groups[g]->width());
    }
    tasks_ = (options.n_resamples + batch_ - 1) / batch_ * groups.size();
  }

  std::vector<Vector> run(size_t threads) {
    InterruptWatch watch([this] {
      if (stopped_) throw Stopped();
      if (options_.progress) options_.progress(share_done());
    });
    Worker caller;
    const auto start = Clock::now();
    while (threads > 1 && Clock::now() - start < trial_time) {
      if (!run_task(caller)) return std::move(replicates_);
    }
    const double done = share_done();
    if (threads > 1 && (Clock::now() - start) * (1 - done) > worth_threads * done) {
      run_on_threads(
          threads, [&](bool calling) { guarded([&] { calling ? lead(caller, watch) : help(); }); });
      if (error_) std::rethrow_exception(error_);
    } else {
      while (run_task(caller)) watch.check_if_due();
    }
    return std::move(replicates_);
  }

 private:
  struct Worker {
    std::vector<std::unique_ptr<Fitter>> fitters;
    std::vector<Count> counts;
  };

  [[nodiscard]] double share_done() const {
    return static_cast<double>(done_) / static_cast<double>(tasks_);
  }

  bool run_task(Worker& worker) {
    const size_t task = next_++;
    if (task >= tasks_ || stopped_) return false;
    const size_t g = task % groups_.size();
    const size_t first = task / groups_.size() * batch_;
    const size_t size = std::min(batch_, options_.n_resamples - first);
    const Prepared& group = *groups_[g];
    const size_t rows = group.resamples_rows() ? group.rows() : 0;
    const size_t width = group.width();

    Count* counts = ensure_size(worker.counts, rows * size);
    std::array<Replicate, max_batch> batch;
    for (size_t b = 0; b < size; ++b) {
      batch[b].stream = RandomStream(options_.seed, first + b, options_.paired ? 0 : g);
      draw_counts(batch[b].stream, {counts + b * rows, rows});
      batch[b].counts = {counts + b * rows, rows};
      batch[b].out = std::span(replicates_[g]).subspan((first + b) * width, width);
    }
    worker.fitters.resize(groups_.size());
    if (!worker.fitters[g]) worker.fitters[g] = group.make_fitter();
    worker.fitters[g]->fit_batch({batch.data(), size});
    for (const Replicate& one : std::span(batch.data(), size)) {
      if (one.status != Status::ok || !all_finite(one.out)) {
        std::ranges::fill(one.out, not_a_number);
      }
    }
    if (++done_ == tasks_) wake_caller();
    return true;
  }

  /// Only the calling thread reports progress, so it keeps watch until the others finish.
  void lead(Worker& worker, InterruptWatch& watch) {
    while (run_task(worker)) watch.check_if_due();
    const auto over = [this] { return done_ == tasks_ || stopped_; };
    while (!over()) {
      watch.check_if_due();
      std::unique_lock lock(mutex_);
      finished_.wait_for(lock, InterruptWatch::period, over);
    }
  }

  void help() {
    const InterruptWatch watch([this] {
      if (stopped_) throw Stopped();
    });
    Worker worker;
    while (run_task(worker)) {
    }
  }

  void wake_caller() {
    const std::scoped_lock lock(mutex_);
    finished_.notify_one();
  }

  /// No exception may leave a parallel region. The first one is kept.
  template <class Work>
  void guarded(Work work) noexcept {
    try {
      work();
    } catch (...) {
      if (!stopped_.exchange(true)) error_ = std::current_exception();
      wake_caller();
    }
  }

  std::span<const Prepared* const> groups_;
  const ResampleOptions& options_;
  std::vector<Vector> replicates_;
  size_t batch_ = max_batch;
  size_t tasks_ = 0;
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable finished_;
};

}  // namespace

std::vector<Vector> resample(std::span<const Prepared* const> groups,
                             const ResampleOptions& options) {
  require(!groups.empty(), "there is no group to resample");
  require(options.n_resamples > 0, "n_resamples must be at least 1");
  require_at_most(options.n_resamples, max_resamples, "resamples (n_resamples)");
  size_t threads = options.workers == 0 ? usable_cores() : options.workers;
  size_t values = 0;
  for (const Prepared* group : groups) {
    require(group != nullptr, "a group is null");
    require_at_most(group->rows(), max_rows, "rows");
    require(!options.paired || group->rows() == groups[0]->rows(),
            "paired groups must have equal lengths");
    values += options.n_resamples * group->width();
    if (!group->thread_safe()) threads = 1;
  }
  require_at_most(values, max_replicate_values, "replicate values (n_resamples times estimates)");
  return Job(groups, options).run(threads);
}

std::vector<Count> resample_counts(size_t rows, std::uint64_t seed, size_t replicate,
                                   size_t group) {
  require_at_most(rows, max_rows, "rows");
  std::vector<Count> counts(rows);
  RandomStream stream(seed, replicate, group);
  draw_counts(stream, counts);
  return counts;
}

}  // namespace robreg
