// Reduces the ways in which a graph changes the rate of time to two: a Window, which takes frames together, and a
// Reshape that takes each frame apart into whole frames.
//
//   Slice(step 2)              ->  Window(size 1, stride 2)
//   [T, C] to [T / 2, 2 * C]   ->  Reshape(Window(size 2, stride 2))
//   [B, T, C] to [B * T, C]    ->  Reshape(Transpose to [T, B, C])       see interleave.h
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

/// For a graph that `checkStreams` accepts.
Graph separateTime(const Graph& graph);

}  // namespace pulsify
