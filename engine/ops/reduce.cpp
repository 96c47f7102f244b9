// Reduce, and Softmax and Normalize, which are two reductions among elementwise steps.
#include "engine/kernels/reduce.h"

#include "engine/kernels/normalize.h"
#include "engine/ops/rules.h"

namespace pulsify::rules {
namespace {

/// The axes that are kept and those that are reduced, each in the order in which they lie.
std::pair<Axes, Axes> keptAndReduced(const View& operand, const Axes& axes) {
  Axes kept, reduced;
  for (const int axis : operand.order()) (contains(axes, axis) ? reduced : kept).push_back(axis);
  return {std::move(kept), std::move(reduced)};
}

void emitReduce(Planner& planner, Reduction reduction, const Axes& axes, const View& result, const View& operand) {
  const auto [kept, reduced] = keptAndReduced(operand, axes);
  const View spread = result.broadcast(operand.dims);
  const kernels::Reducing job{reduction, operand.type, nestOver(kept, {spread, operand}),
                              nestOver(reduced, {spread, operand})};
  planner.emit("reduce", {result, operand}, [job](const Call& call) { reduce(job, call.operands, call.frames); })
      .multiplies = static_cast<double>(volumeOf(operand.dims).at(1));
}

}  // namespace

Fact infer(const op::Reduce& op, Operands in) {
  Fact fact{givesIndex(op.reduction) ? Type::Int64 : in[0].type, in[0].dims};
  for (const int axis : op.axes) fact.dims[axis] = 1;
  return fact;
}

Fact infer(const op::Softmax& /*op*/, Operands in) { return in[0]; }
Fact infer(const op::Normalize& /*op*/, Operands in) { return in[0]; }

void prepare(const op::Reduce& op, Site site) {
  const View operand = site.operand(0);
  emitReduce(site.planner, op.reduction, op.axes, site.place(operand.order()), operand);
}

void prepare(const op::Softmax& op, Site site) {
  Planner& planner = site.planner;
  View x = site.operand(0);
  // Where the axis is short, vectors run along the longest other one.
  Order order = x.order();
  for (int axis = 0; axis < x.rank() && x.dims[op.axis].value() < 8; axis++)
    if (x.dims[axis].isConstant() && x.dims[axis].value() > 4 * x.dims[order.back()].at(1))
      order = withInnermost(order, axis);
  x = planner.arranged(x, order);

  Fact one = site.result();
  one.dims[op.axis] = 1;
  const View largest = planner.scratch(one, order), sum = planner.scratch(one, order);
  const View shifted = planner.scratch(site.result(), order), powers = planner.scratch(site.result(), order);
  emitReduce(planner, Reduction::Max, {op.axis}, largest, x);
  emitMap(planner, Function::Sub, shifted, {x, largest});
  emitMap(planner, Function::Exp, powers, {shifted});
  emitReduce(planner, Reduction::Sum, {op.axis}, sum, powers);
  emitMap(planner, Function::Div, site.place(order), {powers, sum});
}

void prepare(const op::Normalize& op, Site site) {
  Planner& planner = site.planner;
  View x = site.operand(0);
  const auto [kept, reduced] = keptAndReduced(x, op.axes);
  Order order = kept;
  order.append_range(reduced);
  const auto hasRows = [&](const View& view) {
    const kernels::Nest nest = nestOver(reduced, {view});
    return nest.size() == 1 && nest[0].strides[0] == sizeof(float);
  };
  if (!hasRows(x)) x = planner.arranged(x, order);
  const View wanted = site.place(order), result = hasRows(wanted) ? wanted : planner.scratch(site.result(), order);

  Dims row(x.rank(), 1);
  for (const int axis : reduced) row[axis] = x.dims[axis];
  const auto perRow = [&](int i) { return planner.arranged(site.operand(i).broadcast(row), order).broadcast(x.dims); };
  const std::vector<View> views{result, x, perRow(1), perRow(2)};
  const kernels::Normalizing job{nestOver(kept, views), nestOver(reduced, {x})[0].count, op.epsilon, op.centres};
  planner.emit("normalize", views, [job](const Call& call) { normalize(job, call.operands, call.frames); });
  planner.copy(wanted, result);
}

}  // namespace pulsify::rules
