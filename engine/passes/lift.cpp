#include "engine/passes/lift.h"

#include <algorithm>

#include "engine/compose/recurrence.h"
#include "engine/compose/shape.h"

namespace pulsify {
namespace {

/// Moves each axis that `op` names one place on. Returns false for a primitive whose axes have fixed meanings.
bool shiftAxes(Op& op, const Dim& length) {
  const auto shift = [](Axes& axes) {
    for (int& axis : axes) axis++;
  };
  return std::visit(
      [&]<class T>(T& primitive) {
        if constexpr (requires { primitive.axis; }) primitive.axis++;
        if constexpr (requires { primitive.axes; }) shift(primitive.axes);
        if constexpr (requires { primitive.dims; }) primitive.dims.insert(primitive.dims.begin(), length);
        if constexpr (std::same_as<T, op::Transpose>) {
          shift(primitive.order);
          primitive.order.insert(primitive.order.begin(), 0);
        }
        return !std::same_as<T, op::Recur> && !std::same_as<T, op::Carry> && !std::same_as<T, op::Call>;
      },
      op);
}

Values inLoop(const Op& op, Values operands, const std::vector<bool>& hasAxis) {
  Carried whole;
  for (int i = 0; i < sizeOf(operands); i++)
    if (hasAxis[i]) whole.sequences.push_back(operands[i]);
  const auto body = [&](Builder& builder, const Carried& turn) {
    for (int i = 0, next = 0; i < sizeOf(operands); i++)
      if (hasAxis[i]) operands[i] = turn.sequences[next++];
    return Carried{{}, builder.addAll(op, operands)};
  };
  return scan(whole, body).sequences;
}

}  // namespace

Values withLeadingAxis(Op op, Values operands, const std::vector<bool>& hasAxis) {
  const Value first = operands[std::ranges::find(hasAxis, true) - hasAxis.begin()];
  const Dim& length = first.dim(0);
  if (!shiftAxes(op, length)) return inLoop(op, std::move(operands), hasAxis);
  for (int i = 0; i < sizeOf(operands); i++) {
    if (hasAxis[i]) continue;
    Dims dims(operands[i].rank() + 1, 1);
    if (std::holds_alternative<op::Concat>(op)) dims[0] = length;  // Every other primitive broadcasts.
    operands[i] = broadcast(operands[i], dims);
  }
  return first.builder->addAll(std::move(op), std::move(operands));
}

}  // namespace pulsify
