#include "parallel/interrupt.hpp"

#include <utility>

namespace robreg {
namespace {

thread_local InterruptWatch* current_watch = nullptr;

// Reading the clock costs as much as a small fit's iteration, so it is read rarely.
constexpr std::size_t work_between_clock_reads = 50'000;

}  // namespace

InterruptWatch::InterruptWatch(std::function<void()> check)
    : check_(std::move(check)),
      outer_(std::exchange(current_watch, this)),
      due_(Clock::now() + period) {}

InterruptWatch::~InterruptWatch() { current_watch = outer_; }

void InterruptWatch::check_if_due() {
  work_ = 0;
  if (Clock::now() < due_) return;
  check_();
  due_ = Clock::now() + period;
}

void InterruptWatch::check_outer() const {
  if (outer_ != nullptr) outer_->check_();
}

void allow_interrupt(std::size_t work) {
  InterruptWatch* watch = current_watch;
  if (watch == nullptr) return;
  watch->work_ += work;
  if (watch->work_ >= work_between_clock_reads) watch->check_if_due();
}

}  // namespace robreg
