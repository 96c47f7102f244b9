// Hands each kernel's wish for a contiguous axis back through the nodes that keep a layout, to where one is chosen.
#include "engine/graph/regroup.h"
#include "engine/ops/rules.h"

namespace pulsify {
namespace {

/// The operand's axis that must be contiguous for this axis of the result to be, or -1.
int axisBefore(const Graph& graph, const Node& node, int axis) {
  if (const auto* transpose = node.as<op::Transpose>()) return transpose->order[axis];
  if (const auto* reshape = node.as<op::Reshape>()) {
    for (const AxisGroup& group : regroup(graph.dims(node.inputs[0]), reshape->dims).value_or(std::vector<AxisGroup>()))
      if (group.to.back() == axis) return group.from.back();
    return -1;
  }
  if (node.as<op::Window>()) return axis == graph.fact(node.inputs[0]).rank() ? -1 : axis;
  return node.as<op::Slice>() || node.as<op::Concat>() || node.as<op::Map>() ? axis : -1;
}

}  // namespace

std::vector<Preference> preferencesOf(const Graph& graph, std::span<const Preference> ofOutputs) {
  std::vector<Preference> preferences(graph.wireCount());
  const auto wish = [&](Wire wire, Preference preference) {
    if (preference.axis < 0) return;
    const Dim& dim = graph.dims(wire)[preference.axis];
    if (dim.isConstant() && dim.value() > 1 && preference.firm >= preferences[wire].firm)
      preferences[wire] = preference;
  };
  for (size_t i = 0; i < ofOutputs.size(); i++) wish(graph.outputs[i], ofOutputs[i]);
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (const auto* contract = node->as<op::Contract>()) {
      for (const int i : {0, 1}) {
        const Wire operand = node->inputs[i], weights = node->inputs[1 - i];
        if (graph.constant(weights))
          wish(operand, rules::preferenceOf(*contract, graph.dims(operand), graph.dims(weights)));
      }
    } else if (const Preference after = preferences[node->output]; after.axis >= 0) {
      for (const Wire operand : node->inputs) wish(operand, {axisBefore(graph, *node, after.axis), after.firm});
    }
  }
  return preferences;
}

}  // namespace pulsify
