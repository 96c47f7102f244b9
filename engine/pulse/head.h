// Cuts a graph that does not stream into a head that does, and the rest.
//
//   Mean(Conv(Conv(x)))  ->  y = Conv(Conv(x)),  Mean(y)
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

struct HeadAndRest {
  Graph head;           ///< Its outputs have time first, as a stream's frames lie.
  Graph rest;           ///< Takes the head's inputs, and then its outputs.
  int64_t longest = 0;  ///< Past this length, a stream loses more time than planning the head would take.
};

/// Nothing if the head would have too few of the nodes to be worth copying its results.
std::optional<HeadAndRest> cutHead(const Graph& graph);

}  // namespace pulsify
