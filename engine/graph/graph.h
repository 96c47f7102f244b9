// Nodes in an order in which they can run, and a fact on every wire.
#pragma once

#include <deque>

#include "engine/base/error.h"
#include "engine/graph/op.h"

namespace pulsify {

/// An index into a graph's wires.
using Wire = int;
using Wires = std::vector<Wire>;

struct Node {
  Op op;
  Wires inputs;
  Wire output = 0;  ///< The first; any others follow it.
  int outputCount = 1;
  std::shared_ptr<const Origin> origin;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&op);
  }
  bool is(Function function) const { return as<op::Map>() && as<op::Map>()->function == function; }
  /// Whether the result is the operand's own elements, differently addressed.
  static bool isView(const Op& op);
  bool isView() const { return isView(op); }
};

/// References to nodes and facts stay valid as the graph grows.
class Graph {
 public:
  const Node& append(Op op, Wires inputs, std::vector<Fact> results, std::shared_ptr<const Origin> origin);

  const std::deque<Node>& nodes() const { return nodes_; }
  int wireCount() const { return sizeOf(wires_); }
  const Fact& fact(Wire wire) const { return wires_[wire].fact; }
  const Dims& dims(Wire wire) const { return fact(wire).dims; }
  const Node& producer(Wire wire) const { return nodes_[wires_[wire].producer]; }
  /// The wire's value, or null if that is not known.
  const Tensor* constant(Wire wire) const;

  /// For each wire, the nodes that read it, once for each time that they do. A null stands for an output.
  std::vector<std::vector<const Node*>> readers() const;
  /// For each wire, whether one of `roots` depends on it.
  std::vector<bool> neededBy(const Wires& roots) const;
  /// The wires that `root` depends on, itself included, in order. The walk stops at each wire that is `known`, and
  /// leaves it out. A node with several results is listed once, by its first.
  Wires ancestorsOf(Wire root, const std::function<bool(Wire)>& known) const;
  /// The same graph without the nodes that no output depends on. Inputs stay.
  Graph pruned() &&;

  Wires inputs;
  Wires outputs;

 private:
  struct WireEntry {
    Fact fact;
    int producer;
  };

  std::deque<Node> nodes_;
  std::deque<WireEntry> wires_;
};

std::string_view nameOf(const Op& op);
void describe(std::string& out, const Fact& fact);
/// One line a node.
void describe(std::string& out, const Graph& graph);

}  // namespace pulsify
