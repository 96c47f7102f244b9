#include "engine/compose/tracer.h"

#include <algorithm>

#include "engine/ops/dense_plan.h"
#include "engine/ops/ops.h"

namespace pulsify {

Tensor Tracer::valueOf(Value value) {
  const Graph& graph = value.builder->graph();
  if (known_.empty())
    for (size_t i = 0; i < inputs_.size(); i++) known_[graph.inputs[i]] = inputs_[i];

  // All that is computed on the way is kept, so that the turns of a loop do not start over. Views cost nothing again.
  Graph part;
  Wires kept;
  const Wires missing = graph.ancestorsOf(value.wire, [&](Wire wire) { return known_.contains(wire); });
  Wires firstResults;
  for (const Wire wire : missing) {
    const Node& node = graph.producer(wire);
    Wires operands;
    for (const Wire input : node.inputs) {
      const Wire first = graph.producer(input).output;
      if (known_.contains(input)) operands.push_back(appendNode(part, op::Constant{known_[input]}, {}).output);
      else operands.push_back(firstResults[std::ranges::lower_bound(missing, first) - missing.begin()] + input - first);
    }
    firstResults.push_back(appendNode(part, node.op, operands, node.origin).output);
    if (wire != value.wire && (node.isView() || node.as<op::Constant>())) continue;
    for (int i = 0; i < node.outputCount; i++) {
      kept.push_back(wire + i);
      part.outputs.push_back(firstResults.back() + i);
    }
  }
  const std::vector<Tensor> results = evaluate(part, packings_);
  for (size_t i = 0; i < kept.size(); i++) known_[kept[i]] = results[i];

  guarded.push_back(value);
  return expected.emplace_back(known_[value.wire].clone());
}

}  // namespace pulsify
