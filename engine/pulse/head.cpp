#include "engine/pulse/head.h"

#include <algorithm>

#include "engine/compose/shape.h"
#include "engine/passes/rewrite.h"
#include "engine/pulse/refusals.h"

namespace pulsify {
namespace {

/// The last wires that a stream can give. What only moves elements stays with its reader, for which it may be free.
Wires findCut(const Graph& graph) {
  const std::vector<bool> possible = possibleOutputs(graph);
  std::vector<bool> needed(graph.wireCount());
  for (const Wire output : graph.outputs) needed[output] = true;
  Wires cut;
  for (Wire wire = graph.wireCount() - 1; wire >= 0; wire--) {
    if (!needed[wire]) continue;
    const Node& node = graph.producer(wire);
    if (possible[wire] && !node.inputs.empty() && !node.isView() && !node.as<op::Pad>()) cut.push_back(wire);
    else
      for (const Wire input : node.inputs) needed[input] = true;
  }
  std::ranges::reverse(cut);
  return cut;
}

/// Whether it draws random numbers, which two parts would not draw alike.
bool varies(const Node& node) { return node.as<op::Call>() && node.as<op::Call>()->routine->varies; }

}  // namespace

std::optional<HeadAndRest> cutHead(const Graph& graph) {
  Graph head = graph;
  const Wires& cut = head.outputs = findCut(graph);
  if (3 * std::ranges::count(graph.neededBy(cut), true) < graph.wireCount()) return {};
  if (std::ranges::any_of(graph.nodes(), varies)) return {};

  const auto copy = [](const Rewriter& rewriter, const Node& node) { return rewriter.copy(node, node.op); };
  const auto give = [&](const Rewriter& rewriter, Wire wire) {
    return moveAxis(rewriter[wire], timeAxisOf(graph.dims(wire)), 0);
  };
  HeadAndRest parts{rebuild(head, copy, give)};
  parts.rest = rebuild(graph, [&, next = 0](const Rewriter& rewriter, const Node& node) mutable {
    Values results = copy(rewriter, node);
    for (; next < sizeOf(cut) && &graph.producer(cut[next]) == &node; next++) {
      const Value frames = rewriter.builder().input(parts.head.fact(parts.head.outputs[next]));
      results[cut[next] - node.output] = moveAxis(frames, 0, timeAxisOf(graph.dims(cut[next])));
    }
    return results;
  });
  return parts;
}

}  // namespace pulsify
