#pragma once

#include <utility>

#include "robreg/statistic.hpp"

namespace robreg {

/// A statistic whose fitters are copies of one, which holds large data by a shared pointer.
template <class Kind>
class PreparedCopies final : public Prepared {
 public:
  PreparedCopies(Kind fitter, std::size_t rows, std::size_t width, bool thread_safe = true)
      : fitter_(std::move(fitter)), rows_(rows), width_(width), thread_safe_(thread_safe) {}

  [[nodiscard]] std::size_t rows() const override { return rows_; }
  [[nodiscard]] std::size_t width() const override { return width_; }
  [[nodiscard]] bool thread_safe() const override { return thread_safe_; }
  [[nodiscard]] std::unique_ptr<Fitter> make_fitter() const override {
    return std::make_unique<Kind>(fitter_);
  }

 private:
  Kind fitter_;
  std::size_t rows_;
  std::size_t width_;
  bool thread_safe_;
};

}  // namespace robreg
