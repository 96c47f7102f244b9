// Elementwise functions.
#pragma once

#include "engine/base/function.h"
#include "engine/base/type.h"
#include "engine/kernels/nest.h"

namespace pulsify::kernels {

struct Mapping {
  Function function;
  Type operands;  ///< For Where, of the last two.
  Type result;
};

/// The SIMD kernel, or null if there is none. In its innermost loop the result is contiguous, and each operand is
/// contiguous or has stride 0. The result may be an operand. A Cast to an integer saturates at 32 bits.
Kernel vectorMap(const Mapping& mapping);

/// Any function, on any types and strides, one element at a time.
void scalarMap(const Mapping& mapping, const Nest& nest, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
