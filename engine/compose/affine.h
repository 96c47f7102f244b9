// Tells a tensor of indices that is evenly spaced along each axis, such as 160 * i + j.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// value[i, j, ...] = offset + slopes[0] * i + slopes[1] * j + ...; the slope of an axis of length 1 is 0.
struct Affine {
  double offset = 0;
  std::vector<double> slopes;
};

/// Reads constants, and follows Position through views, casts, sums, and products with a number.
std::optional<Affine> affineOf(const Graph& graph, Wire wire);

}  // namespace pulsify
