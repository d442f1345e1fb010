#pragma once

#include <chrono>
#include <cstddef>
#include <functional>

namespace robreg {

/// While it lives, long computations on this thread call `check` ten times a second. `check` stops
/// them by throwing.
class InterruptWatch {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds period{100};

  explicit InterruptWatch(std::function<void()> check);
  ~InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;

  void check_if_due();
  /// Makes the check of the watch that this one replaced, if any.
  void check_outer() const;

 private:
  friend void allow_interrupt(std::size_t work);

  std::function<void()> check_;
  InterruptWatch* outer_;
  Clock::time_point due_;
  std::size_t work_ = 0;
};

/// Long loops call this with a rough count of the values handled since their last call.
void allow_interrupt(std::size_t work);

}  // namespace robreg
