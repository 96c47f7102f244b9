#include "engine/ops/dense_plan.h"

#include "engine/ops/ops.h"

namespace pulsify {

DensePlan::DensePlan(const Graph& graph, Packings* packings) {
  Planner planner(graph, 1, preferencesOf(graph), packings);
  const auto dense = [&](Wire wire) {
    bytesOf(graph.fact(wire).type, shapeOf(graph.dims(wire)));  // A view may be larger than a tensor can be.
    return planner.external(denseView(graph.fact(wire)));
  };
  for (const Wire input : graph.inputs) {
    planner.define(input, dense(input));
    inputBuffers_.push_back(planner.view(input).at.buffer);
  }
  for (const Wire output : graph.outputs) planner.expect(output, dense(output));
  planNodes(planner);
  std::vector<View> outputs;
  for (int i = 0; i < sizeOf(graph.outputs); i++) outputs.push_back(planner.deliver(i));
  plan_ = planner.finish();
  for (const View& output : outputs)
    plan_.bind(output.at.buffer, results_.emplace_back(output.type, shapeOf(output.dims)).bytes().data());
}

std::span<const Tensor> DensePlan::run(std::span<const Tensor> inputs, Bytes& arena) {
  if (!arena.data() || sizeOf(arena) < plan_.arenaBytes()) {
    arena = {};
    arena = Bytes(plan_.arenaBytes());
  }
  for (size_t i = 0; i < inputs.size(); i++) plan_.bind(inputBuffers_[i], inputs[i].bytes().data());
  plan_.run(arena.data(), 1);
  return results_;
}

std::vector<Tensor> evaluate(const Graph& graph, Packings* packings) {
  DensePlan plan(graph, packings);
  Bytes arena;
  const std::span<const Tensor> results = plan.run({}, arena);
  return {results.begin(), results.end()};
}

std::vector<Tensor> evaluate(const Op& op, std::span<const Tensor> operands) {
  Graph graph;
  Wires wires;
  for (const Tensor& operand : operands) wires.push_back(appendNode(graph, op::Constant{operand}, {}).output);
  const Node& node = appendNode(graph, op, wires);
  graph.outputs = axesBetween(node.output, node.output + node.outputCount);
  return evaluate(graph);
}

}  // namespace pulsify
