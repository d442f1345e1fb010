#include "parallel/helpers.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "parallel/threads.hpp"

namespace robreg {
namespace {

using Part = std::function<void(std::size_t)>;

/// The caller takes parts from the front and the helpers from the back, so that in pass after pass
/// a core finds the same rows in its cache.
class Crew {
 public:
  void lead(std::size_t count, const Part& part) {
    std::unique_lock lock(mutex_);
    part_ = &part;
    front_ = 0;
    back_ = failed_ = count;
    waiting_.notify_all();
    while (front_ < back_ && front_ < failed_) run(front_++, lock);
    front_ = back_;
    while (busy_ > 0) pause(lock);
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

  void help() {
    // The next pass mostly comes sooner than a sleeping thread would wake.
    constexpr int pauses_before_sleep = 200;
    std::unique_lock lock(mutex_);
    const auto is_called = [this] { return front_ < back_ || dismissed_; };
    while (!dismissed_) {
      while (front_ < back_) run(--back_, lock);
      for (int i = 0; i < pauses_before_sleep && !is_called(); ++i) pause(lock);
      waiting_.wait(lock, is_called);
    }
  }

  void dismiss() {
    const std::scoped_lock lock(mutex_);
    dismissed_ = true;
    waiting_.notify_all();
  }

 private:
  static void pause(std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    std::this_thread::yield();
    lock.lock();
  }

  void run(std::size_t number, std::unique_lock<std::mutex>& lock) {
    ++busy_;
    lock.unlock();
    std::exception_ptr error;
    try {
      (*part_)(number);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    --busy_;
    if (!error || number > failed_) return;
    error_ = error;
    failed_ = number;
  }

  std::mutex mutex_;
  std::condition_variable waiting_;
  const Part* part_ = nullptr;
  std::size_t front_ = 0;
  std::size_t back_ = 0;
  std::size_t busy_ = 0;
  std::size_t failed_ = 0;
  std::exception_ptr error_;
  bool dismissed_ = false;
};

// Null within a part, whose own passes stay on its thread.
thread_local Crew* idle_crew = nullptr;

class CrewScope {
 public:
  explicit CrewScope(Crew* crew) : outer_(std::exchange(idle_crew, crew)) {}
  ~CrewScope() { idle_crew = outer_; }
  CrewScope(const CrewScope&) = delete;
  CrewScope& operator=(const CrewScope&) = delete;

 private:
  Crew* outer_;
};

}  // namespace

void with_helpers(std::size_t threads, const std::function<void()>& work) {
  if (threads <= 1) return work();
  Crew crew;
  std::exception_ptr error;
  run_on_threads(threads, [&](bool calling) {
    if (!calling) return crew.help();
    try {
      const CrewScope scope(&crew);
      work();
    } catch (...) {
      error = std::current_exception();
    }
    crew.dismiss();
  });
  if (error) std::rethrow_exception(error);
}

bool has_helpers() { return idle_crew != nullptr; }

void share_with_helpers(std::size_t count, const Part& part) {
  Crew* crew = idle_crew;
  const CrewScope scope(nullptr);
  crew->lead(count, part);
}

}  // namespace robreg
