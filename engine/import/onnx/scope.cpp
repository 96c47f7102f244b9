#include "engine/import/onnx/scope.h"

#include "engine/base/limits.h"
#include "engine/import/structure.h"

namespace pulsify::onnx {

Scope::Scope(Lowering& lowering, const FileGraph& root, const Operation* caller)
    : lowering_(lowering), root_(root), caller_(caller), slots_(root.slots.size()) {}

Items Scope::run(const FileGraph& graph, const Items& inputs) {
  const Nesting nesting;
  bind(graph, inputs);
  for (const FileNode* node : graph.order) lower(*node);
  return read(graph.outputs);
}

Items Scope::runFor(const Axes& wanted, const Items& inputs) {
  const Nesting nesting;
  bind(root_, inputs);
  Axes isNeeded(slots_.size());
  const auto need = [&](const Slots& slots) {
    for (const int slot : slots) {
      if (slot != kNoSlot) isNeeded[slot] = true;
    }
  };
  const auto isUseful = [&](const FileNode& node) {
    for (const int slot : node.outputs) {
      if (slot != kNoSlot && isNeeded[slot]) return true;
    }
    return false;
  };
  const Slots outputs = permuted(root_.outputs, wanted);
  need(outputs);
  for (int i = sizeOf(root_.order) - 1; i >= 0; i--) {
    if (!isUseful(*root_.order[i])) continue;
    need(root_.order[i]->inputs);
    need(root_.order[i]->captures);
  }
  for (const FileNode* node : root_.order) {
    if (isUseful(*node)) lower(*node);
  }
  return read(outputs);
}

Item Scope::constant(const StoredTensor& tensor) const {
  return {lowering_.builder.constant(tensor.value(lowering_.files)), nullptr, tensor.type};
}

const Attribute* Scope::argument(std::string_view name) const {
  if (const Attribute* given = caller_ ? caller_->find(name) : nullptr) return given;
  for (const Attribute& fallback : root_.defaults) {
    if (fallback.name == name) return &fallback;
  }
  return nullptr;
}

void Scope::bind(const FileGraph& graph, const Items& inputs) {
  // A call may leave out a function's last inputs.
  require(inputs.size() == graph.inputs.size() || (&graph == &root_ && inputs.size() < graph.inputs.size()),
          "its body takes {} inputs, and is given {}", graph.inputs.size(), inputs.size());
  for (int i = 0; i < sizeOf(inputs); i++) slots_[graph.inputs[i]] = inputs[i];
}

Items Scope::read(const Slots& slots) {
  Items items(slots.size());
  for (int i = 0; i < sizeOf(slots); i++) {
    const int slot = slots[i];
    if (slot == kNoSlot) continue;
    if (root_.slots[slot] && !slots_[slot].exists()) slots_[slot] = constant(*root_.slots[slot]);
    items[i] = slots_[slot];
  }
  return items;
}

void Scope::lower(const FileNode& node) {
  buildAs(lowering_.builder, node.origin, [this, &node] {
    check(++lowering_.work <= limits::kNodes, Code::Limit, "with its loops unrolled, the model has more than {} nodes",
          limits::kNodes);
    Operation operation(*this, node, read(node.inputs));
    if (node.function) {
      operation.giveAll(Scope(lowering_, *node.function, &operation).run(*node.function, operation.items()));
    } else if (const Value first = node.known->lower(operation); first.builder) {
      if (operation.outputs()[0].tensor != first) operation.give(0, first);
    }
    for (int i = 0; i < operation.outputCount(); i++) {
      if (operation.wants(i)) slots_[node.outputs[i]] = operation.outputs()[i];
    }
  });
}

}  // namespace pulsify::onnx
