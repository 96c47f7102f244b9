// Cuts a graph at each primitive that touches time, into regions with queues between them.
//
// A node that only carries time joins the region of its latest operand, unless another operand would hold that region
// back. Views, constants, and what is broadcast along time belong to no region: each that needs one makes its own copy.
#pragma once

#include "engine/graph/graph.h"
#include "engine/pulse/pace.h"
#include "engine/runtime/schedule.h"

namespace pulsify {

/// A queue before its frames have a layout.
struct QueueDraft {
  Fact fact;
  Dim written;  ///< As Pace::ready.
  /// The queue that a Pad copies this one's frames from, and so takes its layout from; or itself.
  int source;
  Lead lead;
  bool inOrder = false;  ///< Whether a frame's axes must lie in their own order, as callers have them.
};

/// A region before it is planned. In its graph, T counts the windows of one run.
struct RegionDraft {
  Graph graph;
  /// For each input of the graph, a tap or the index of a control.
  std::vector<std::variant<Tap, int>> inputs;
  std::vector<RegionStage::Output> outputs;
  Dim count;  ///< As Pace::ready.
};

struct Draft {
  struct Output {
    Tap tap;
    Pace pace;
  };

  std::vector<std::variant<RegionDraft, PadStage, TailStage, SpliceStage, CountStage>> stages;
  std::vector<QueueDraft> queues;
  std::vector<Output> outputs;
};

/// For a graph from `separateTime`. Its inputs with a time axis are streamed, and the others are controls.
Draft split(const Graph& graph);

}  // namespace pulsify
