// Finds every node that needs the whole input, and says why, and what would stream in its place.
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

/// Throws Code::NotStreamable unless each node has a streaming rule. `outputs` names the graph's.
void checkStreams(const Graph& graph, const std::vector<std::string>& outputs);

/// For each wire, whether a stream could have it as an output.
std::vector<bool> possibleOutputs(const Graph& graph);

}  // namespace pulsify
