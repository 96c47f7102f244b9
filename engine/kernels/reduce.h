// Reductions and running sums.
#pragma once

#include "engine/base/function.h"
#include "engine/base/type.h"
#include "engine/kernels/nest.h"

namespace pulsify::kernels {

/// Operand 0 = the reduction of operand 1. Strides are any; both nests come in operand 1's memory order.
struct Reducing {
  Reduction reduction;
  Type type;
  Nest kept;
  Nest reduced;  ///< Does not depend on the frames. A loop here may have length 0. The Arg kinds have one loop.
};

void reduce(const Reducing& job, const Pointers& pointers, int32_t frames);

/// Along `steps`: sum = decay * sum + operand 1, and operand 0 = sum. Operand 2 holds the sums between calls,
/// as Float64 for a float type and as Int64 otherwise, so that they stay accurate for days.
struct Accumulating {
  Type type;
  double decay;
  Loop steps;
  Nest lanes;
};

void accumulate(const Accumulating& job, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
