#include "engine/compose/peephole.h"

#include <algorithm>

namespace pulsify {
namespace {

using Simpler = std::optional<Value>;

Value add(Op op, Value x) { return x.builder->add(std::move(op), {x}); }

Simpler simplify(const op::Transpose& op, Value x, const Fact& result) {
  if (const auto* inner = x.node().as<op::Transpose>())
    return add(op::Transpose{permuted(inner->order, op.order)}, x.operand(0));
  Axes moved = op.order;
  std::erase_if(moved, [&](int axis) { return x.dims()[axis] == 1; });
  if (std::ranges::is_sorted(moved)) return add(op::Reshape{result.dims}, x);
  return {};
}

/// Narrows a slice of a Concat to the one part that holds it. Exactly some of the parts are put in `whole`.
bool enterConcat(op::Slice& slice, Value& x, Values& whole) {
  const auto* concat = x.node().as<op::Concat>();
  if (!concat || concat->axis != slice.axis || slice.step != 1) return false;
  if (!x.dims()[slice.axis].isConstant() || !slice.start.isConstant() || !slice.length.isConstant()) return false;
  const int64_t start = slice.start.value(), end = start + slice.length.value();
  int64_t at = 0, covered = 0;
  for (int i = 0; i < sizeOf(x.node().inputs) && at < end; i++) {
    const int64_t length = x.operand(i).extent(slice.axis);
    if (at <= start && end <= at + length) {
      slice.start = start - at;
      x = x.operand(i);
      return true;
    }
    if (at >= start && at + length <= end) {
      whole.push_back(x.operand(i));
      covered += length;
    }
    at += length;
  }
  if (covered != end - start) whole.clear();
  return false;
}

Simpler simplify(op::Slice op, const Value operand) {
  Value x = operand;
  Values whole;
  while (op.start != 0 || op.step != 1 || op.length != x.dims()[op.axis]) {
    if (const auto* inner = x.node().as<op::Slice>(); inner && inner->axis == op.axis) {
      op.start = inner->start + op.start * inner->step;
      op.step = op.length == 1 ? 1 : checkedMultiply(inner->step, op.step);
      x = x.operand(0);
    } else if (!enterConcat(op, x, whole)) {
      if (!whole.empty()) return x.builder->add(op::Concat{op.axis}, whole);
      return x == operand ? std::nullopt : Simpler(add(op, x));
    }
  }
  return x;
}

/// Whether `x` is one frame that was picked from a stream and given its time axis back, as x[:, 0].unsqueeze(1) is.
bool isPickedFrame(Value x, int axis) {
  if (!x.node().as<op::Reshape>() || timeAxesOf(x.operand(0).dims()) != Axes{axis}) return false;
  Dims dims = x.operand(0).dims();
  dims[axis] = 1;
  return dims == x.dims();
}

Simpler simplify(const op::Concat& op, Values parts) {
  const Value first = parts[0], last = parts.back();
  if (parts.size() == 1) return first;
  if (const auto picked = std::ranges::find_if(parts, [&](Value part) { return isPickedFrame(part, op.axis); });
      picked != parts.end()) {
    *picked = picked->operand(0);
    return first.builder->add(op, parts);
  }
  if (std::erase_if(parts, [&](Value part) { return part.dims()[op.axis] == 0; }))
    return parts.empty() ? first : first.builder->add(op, parts);
  // Filling a stream up to a multiple of some length.
  const Dim& tail = last.dims()[op.axis];
  if (tail.isConstant() || tail.grows() || !last.node().as<op::Broadcast>() || !scalarOf(last.operand(0))) return {};
  parts.pop_back();
  return add(op::Pad{op.axis, 0, tail, PadMode::Constant, *scalarOf(last.operand(0))}, first.builder->add(op, parts));
}

/// A mask is often constant, and all the same, on the band that attention keeps.
bool isAll(Value condition, bool wanted) {
  const Tensor* tensor = (condition.node().as<op::Broadcast>() ? condition.operand(0) : condition).constant();
  return tensor &&
         std::ranges::all_of(tensor->bytes(), [&](std::byte flag) { return (flag != std::byte{}) == wanted; });
}

Value squared(Value x) { return x.builder->add(op::Map{Function::Mul}, {x, x}); }

Simpler simplify(const op::Map& op, const Values& operands, const Fact& result) {
  const auto unchanged = [&](int i) { return operands[i].fact() == result ? Simpler(operands[i]) : std::nullopt; };
  const auto is = [&](int i, double value) { return scalarOf(operands[i]) == value; };
  const Value x = operands[0];
  switch (op.function) {
    case Function::Cast: return unchanged(0);
    case Function::Add: return is(0, 0) ? unchanged(1) : is(1, 0) ? unchanged(0) : std::nullopt;
    case Function::Mul: return is(0, 1) ? unchanged(1) : is(1, 1) ? unchanged(0) : std::nullopt;
    case Function::Sub: return is(1, 0) ? unchanged(0) : std::nullopt;
    case Function::Div: return is(1, 1) ? unchanged(0) : std::nullopt;
    case Function::Where: return isAll(x, true) ? unchanged(1) : isAll(x, false) ? unchanged(2) : std::nullopt;
    case Function::Pow:
      if (is(1, 2)) return squared(x);
      if (is(1, 3)) return x.builder->add(op::Map{Function::Mul}, {squared(x), x});
      if (is(1, 4)) return squared(squared(x));
      if (is(1, 0.5) && isFloat(x.type())) return add(op::Map{Function::Sqrt}, x);
      return is(1, 1) ? unchanged(0) : std::nullopt;
    default: return {};
  }
}

}  // namespace

std::optional<double> scalarOf(Value value) {
  const Tensor* tensor = value.constant();
  return tensor && tensor->size() == 1 ? std::optional(tensor->real(0)) : std::nullopt;
}

Simpler simplerForm(const Op& op, const Values& operands, const Fact& result) {
  if (operands.empty()) return {};
  const Value x = operands[0];
  if (const auto* transpose = std::get_if<op::Transpose>(&op)) return simplify(*transpose, x, result);
  if (const auto* slice = std::get_if<op::Slice>(&op)) return simplify(*slice, x);
  if (const auto* concat = std::get_if<op::Concat>(&op)) return simplify(*concat, operands);
  if (const auto* map = std::get_if<op::Map>(&op)) return simplify(*map, operands, result);
  if (std::holds_alternative<op::Reshape>(op) || std::holds_alternative<op::Broadcast>(op)) {
    if (x.fact() == result) return x;
    if (x.node().op.index() == op.index()) return add(op, x.operand(0));
  }
  if (const auto* window = std::get_if<op::Window>(&op); window && window->size == 1 && window->stride == 1)
    return add(op::Reshape{result.dims}, x);
  if (const auto* reduce = std::get_if<op::Reduce>(&op); reduce && !givesIndex(reduce->reduction) && x.fact() == result)
    return x;
  return {};
}

}  // namespace pulsify
