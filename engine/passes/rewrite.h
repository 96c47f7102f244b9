// How a pass works: it builds a new graph from the old one, node by node, and a rule may build any node differently.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// What a rule sees of a rewrite that is under way.
class Rewriter {
 public:
  Rewriter(const Graph& source, Builder& builder);

  const Graph& source() const { return source_; }
  Builder& builder() const { return builder_; }
  /// The new value of an old wire that the rewrite has passed.
  Value operator[](Wire wire) const { return values_[wire]; }
  Values operandsOf(const Node& node) const;
  /// Whether a new value has one reader, so that changing how it is made repeats no work.
  bool isSole(Value value) const { return value.wire >= sizeOf(uses_) || uses_[value.wire] <= 1; }

  /// Adds `op` in the place of an old node, on the new values of its operands.
  Values copy(const Node& node, Op op) const;
  void record(Wire wire, Value value);

 private:
  const Graph& source_;
  Builder& builder_;
  std::vector<std::vector<const Node*>> readers_;
  Values values_;
  std::vector<int> uses_;
};

/// The new values of any node's results, and the new output for an old one.
using NodeMap = std::function<Values(const Rewriter&, const Node&)>;
using OutputMap = std::function<Value(const Rewriter&, Wire)>;

/// Builds every node with `build`, inputs first, and drops what is dead afterwards. It does not enter bodies.
Graph rebuild(const Graph& graph, const NodeMap& build, const OutputMap& finish = {});

/// The new value of a node with one result, or nothing to copy the node.
using Rule = std::function<std::optional<Value>(const Rewriter&, const Node&)>;

/// What takes the place of a dim that depends on T.
using DimMap = std::function<Dim(const Dim&)>;

/// Applies `rule` to each node, those in bodies too, and drops what is dead afterwards. Nodes that are copied go
/// through `dims`, if it is given.
Graph rewrite(const Graph& graph, const Rule& rule, const DimMap& dims = {});

/// A node that takes the place of `old`, and keeps its origin.
Value rebuilt(Value old, const Op& op, const Values& operands);

/// The primitive with other dims in place of those that depend on T. A body stays as it is.
Op withDims(Op op, const DimMap& map);
/// The primitive, and its body, with `time` in place of each dim that depends on T.
Op withTime(const Op& op, const Dim& time);

}  // namespace pulsify
