#include "engine/passes/bind.h"

#include "engine/compose/shape.h"
#include "engine/passes/rewrite.h"

namespace pulsify {

Graph bindTime(const Graph& graph, int64_t time) {
  const DimMap bound = [time](const Dim& dim) {
    check(time >= dim.trend().value_or(Trend{}).from, Code::InvalidInput, "{} is not settled at {}", dim, time);
    return dim.at(time);
  };
  const auto rule = [&](const Rewriter& rewriter, const Node& node) -> std::optional<Value> {
    for (const Dim& dim : rewriter.source().dims(node.output))
      check(dim.isConstant() || dim.at(time) > 0, Code::InvalidInput, "{} is empty at {}", dim, time);
    if (const auto* positions = node.as<op::Position>()) return position(rewriter.builder(), bound(positions->length));
    if (node.inputs.empty()) return {};
    // What a rule for any T takes on trust is checked here.
    const Value x = rewriter[node.inputs[0]];
    if (node.as<op::Pad>()) return pad(x, std::get<op::Pad>(withDims(node.op, bound)));
    if (node.as<op::Reshape>()) return reshape(x, std::get<op::Reshape>(withDims(node.op, bound)).dims);
    if (node.as<op::Broadcast>()) return broadcast(x, std::get<op::Broadcast>(withDims(node.op, bound)).dims);
    if (node.as<op::Gather>()) return gatherAlong(x, node.as<op::Gather>()->axis, rewriter[node.inputs[1]]);
    if (const auto* slice = node.as<op::Slice>()) {
      const int64_t first = slice->start.at(time), last = first + (slice->length.at(time) - 1) * slice->step;
      check(std::min(first, last) >= 0 && std::max(first, last) < x.extent(slice->axis), Code::InvalidInput,
            "a slice leaves the shape {}", x.dims());
    }
    return {};
  };
  return rewrite(graph, rule, bound);
}

}  // namespace pulsify
