// Whole GRU and LSTM layers in Float32, given the product of their inputs.
#pragma once

#include <span>

#include "engine/base/bytes.h"
#include "engine/base/function.h"
#include "engine/kernels/nest.h"

namespace pulsify::kernels {

/// `weights` is [directions][gates * hidden][hidden]. `bias` is [directions][hidden], inside a GRU's reset gate.
Bytes packRecurrent(Cell cell, int directions, int hidden, std::span<const float> weights, std::span<const float> bias);

/// Operand 0 is the hidden state at each step, and 1 the gates' inputs. Operands 2 and 3 are the hidden and the cell
/// state, which are updated in place. Each is contiguous along its hidden or gate axis. A step reads operand 0 of the
/// step before it, so operand 0 has room for every step and overlaps no other.
struct Recurrence {
  Cell cell;
  int32_t hidden;
  Bytes packed;
  Loop steps, directions, batch;
  std::array<bool, 2> backward;  ///< For each direction.
};

void recur(const Recurrence& job, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
