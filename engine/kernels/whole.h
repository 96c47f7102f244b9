// Matrix products of quantised operands: floats that are small whole multiples of a step. They are multiplied as 16-bit
// integers, eight at a time where floats go four, and summed exactly.
//
// Operand 0 is the result, 1 is `a`, and 2 is scratch, into which rows of `a` are converted a chunk at a time.
#pragma once

#include "engine/kernels/product.h"

namespace pulsify::kernels {

/// The most steps that a weight may be from zero: a byte less any zero point.
inline constexpr int kMostWeightSteps = 255;

struct WholeWeights {
  Bytes bytes;
  int32_t matrixBytes = 0;
};

/// Empty unless each column is whole multiples of a step of its own. There must be no slope.
std::optional<WholeWeights> packWhole(const DenseWeights& weights);

struct WholeProduct {
  /// In Matrix mode, with no residual. Its batches step through `b` by 1 for each matrix.
  Product product;
  WholeWeights weights;
  float step = 1;  ///< Of `a`. No sum of the whole numbers' products may pass 31 bits.

  int32_t scratchBytes() const;
};

void multiply(const WholeProduct& job, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
