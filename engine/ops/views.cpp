// Transpose, Reshape, Broadcast, Slice and Window: they change a view, and copy only where strides cannot follow.
#include "engine/graph/regroup.h"
#include "engine/ops/rules.h"

namespace pulsify::rules {

Fact infer(const op::Transpose& op, Operands in) { return {in[0].type, permuted(in[0].dims, op.order)}; }
Fact infer(const op::Reshape& op, Operands in) { return {in[0].type, op.dims}; }
Fact infer(const op::Broadcast& op, Operands in) { return {in[0].type, op.dims}; }

Fact infer(const op::Slice& op, Operands in) {
  Fact fact = in[0];
  fact.dims[op.axis] = op.length;
  return fact;
}

Fact infer(const op::Window& op, Operands in) {
  Fact fact = in[0];
  Dim& length = fact.dims[op.axis];
  check(length.most() >= static_cast<double>(op.span()), Code::InvalidInput,
        "a window spans {} elements, and its input has only {}", op.span(), length);
  length = max(floorDiv(length - op.span(), op.stride) + 1, 0);
  fact.dims.emplace_back(op.size);
  return fact;
}

void prepare(const op::Transpose& op, Site site) { site.define(site.operand(0).transposed(op.order)); }
void prepare(const op::Broadcast& op, Site site) { site.define(site.operand(0).broadcast(op.dims)); }

void prepare(const op::Slice& op, Site site) {
  site.define(site.operand(0).sliced(op.axis, op.start.value(), op.length, op.step));
}

void prepare(const op::Reshape& op, Site site) {
  const View operand = site.operand(0);
  if (const auto view = operand.reshaped(op.dims)) return site.define(*view);
  const std::vector<AxisGroup> groups = *regroup(operand.dims, op.dims);
  // Time lies outermost, so the axes that are regrouped with it must come next: they are left where an order starts.
  Order inner = operand.order();
  for (const AxisGroup& group : groups)
    if (contains(group.from, timeAxisOf(operand.dims)))
      std::erase_if(inner, [&](int axis) { return contains(group.from, axis); });
  const Order order = regrouped(inner, groups, sizeOf(op.dims));
  std::optional<View> target = site.place(order, true).reshaped(operand.dims);
  if (!target) {
    site.define(site.planner.scratch(site.result(), order));
    target = site.planner.view(site.node.output).reshaped(operand.dims);
  }
  invariant(target.has_value(), "a dense result can be seen with its operand's dims");
  site.planner.copy(*target, operand);
}

void prepare(const op::Window& op, Site site) {
  // A copy is far smaller before the elements are repeated than after.
  View view = site.planner.asPreferred(site.node.inputs[0]);
  view.dims = site.result().dims;
  view.strides.push_back(op.size > 1 ? view.strides[op.axis] * op.dilation : 0);
  if (view.dims[op.axis] != 1) view.strides[op.axis] *= op.stride;
  site.define(view);
}

}  // namespace pulsify::rules
