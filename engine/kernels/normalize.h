// Layer and RMS normalisation, a row at a time.
#pragma once

#include "engine/kernels/nest.h"

namespace pulsify::kernels {

/// With d = operand 1 less its row's mean: operand 0 = d / sqrt(mean(d * d) + epsilon) * operand 2 + operand 3.
/// A row is contiguous in all four.
struct Normalizing {
  Nest rows;
  int32_t columns;
  float epsilon;
  bool centres;  ///< Without it, d is operand 1 itself.
};

void normalize(const Normalizing& job, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
