// Finds every node that needs the whole input, and says why, and what would stream in its place.
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

/// Throws Code::NotStreamable unless each node has a streaming rule. `outputs` names the graph's.
void checkStreams(const Graph& graph, const std::vector<std::string>& outputs);

}  // namespace pulsify
