// Moving elements.
#pragma once

#include "engine/kernels/nest.h"

namespace pulsify::kernels {

/// The kernel that copies operand 1 to operand 0, which do not overlap, for this nest of any strides.
/// The nest comes in the result's memory order, and may be rearranged to suit the kernel.
Kernel prepareCopy(int elementBytes, Nest& nest);

/// The axis of a gather's source that the indices select on.
struct GatherAxis {
  int elementBytes;
  int32_t length;
  int32_t stride;
};

/// Operand 0 = operand 1, moved along `axis` by the Int64 in operand 2; a negative index counts from the end.
/// Returns the first index that is out of range, or null.
const int64_t* gather(const GatherAxis& axis, const Nest& nest, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
