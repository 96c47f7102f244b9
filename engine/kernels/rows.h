// Functions of a whole row: normalisation and softmax.
#pragma once

#include "engine/kernels/nest.h"

namespace pulsify::kernels {

/// A row is contiguous in every operand.
struct Rows {
  Nest nest;
  int32_t columns;
};

/// With d = operand 1 less its row's mean: operand 0 = d / sqrt(mean(d * d) + epsilon) * operand 2 + operand 3.
struct Normalizing {
  Rows rows;
  float epsilon;
  bool centres;  ///< Without it, d is operand 1 itself.
};

void normalize(const Normalizing& job, const Pointers& pointers, int32_t frames);

/// Operand 0 = exp(operand 1), over its row's sum.
void softmax(const Rows& job, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
