// A whole run as one push and a flush. It needs no plan for the clip's length.
#pragma once

#include "engine/graph/graph.h"
#include "engine/runtime/session.h"

namespace pulsify {

class StreamedRun {
 public:
  /// Throws Code::NotStreamable for a graph that cannot stream.
  explicit StreamedRun(const Graph& graph);

  /// Whether a whole run of this length has a result. A stream is more lenient: it gives what frames it can.
  bool accepts(int64_t length) const;
  /// The results are valid until the next run.
  std::span<const Tensor> run(std::span<const Tensor> inputs, int64_t length);

 private:
  void noteConditions(const Graph& graph, const Node& node);

  Dims zero_, positive_;  ///< What each must be for a length to be accepted.
  int64_t shortest_ = 1;
  std::vector<bool> streamed_;  ///< For each input. The others are controls.
  std::unique_ptr<Session> session_;
  std::vector<Tensor> results_;
};

}  // namespace pulsify
