#pragma once

#include "model/sample.hpp"

namespace robreg {

/// Measures a change of the coefficients by how far it moves the fitted values. It only guides a
/// search, so the plain length stands in where the predictors are gross or nearly collinear.
struct Metric {
  void assign(const Sample& sample);

  /// The Cholesky factor of the columns' mean products, and its inverse. Both are 0 above the
  /// diagonal.
  Vector factor;
  Vector inverse;
  bool is_plain = false;
};

}  // namespace robreg
