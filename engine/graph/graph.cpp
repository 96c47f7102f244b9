#include "engine/graph/graph.h"

#include <algorithm>

#include "engine/base/limits.h"

namespace pulsify {

bool Node::isView(const Op& op) {
  return std::holds_alternative<op::Transpose>(op) || std::holds_alternative<op::Reshape>(op) ||
         std::holds_alternative<op::Broadcast>(op) || std::holds_alternative<op::Slice>(op) ||
         std::holds_alternative<op::Window>(op);
}

const Node& Graph::append(Op op, Wires operands, std::vector<Fact> results, std::shared_ptr<const Origin> origin) {
  check(sizeOf(nodes_) < limits::kNodes, Code::Limit, "the graph has more than {} primitives", limits::kNodes);
  nodes_.push_back({std::move(op), std::move(operands), wireCount(), sizeOf(results), std::move(origin)});
  for (Fact& result : results) wires_.push_back({std::move(result), sizeOf(nodes_) - 1});
  return nodes_.back();
}

const Tensor* Graph::constant(Wire wire) const {
  const auto* constant = producer(wire).as<op::Constant>();
  return constant ? &constant->value : nullptr;
}

std::vector<std::vector<const Node*>> Graph::readers() const {
  std::vector<std::vector<const Node*>> readers(wireCount());
  for (const Wire output : outputs) readers[output].push_back(nullptr);
  for (const Node& node : nodes_)
    for (const Wire input : node.inputs) readers[input].push_back(&node);
  return readers;
}

std::vector<bool> Graph::neededBy(const Wires& roots) const {
  std::vector<bool> needed(wireCount());
  for (const Wire root : roots) needed[root] = true;
  for (Wire wire = wireCount() - 1; wire >= 0; wire--) {
    if (!needed[wire]) continue;
    needed[producer(wire).output] = true;
    for (const Wire input : producer(wire).inputs) needed[input] = true;
  }
  return needed;
}

Wires Graph::ancestorsOf(Wire root, const std::function<bool(Wire)>& known) const {
  // Taking the latest wire first brings the repeats of each one together.
  Wires pending{root}, found;
  while (!pending.empty()) {
    std::ranges::pop_heap(pending);
    const Wire wire = pending.back();
    pending.pop_back();
    const Node& node = producer(wire);
    if (known(wire) || (!found.empty() && found.back() == node.output)) continue;
    found.push_back(node.output);
    for (const Wire input : node.inputs) {
      pending.push_back(input);
      std::ranges::push_heap(pending);
    }
  }
  std::ranges::reverse(found);
  return found;
}

Graph Graph::pruned() && {
  Wires roots = outputs, renamed(wireCount());
  roots.insert(roots.end(), inputs.begin(), inputs.end());
  const std::vector<bool> needed = neededBy(roots);
  Graph result;
  for (Node& node : nodes_) {
    if (node.outputCount == 0 || !needed[node.output]) continue;
    for (Wire& input : node.inputs) input = renamed[input];
    for (Wire wire = node.output; wire < node.output + node.outputCount; wire++) {
      renamed[wire] = result.wireCount();
      result.wires_.push_back({std::move(wires_[wire].fact), sizeOf(result.nodes_)});
    }
    node.output = renamed[node.output];
    result.nodes_.push_back(std::move(node));
  }
  result.inputs = permuted(renamed, inputs);
  result.outputs = permuted(renamed, outputs);
  return result;
}

std::string_view nameOf(const Op& op) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"Input",    "Constant", "Symbolic",   "Position", "Transpose", "Reshape", "Broadcast", "Slice",
       "Window",   "Concat",   "Pad",        "Gather",   "Map",       "Reduce",  "Softmax",   "Normalize",
       "Contract", "Fft",      "Accumulate", "Recur",    "Carry",     "Call"});
  static_assert(kNames.size() == std::variant_size_v<Op>);
  return kNames[op.index()];
}

void describe(std::string& out, const Fact& fact) { out += text("{}{}", fact.type, fact.dims); }

void describe(std::string& out, const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    out += text("{} = {}{}: {}", node.output, nameOf(node.op), node.inputs, graph.fact(node.output));
    out += node.origin ? text("  # {} {}\n", node.origin->op, node.origin->node) : "\n";
    if (const auto* carry = node.as<op::Carry>()) out += text("{\n{}}\n", *carry->body);
  }
  out += text("outputs {}\n", graph.outputs);
}

}  // namespace pulsify
