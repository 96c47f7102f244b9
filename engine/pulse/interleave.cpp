#include "engine/pulse/interleave.h"

#include <algorithm>

#include "engine/graph/regroup.h"
#include "engine/ops/ops.h"

namespace pulsify {

std::optional<Interleave> interleaveAfter(const Dims& from, const Dims& to, Interleave before) {
  if (timeAxesOf(from).size() != 1 || timeAxesOf(to).size() != 1) return {};
  const Around old = around(from, timeAxisOf(from)), now = around(to, timeAxisOf(to));
  const int64_t oldOuter = old.before.value(), outer = now.before.value(), inner = now.after.value();
  const int64_t oldInner = old.after.value() * before.inner;
  if (std::min({oldOuter, outer, oldInner, inner}) == 0) return {};
  if (outer == oldOuter * before.outer) return Interleave{};
  if (oldInner % inner != 0) return {};
  if (outer == oldOuter) return Interleave{before.outer, oldInner / inner};
  if (!before.isMixed() && oldOuter % outer == 0) return Interleave{oldOuter / outer, oldInner / inner};
  return {};
}

std::vector<bool> uniformWires(const Graph& graph) {
  std::vector<bool> uniform(graph.wireCount());
  for (const Node& node : graph.nodes()) {
    bool alike = !node.inputs.empty();
    for (int i = 0; i < sizeOf(node.inputs); i++)
      if (const int axis = timeAxisOf(graph.dims(node.inputs[i])); axis >= 0)
        alike = alike && uniform[node.inputs[i]] && carriesAxis(graph, node, i, axis);
    for (int i = 0; i < node.outputCount; i++) uniform[node.output + i] = alike;
  }
  return uniform;
}

std::vector<std::optional<Interleave>> interleavesOf(const Graph& graph) {
  const std::vector<bool> uniform = uniformWires(graph);
  std::vector<std::optional<Interleave>> interleaves(graph.wireCount(), Interleave{});
  for (const Node& node : graph.nodes()) {
    std::optional<Interleave> result = Interleave{};
    bool first = true;
    for (int i = 0; i < sizeOf(node.inputs) && result; i++) {
      const Wire input = node.inputs[i];
      const int axis = timeAxisOf(graph.dims(input));
      if (axis < 0 || uniform[node.output] || (uniform[input] && node.inputs.size() > 1)) continue;
      // What follows a node that is refused is judged as if that had gone well.
      const Interleave mixed = interleaves[input].value_or(Interleave{});
      if (const auto* reshape = node.as<op::Reshape>())
        result = interleaveAfter(graph.dims(input), reshape->dims, mixed);
      else if ((!first && mixed != result) || (mixed.isMixed() && !carriesAxis(graph, node, i, axis))) result.reset();
      else result = mixed;
      first = false;
    }
    std::fill_n(interleaves.begin() + node.output, node.outputCount, result);
  }
  return interleaves;
}

}  // namespace pulsify
