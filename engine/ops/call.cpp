// Call: hands dense tensors to a plain function. It allocates as it runs, which suits the rare operators that it
// serves.
#include <algorithm>

#include "engine/ops/rules.h"

namespace pulsify::rules {
namespace {

/// A tensor for the elements of a dense view. Time comes first, as it does in memory; it is a batch axis, so the
/// routine cannot tell.
Tensor tensorFor(const View& view, int32_t frames) {
  Ints shape;
  for (const Dim& dim : view.dims) shape.insert(dim.isConstant() ? shape.end() : shape.begin(), dim.at(frames));
  return {view.type, shape};
}

}  // namespace

void prepare(const op::Call& op, Site site) {
  const int operandCount = sizeOf(site.node.inputs);
  std::vector<View> views;
  for (int i = 0; i < operandCount; i++)
    views.push_back(site.planner.arranged(site.operand(i), axesBetween(0, site.operand(i).rank())));
  for (int i = 0; i < site.node.outputCount; i++) {
    views.push_back(site.planner.scratch(site.result(i), axesBetween(0, site.result(i).rank())));
    site.define(views.back(), i);
  }
  site.planner.noteMayFail();
  site.planner.emit("routine", views, [views, operandCount, routine = op.routine](const Call& call) {
    std::vector<Tensor> tensors;
    for (const View& view : views) tensors.push_back(tensorFor(view, call.frames));
    for (int i = 0; i < operandCount; i++)
      std::copy_n(call.address(views[i].at), tensors[i].bytes().size(), tensors[i].bytes().data());
    routine->compute(std::span(tensors).first(operandCount), std::span(tensors).subspan(operandCount));
    for (int i = operandCount; i < sizeOf(views); i++) std::ranges::copy(tensors[i].bytes(), call.address(views[i].at));
  });
}

}  // namespace pulsify::rules
