#include "engine/pulse/head.h"

#include <algorithm>

#include "engine/compose/shape.h"
#include "engine/ops/ops.h"
#include "engine/passes/rewrite.h"
#include "engine/pulse/refusals.h"

namespace pulsify {
namespace {

/// For each wire, whether it is all of a computed result, in any order. An input, a window or padding costs its reader
/// less than a copy would.
std::vector<bool> computedWires(const Graph& graph) {
  std::vector<bool> computed(graph.wireCount());
  for (Wire wire = 0; wire < graph.wireCount(); wire++) {
    const Node& node = graph.producer(wire);
    if (node.as<op::Transpose>() || node.as<op::Reshape>()) computed[wire] = computed[node.inputs[0]];
    else computed[wire] = !node.inputs.empty() && !node.isView() && !node.as<op::Pad>();
  }
  return computed;
}

/// The last such wires that a stream can give.
Wires findCut(const Graph& graph) {
  const std::vector<bool> possible = possibleOutputs(graph), computed = computedWires(graph);
  std::vector<bool> needed(graph.wireCount());
  for (const Wire output : graph.outputs) needed[output] = true;
  Wires cut;
  for (Wire wire = graph.wireCount() - 1; wire >= 0; wire--) {
    if (!needed[wire]) continue;
    if (possible[wire] && computed[wire]) cut.push_back(wire);
    else
      for (const Wire input : graph.producer(wire).inputs) needed[input] = true;
  }
  std::ranges::reverse(cut);
  return cut;
}

/// A stream is up to a tenth slower than a plan for the whole length, and planning a node takes as long as some 60,000
/// multiplications.
int64_t longestToStream(const Graph& head) {
  constexpr double kMultipliesPerNode = 500'000;
  constexpr int64_t kSample = 1 << 12;
  double multiplies = 1;
  for (const Node& node : head.nodes()) {
    if (node.isView() || node.inputs.empty()) continue;
    const auto operand = [&](int i) { return head.dims(node.inputs[i]); };
    const Dims work = node.as<op::Contract>() ? broadcastDims(operand(0), operand(1)) : head.dims(node.output);
    multiplies += static_cast<double>(volumeOf(work).at(kSample));
  }
  return static_cast<int64_t>(kMultipliesPerNode * head.wireCount() * kSample / multiplies);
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
  parts.longest = longestToStream(parts.head);
  return parts;
}

}  // namespace pulsify
