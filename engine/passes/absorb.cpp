#include "engine/passes/absorb.h"

#include <algorithm>
#include <cmath>

#include "engine/compose/arithmetic.h"
#include "engine/compose/peephole.h"
#include "engine/compose/shape.h"
#include "engine/passes/upstream.h"

namespace pulsify {
namespace {

/// An elementwise function of the product and of `other`, which broadcasts to it. Sub takes the product from `other`.
struct Addition {
  Function function;
  Value other;
  float low = 0, high = 0;
};

/// A Contract with its operands by name.
struct Fused {
  op::Contract op;
  Value input, weights;
  std::optional<Value> bias, slope, residual;

  explicit Fused(Value x) : op(*x.node().as<op::Contract>()), input(x.operand(0)), weights(x.operand(1)) {
    if (input.constant()) std::swap(input, weights);
    int next = 2;
    if (op.bias) bias = x.operand(next++);
    if (op.slope) slope = x.operand(next++);
    if (op.residual != Residual::None) residual = x.operand(next);
  }

  Values operands() {
    op.bias = bias.has_value();
    op.slope = slope.has_value();
    Values all{input, weights};
    for (const auto& extra : {bias, slope, residual})
      if (extra) all.push_back(*extra);
    return all;
  }

  /// Whether `value` can be packed with the weights.
  bool packs(Value value) const {
    if (!value.constant() || !weights.constant()) return false;
    return std::ranges::equal(value.dims(), weights.dims(),
                              [](const Dim& a, const Dim& b) { return a == 1 || a == b; });
  }

  bool take(const Addition& addition, bool residuals) {
    const Value other = addition.other;
    const bool clamped = op::Contract{.low = op.low, .high = op.high}.activates();
    if (op.residual == Residual::After) return false;
    if (addition.function == Function::Clamp && !clamped) {
      op.low = addition.low;
      op.high = addition.high;
    } else if (addition.function == Function::Leaky && !op.activates() && packs(other)) {
      slope = other;
    } else if (addition.function == Function::Mul && !op.activates() && !residual && packs(other)) {
      weights = weights * other;
      if (bias) bias = *bias * other;
    } else if (addition.function == Function::Add && !op.activates() && packs(other)) {
      bias = bias ? *bias + other : other;
    } else if (addition.function == Function::Sub && residuals && !residual && !op.activates() && weights.constant()) {
      weights = -weights;
      if (bias) bias = -*bias;
      return take({Function::Add, other}, residuals);
    } else if (addition.function == Function::Add && residuals && !residual) {
      residual = other;
      op.residual = op.activates() ? Residual::After : Residual::Before;
    } else {
      return false;
    }
    return true;
  }
};

std::optional<Value> absorbed(Value x, Addition addition, bool residuals) {
  const Node& node = x.node();
  if (node.as<op::Contract>()) {
    Fused fused(x);
    if (!fused.take(addition, residuals)) return {};
    const Values operands = fused.operands();
    return rebuilt(x, fused.op, operands);
  }
  std::optional<Value> other = addition.other;
  if (const auto* op = node.as<op::Transpose>()) other = transpose(*other, inverseOf(op->order));
  if (node.as<op::Reshape>()) other = beforeReshape(*other, x.operand(0).dims(), x.dims());
  if (const auto* op = node.as<op::Slice>(); !other || (op && other->dims()[op->axis] != 1)) return {};
  addition.other = *other;
  const std::optional<Value> inner = absorbed(x.operand(0), addition, residuals);
  return inner ? std::optional(rebuilt(x, node.op, {*inner})) : std::nullopt;
}

bool isOrdinary(Value constant) {
  return std::ranges::all_of(constant.constant()->as<float>(), [](float value) { return std::isnormal(value); });
}

/// What a Map adds to its operand `at`, if that is one of the things that a Contract can do.
std::optional<Addition> additionTo(Function function, const Values& operands, int at) {
  const Value other = operands[1 - at];
  if (function == Function::Add || (function == Function::Sub && at == 1)) return Addition{function, other};
  if (!other.constant()) return {};
  if (function == Function::Mul && isOrdinary(other)) return Addition{function, other};
  if (at != 0) return {};
  if (function == Function::Sub) return Addition{Function::Add, -other};
  if (function == Function::Div && isOrdinary(1 / other)) return Addition{Function::Mul, 1 / other};
  if (function == Function::Leaky) return Addition{function, other};
  if (function == Function::Clamp && scalarOf(other) && scalarOf(operands[2]) &&
      *scalarOf(other) <= *scalarOf(operands[2]))
    return Addition{function, other, static_cast<float>(*scalarOf(other)), static_cast<float>(*scalarOf(operands[2]))};
  return {};
}

std::optional<Value> absorb(const Rewriter& rewriter, const Node& node, bool residuals) {
  const auto* map = node.as<op::Map>();
  if (!map || node.inputs.size() < 2) return {};
  const Values operands = rewriter.operandsOf(node);
  // The later operand first, since the other is then already there.
  const int later = operands[1].wire > operands[0].wire;
  for (const int at : {later, 1 - later}) {
    if (operands[at].fact() != rewriter.source().fact(node.output) || !endsInProduct(rewriter, operands[at])) continue;
    const std::optional<Addition> addition = additionTo(map->function, operands, at);
    if (!addition || (!residuals && !addition->other.constant())) continue;
    if (const auto result = absorbed(operands[at], *addition, residuals)) return result;
  }
  return {};
}

}  // namespace

std::optional<Value> absorbConstant(const Rewriter& rewriter, const Node& node) {
  return absorb(rewriter, node, false);
}
std::optional<Value> absorbResidual(const Rewriter& rewriter, const Node& node) { return absorb(rewriter, node, true); }

}  // namespace pulsify
