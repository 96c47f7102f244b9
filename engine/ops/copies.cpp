// Concat, Pad and Gather.
#include <cstring>

#include "engine/kernels/copy.h"
#include "engine/ops/rules.h"

namespace pulsify::rules {

Fact infer(const op::Concat& op, Operands in) {
  Fact fact = in[0];
  for (int i = 1; i < in.size(); i++) {
    check(in[i].type == fact.type && in[i].rank() == fact.rank(), Code::InvalidInput, "{} and {} cannot be joined",
          in[0], in[i]);
    for (int axis = 0; axis < fact.rank(); axis++) {
      Dim& dim = fact.dims[axis];
      dim = axis == op.axis ? dim + in[i].dims[axis] : commonDim(dim, in[i].dims[axis], in[0].dims, in[i].dims);
    }
  }
  return fact;
}

Fact infer(const op::Pad& op, Operands in) {
  Fact fact = in[0];
  fact.dims[op.axis] = op.before + fact.dims[op.axis] + op.after;
  return fact;
}

Fact infer(const op::Gather& op, Operands in) {
  Dims data = in[0].dims;
  data[op.axis] = 1;
  return {in[0].type, broadcastDims(data, in[1].dims)};
}

void prepare(const op::Concat& op, Site site) {
  const auto weight = [&](int i) { return site.planner.isConstant(site.operand(i)) ? 0 : site.operand(i).footprint(); };
  int largest = 0;
  for (int i = 1; i < sizeOf(site.node.inputs); i++)
    if (weight(i) > weight(largest)) largest = i;
  const View result = site.planner.placeConcat(site.node.output, site.operand(largest).order());
  const Wires& wires = site.node.inputs;
  const bool isBordered = wires.size() > 2 && wires.front() == wires.back() && site.planner.isConstant(site.operand(0));
  int64_t start = 0;
  for (int i = 0; i < sizeOf(wires) - isBordered; i++) {
    View part = site.operand(i), place = result.sliced(op.axis, start, part.dims[op.axis]);
    const int64_t length = part.dims[op.axis].value();
    if (i == 0 && isBordered) {
      // One step fills both ends.
      place = place.repeated(2, (result.dims[op.axis].value() - length) * result.strides[op.axis]);
      part = part.repeated(2, 0);
    }
    site.planner.copy(place, part);
    start += length;
  }
}

void prepare(const op::Gather& op, Site site) {
  const View data = site.operand(0), result = site.place(data.order(), true);
  const kernels::GatherAxis axis{bytesOf(data.type), static_cast<int32_t>(data.dims[op.axis].value()),
                                 static_cast<int32_t>(data.strides[op.axis])};
  const View first = data.sliced(op.axis, 0, 1).broadcast(result.dims),
             indices = site.operand(1).broadcast(result.dims);
  site.planner.emit("gather", {result, first, indices},
                    [axis, nest = nestOver(result.order(), {result, first, indices})](const Call& call) {
                      if (const int64_t* index = kernels::gather(axis, nest, call.operands, call.frames))
                        fail(Code::InvalidInput, "index {} is out of range for an axis of {}", *index, axis.length);
                    });
  // Constant indices are checked when the graph is built.
  if (!site.planner.isConstant(indices)) site.planner.noteMayFail();
}

}  // namespace pulsify::rules
