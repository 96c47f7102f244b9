// The pulsifier: from a graph over a time axis of length T, to a stream that computes the same frame by frame.
#pragma once

#include "engine/graph/graph.h"
#include "engine/runtime/stream.h"

namespace pulsify {

struct StreamNames {
  std::vector<std::string> inputs;  ///< Of the graph's inputs that have a time axis, in their order.
  std::vector<Control> controls;    ///< Of the others.
  std::vector<std::string> outputs;
};

/// Throws Code::NotStreamable, with every node to blame. `pulse` is the number of frames in a typical push, or 0.
std::shared_ptr<Stream> pulsifyGraph(const Graph& graph, const StreamNames& names, int64_t pulse);

}  // namespace pulsify
