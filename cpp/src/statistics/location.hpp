#pragma once

#include "statistics/workspace.hpp"

namespace robreg {

/// The bounds to which a sample is Winsorized, and how many values lie beyond each.
struct Trimming {
  double low;
  double high;
  double each_tail;

  [[nodiscard]] double clip(double value) const { return std::min(std::max(value, low), high); }
};

double trimmed_from_each_tail(double total, double trim);
Trimming trimming(const Weighted& sample, double trim, Workspace& work);
double trimmed_mean(const Weighted& sample, const Trimming& bounds);

double onestep_m(const Weighted& sample, Workspace& work);
double modified_onestep_m(const Weighted& sample, Workspace& work);
/// Huber's location with bend 1.28 and the MADN as scale, iterated to its root.
double huber_location(const Weighted& sample, Workspace& work);

}  // namespace robreg
