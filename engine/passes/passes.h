// The passes, in their order.
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

/// Saves arithmetic. It comes before the pulsifier, while time is still an axis like any other.
Graph simplify(Graph graph);

/// Fuses nodes for a plan: a whole graph, or one region of a stream.
Graph optimise(Graph graph);

}  // namespace pulsify
