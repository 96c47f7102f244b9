// Time merged with an axis before it, as when [batch, T, C] becomes [batch * T, C] for a layer that takes rows.
//
// Offline, those rows run through one whole clip after another. A stream has them in another order, frame by frame,
// which makes no difference as long as each row is treated alone and a later Reshape takes the axes apart again.
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

/// A merged axis that stands for [outer, T, inner]. With an `outer` of 1 it is in the order of time.
struct Interleave {
  int64_t outer = 1, inner = 1;

  bool isMixed() const { return outer > 1; }
  bool operator==(const Interleave&) const = default;
};

/// That of a Reshape's result, or nothing if no order of frames can give it.
std::optional<Interleave> interleaveAfter(const Dims& from, const Dims& to, Interleave before);

/// For each wire, whether its frames are all alike: a constant or a control that is broadcast along time.
std::vector<bool> uniformWires(const Graph& graph);

/// For each wire; nothing where it is mixed in a way that cannot be followed.
std::vector<std::optional<Interleave>> interleavesOf(const Graph& graph);

}  // namespace pulsify
