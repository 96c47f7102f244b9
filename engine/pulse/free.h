// Frees an axis of fixed length. A model that takes a window of 76 frames becomes one that takes T frames, and gives
// its result for every window, at its own stride: the least hop at which all of its layers line up again.
//
//   x [76] → Window{3} → Contract → [74] → Mean → [1]
//   x [T]  → Window{3} → Contract → [T - 2] → Window{74} → Mean → [T - 75, 1]
//
// While a wire's part of one window is a stretch of a longer sequence, that sequence is computed, once for all
// windows. From the first node that needs the stretch as a whole, the rest runs once a window, along a new leading
// axis.
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

/// `graph` has no T, and `timeAxes` has the axis to free for each of its inputs, or -1. They have one length.
///
/// An output that still runs along time is the whole sequence. Any other has a frame for each window: on the first
/// input's time axis if it has that input's rank and a length of 1 there, and otherwise on a new leading axis.
/// Throws Code::NotStreamable where the sequence is padded, or state is carried along it.
Graph freeTime(const Graph& graph, const Axes& timeAxes);

}  // namespace pulsify
