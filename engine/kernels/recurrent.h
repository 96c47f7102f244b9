// Whole GRU and LSTM layers in Float32, given the product of their inputs.
#pragma once

#include <span>

#include "engine/base/function.h"
#include "engine/kernels/tiled.h"

namespace pulsify::kernels {

/// `weights` is [directions][gates * hidden][hidden]. `bias` is [directions][hidden], inside a GRU's reset gate.
PackedWeights packRecurrent(Cell cell, int directions, int hidden, std::span<const float> weights,
                            std::span<const float> bias);

/// Operand 0 is the hidden state at each step, and 1 the gates' inputs. Operands 2 and 3 are the hidden and the cell
/// state, which are updated in place. Each is contiguous along its hidden or gate axis.
struct Recurrence {
  Cell cell;
  int32_t hidden;
  Loop steps, directions, batch;
  std::array<bool, 2> backward;  ///< For each direction.
};

struct PackedRecurrence : Recurrence {
  PackedRecurrence(const Recurrence& layer, PackedWeights weights);

  int64_t scratchBytes() const;

  TiledProduct sums;  ///< From the hidden state to the gates, for as many rows as there are frames.
  int32_t chunkRows;  ///< The rows of the batch that go through the steps together,
  int32_t together;   ///< and the directions.
};

void recur(const PackedRecurrence& job, const Pointers& pointers, int32_t frames, std::byte* scratch);

}  // namespace pulsify::kernels
