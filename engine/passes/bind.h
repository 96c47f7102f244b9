// Gives T a value, in a graph that was lowered and optimised once for every length.
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

/// Throws where the graph has no result for this length, or is too short for what was decided for large T to hold.
Graph bindTime(const Graph& graph, int64_t time);

}  // namespace pulsify
