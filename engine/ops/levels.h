// Tells the floats that quantisation has made: few, and evenly spaced.
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

/// Every element lies between `least` and `most` and, unless `step` is 0, is a whole multiple of that.
struct Levels {
  double step, least, most;

  /// The most steps that an element is from zero. Infinite or NaN if there is no step.
  double reach() const { return std::max(-least, most) / step; }
};

/// Follows a wire back through views, zero padding and arithmetic with numbers, to a Round of a clamp or to bytes.
Levels levelsOf(const Graph& graph, Wire wire);

}  // namespace pulsify
