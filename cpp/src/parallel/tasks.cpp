#include "parallel/tasks.hpp"

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "parallel/interrupt.hpp"
#include "parallel/threads.hpp"

namespace robreg {
namespace {

using Clock = InterruptWatch::Clock;

// The calling thread works alone for this long, to learn how big the job is.
constexpr std::chrono::microseconds trial_time{500};
// On busy cores a second thread can take milliseconds to start or finish.
constexpr std::chrono::milliseconds worth_threads{10};

/// Thrown on a thread that finds the job stopped by another.
struct Stopped : std::exception {};

/// What the threads share.
class Job {
 public:
  explicit Job(std::size_t tasks) : tasks_(tasks) {}

  void run(std::size_t threads, const std::function<TaskRunner()>& make_runner,
           const std::function<void(double)>& progress) {
    InterruptWatch watch([&] {
      if (stopped_) throw Stopped();
      progress ? progress(share_done()) : watch.check_outer();
    });
    const TaskRunner runner = make_runner();
    if (threads > 1 && proves_long(runner)) {
      run_on_threads(threads, [&](bool calling) {
        guarded([&] { calling ? lead(runner, watch) : help(make_runner()); });
      });
      if (error_) std::rethrow_exception(error_);
    } else {
      lead(runner, watch);
    }
  }

 private:
  [[nodiscard]] double share_done() const {
    return static_cast<double>(done_) / static_cast<double>(tasks_);
  }

  bool run_next(const TaskRunner& runner) {
    const std::size_t task = next_++;
    if (task >= tasks_ || stopped_) return false;
    runner(task);
    if (++done_ == tasks_) wake_caller();
    return true;
  }

  /// Works alone for the trial time, and says whether the rest is worth more threads.
  bool proves_long(const TaskRunner& runner) {
    const auto start = Clock::now();
    while (Clock::now() - start < trial_time) {
      if (!run_next(runner)) return false;
    }
    return (Clock::now() - start) * (1 - share_done()) > worth_threads * share_done();
  }

  /// Only the calling thread reports progress, so it keeps watch until the others finish.
  void lead(const TaskRunner& runner, InterruptWatch& watch) {
    while (run_next(runner)) watch.check_if_due();
    const auto over = [this] { return done_ == tasks_ || stopped_; };
    while (!over()) {
      watch.check_if_due();
      std::unique_lock lock(mutex_);
      finished_.wait_for(lock, InterruptWatch::period, over);
    }
  }

  void help(const TaskRunner& runner) {
    const InterruptWatch watch([this] {
      if (stopped_) throw Stopped();
    });
    while (run_next(runner)) {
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

  std::size_t tasks_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable finished_;
};

}  // namespace

void run_tasks(std::size_t count, std::size_t threads,
               const std::function<TaskRunner()>& make_runner,
               const std::function<void(double)>& progress) {
  Job(count).run(threads, make_runner, progress);
}

}  // namespace robreg
