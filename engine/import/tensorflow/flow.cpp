// Constants, branches and arrays. What happens to an array inside a loop is in loop.h.
//
// A TensorArray has a handle, and a "flow" that each write hands on to order the reads. Here the flow is the array
// itself, as it is for a TensorList, and the handle is never looked at.
#include "engine/import/tensorflow/operation.h"

namespace pulsify::tensorflow {
namespace {

constexpr Item::Kind kArray = Item::Kind::Array;

Value constant(Operation& op) {
  const Value value = op.builder.constant(op.node.value());
  if (isComplex(op.node.integer("dtype", 0))) return op.give(value, Item::Kind::Complex);
  return computedAs(value, value.type());
}

Value passOn(Operation& op) {
  op.outputs = op.inputs;
  return {};
}

Value switchOn(Operation& op) {
  op.outputs.resize(2);
  op.outputs[op.integerAt(1) != 0] = op.item(0);
  return {};
}

Value merge(Operation& op) {
  for (int i = 0; i < op.inputCount(); i++) {
    if (op.inputs[i].kind == Item::Kind::Dead) continue;
    op.give(op.inputs[i]);
    return op.give(op.builder.scalar(Type::Int32, i));
  }
  return {};
}

Value emptyArray(Operation& op) {
  op.outputs.assign(2, {kArray, {}, op.dimsAt(op.variant(), 1)[0]});
  return {};
}

/// Whether `indices` is 0, 1, ... for each element of `stacked`.
bool countsThrough(Value indices, Value stacked) {
  const Value counting = cast(position(*indices.builder, stacked.dim(0)), indices.type());
  return indices == counting || (hasValue(indices) && hasValue(counting) && valueOf(indices) == valueOf(counting));
}

Value scatter(Operation& op) {
  check(countsThrough(op[1], op[2]), Code::Unsupported, "an array can be filled only whole and in order");
  return op.give({kArray, op[2], op[2].dim(0)});
}

Value gatherElements(Operation& op) {
  const Value stacked = op.item(2).as(kArray);
  return countsThrough(op[1], stacked) ? stacked : gather(stacked, 0, op[1]);
}

constexpr Operator kOperators[] = {
    {"Const", constant},
    {"Identity IdentityN StopGradient PreventGradient Snapshot CheckNumerics EnsureShape PlaceholderWithDefault",
     passOn},
    {"NoOp", [](Operation& op) { return op.builder.scalar(Type::Bool, 1); }},
    {"Switch", switchOn},
    {"Merge", merge},

    {"TensorArrayV3 TensorListReserve", emptyArray},
    {"TensorArrayScatterV3", scatter},
    {"TensorListFromTensor", [](Operation& op) { return op.give({kArray, op[0], op[0].dim(0)}); }},
    {"TensorArrayGatherV3", gatherElements},
    {"TensorListStack", [](Operation& op) { return op.item(0).as(kArray); }},
    {"TensorArrayReadV3", [](Operation& op) { return gather(op.item(2).as(kArray), 0, op[1]); }},
    {"TensorListGetItem", [](Operation& op) { return gather(op.item(0).as(kArray), 0, op[1]); }},
    {"TensorListLength TensorArraySizeV3",
     [](Operation& op) { return cast(scalarOf(op.builder, op.item(op.variant()).size), Type::Int32); }},
};

}  // namespace

Operators flowOperators() { return kOperators; }

}  // namespace pulsify::tensorflow
