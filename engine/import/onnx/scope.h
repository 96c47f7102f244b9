// Lowers the nodes of a linked graph, and keeps what each name stands for meanwhile.
#pragma once

#include "engine/import/onnx/operation.h"

namespace pulsify::onnx {

/// What all the scopes of one lowering share.
struct Lowering {
  Builder& builder;
  const ExternalFiles& files;
  int64_t work = 0;  ///< Nodes so far.
  /// What the loops that were unrolled have taken so far.
  int64_t turns = 0, unrolledNodes = 0, unrolledBytes = 0;
};

/// The main graph or one call of a function, with its subgraphs.
class Scope {
 public:
  Scope(Lowering& lowering, const FileGraph& root, const Operation* caller = nullptr);

  Lowering& lowering() const { return lowering_; }

  /// Lowers the root or a subgraph, and gives its outputs.
  Items run(const FileGraph& graph, const Items& inputs);
  /// Lowers just as much of the root as the `wanted` outputs need, and gives those.
  Items runFor(const Axes& wanted, const Items& inputs);

  Item constant(const StoredTensor& tensor) const;
  /// The attribute of this name that the function was called with, or its default, or null.
  const Attribute* argument(std::string_view name) const;

 private:
  void bind(const FileGraph& graph, const Items& inputs);
  Items read(const Slots& slots);
  void lower(const FileNode& node);

  Lowering& lowering_;
  const FileGraph& root_;
  const Operation* caller_;
  Items slots_;
};

}  // namespace pulsify::onnx
