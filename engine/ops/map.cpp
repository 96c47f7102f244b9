// Elementwise functions. The result takes the layout of its largest operand, so a chain of them never transposes.
#include "engine/kernels/map.h"

#include <algorithm>

#include "engine/ops/rules.h"

namespace pulsify::rules {
namespace {

constexpr int kLanes = 4;

/// Whether the vector kernels can read the operand along this axis.
bool suits(const View& operand, int axis) {
  return axis < 0 || operand.strides[axis] == 0 || operand.isContiguous(axis);
}

Order orderFor(Site site, const std::vector<View>& operands) {
  const Fact& result = site.result();
  const Preference preference = site.planner.preference(site.node.output);
  const auto weight = [&](const View& view) {
    const bool liked = preference.axis >= 0 && view.isContiguous(preference.axis);
    return site.planner.isConstant(view) ? 0 : 2 * view.footprint() + liked;
  };
  const View& largest = *std::ranges::max_element(operands, {}, weight);
  Order order = largest.order();
  // An outer product has no layout to follow.
  if (preference.axis >= 0 && largest.dims[preference.axis] == 1) order = withInnermost(order, preference.axis);

  // Rows shorter than a vector, such as complex pairs times their gain, run faster after a transpose.
  std::vector<View> views{denseView(result, order)};
  views.append_range(operands);
  const kernels::Loop inner = nestOver(views[0].order(), views).back();
  if (inner.perFrame != 0 || inner.count >= kLanes || order.empty()) return order;
  const auto length = [&](int axis) { return result.dims[axis].isConstant() ? result.dims[axis].value() : 0; };
  const int longest = *std::ranges::max_element(order, {}, length);
  return length(longest) >= 2 * kLanes ? withInnermost(order, longest) : order;
}

/// Starting a row costs as much as some thirty elements. Where only constants for each channel keep short rows apart,
/// this repeats them, so that many rows run as one. False if the rows are not like that.
bool emitJoined(Planner& planner, kernels::Kernel kernel, const kernels::Nest& nest, std::vector<View> views) {
  constexpr int32_t kLongRow = 96, kLeastRows = 16;
  const kernels::Loop rows = nest[0], row = nest.back();
  if (nest.size() != 2 || row.perFrame != 0 || row.count >= kLongRow || rows.length(planner.capacity()) < kLeastRows)
    return false;
  const auto joined = static_cast<int32_t>(2 * kLanes * ceilDiv(32, row.count));
  kernels::Loop groups{0, 1};
  for (int i = 0; i < sizeOf(views); i++) {
    if (rows.strides[i] == row.strides[i] * row.count) {
      groups.strides[i] = rows.strides[i] * joined;
      continue;
    }
    if (rows.strides[i] != 0 || !planner.isConstant(views[i]) || volumeOf(views[i].dims) != row.count) return false;
    const Tensor repeated(views[i].type, {joined * row.count});
    repeatInto(repeated.bytes(), planner.contents(views[i], views[0].order()).bytes());
    views[i] = planner.constant(repeated);
  }
  const kernels::Nest whole{groups, {joined * row.count, 0, row.strides}}, rest{{0, row.count, row.strides}};
  planner.emit("map", views, [=](const Call& call) {
    const int32_t count = rows.length(call.frames) / joined, left = rows.length(call.frames) % joined;
    if (count) kernel(whole, call.operands, count);
    kernels::Pointers after = call.operands;
    for (int i = 0; i < kernels::kOperands; i++) after[i] += static_cast<ptrdiff_t>(count) * groups.strides[i];
    if (left) kernel(rest, after, left);
  });
  return true;
}

}  // namespace

Fact infer(const op::Map& op, Operands in) {
  Fact fact = in[in.size() - 1];
  for (int i = 0; i + 1 < in.size(); i++) {
    const Type wanted = op.function == Function::Where && i == 0 ? Type::Bool : fact.type;
    check(in[i].type == wanted, Code::InvalidModel, "an operand is {} where {} is needed", in[i].type, wanted);
    fact.dims = broadcastDims(in[i].dims, fact.dims);
  }
  if (op.function == Function::Cast) fact.type = op.to;
  if (isComparison(op.function)) fact.type = Type::Bool;
  return fact;
}

void emitMap(Planner& planner, Function function, const View& result, std::vector<View> operands) {
  const kernels::Mapping mapping{function, operands.back().type, result.type};
  const kernels::Kernel kernel = kernels::vectorMap(mapping);
  const Order order = result.order();
  for (View& operand : operands)
    if (kernel && !suits(operand, innermostOf(order, result.dims))) operand = planner.arranged(operand, order);
  operands.insert(operands.begin(), result);
  const kernels::Nest nest = nestOver(order, operands);
  if (!kernel)
    planner.emit("scalar map", operands,
                 [=](const Call& call) { scalarMap(mapping, nest, call.operands, call.frames); });
  else if (!emitJoined(planner, kernel, nest, operands)) planner.emit("map", operands, kernel, nest);
}

void prepare(const op::Map& op, Site site) {
  std::vector<View> operands;
  for (const Wire wire : site.node.inputs) operands.push_back(site.planner.view(wire));
  const View result = site.place(orderFor(site, operands));
  const Order order = result.order();
  for (int i = 0; i < sizeOf(operands); i++) {
    View& operand = operands[i];
    const bool packs = site.planner.isConstant(operand) && operand.footprint() == volumeOf(operand.dims);
    if (!packs && suits(operand, innermostOf(order, result.dims))) continue;
    // Later readers most likely want the same order, and constants in it let more loops merge.
    operand = site.planner.arranged(site.operand(i), order);
    site.planner.define(site.node.inputs[i], operand);
  }
  emitMap(site.planner, op.function, result, std::move(operands));
}

}  // namespace pulsify::rules
