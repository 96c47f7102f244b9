#include "engine/passes/normalization.h"

#include "engine/compose/arithmetic.h"
#include "engine/compose/peephole.h"
#include "engine/compose/shape.h"
#include "engine/ops/ops.h"

namespace pulsify {
namespace {

/// Shorter rows are better done with the lanes across them, as the formula is.
constexpr int kLeastColumns = 8;

/// The axes, if `value` is a mean.
const Axes* meanAxesOf(Value value) {
  const auto* reduce = value.node().as<op::Reduce>();
  return reduce && reduce->reduction == Reduction::Mean ? &reduce->axes : nullptr;
}

/// Whether `value` is a constant that is the same for each row of `x`.
bool isPerColumn(Value value, Value x, const Axes& axes) {
  const Dim columns = volumeOf(permuted(x.dims(), axes));
  return value.constant() && columns.isConstant() && columns.value() >= kLeastColumns &&
         volumeOf(permuted(value.dims(), axes)) == volumeOf(value.dims()) &&
         volumeOf(permuted(broadcastDims(value.dims(), x.dims()), axes)) == columns;
}

/// (deviation / root) * scale, if `root` is that of the deviation's mean square.
std::optional<Value> normalized(Value deviation, Value root, Value scale) {
  if (!root.node().is(Function::Sqrt) || !root.operand(0).node().is(Function::Add)) return {};
  const Value variance = root.operand(0).operand(0);
  const std::optional<double> epsilon = scalarOf(root.operand(0).operand(1));
  const Axes* axes = meanAxesOf(variance);
  if (!epsilon || !axes || !isPerColumn(scale, deviation, *axes)) return {};
  const Value square = variance.operand(0);
  if (!square.node().is(Function::Mul) || square.operand(0) != deviation || square.operand(1) != deviation) return {};

  const Axes* centredOver = deviation.node().is(Function::Sub) ? meanAxesOf(deviation.operand(1)) : nullptr;
  const bool centres = centredOver && *centredOver == *axes && deviation.operand(1).operand(0) == deviation.operand(0);
  const Value x = centres ? deviation.operand(0) : deviation, zero = withRank(scalarLike(x, 0), x.rank());
  return rebuilt(root, op::Normalize{*axes, static_cast<float>(*epsilon), centres}, {x, scale, zero});
}

std::optional<Value> scaled(Value x, Value scale) {
  if (x.node().is(Function::Div)) return normalized(x.operand(0), x.operand(1), scale);
  if (!x.node().is(Function::Mul)) return {};
  const Value inverse = x.operand(1);
  if (!inverse.node().is(Function::Div) || scalarOf(inverse.operand(0)) != 1) return {};
  return normalized(x.operand(0), inverse.operand(1), scale);
}

std::optional<Value> shifted(Value x, Value bias) {
  const auto* op = x.node().as<op::Normalize>();
  if (!op || !isPerColumn(bias, x, op->axes)) return {};
  return rebuilt(x, *op, {x.operand(0), x.operand(1), x.operand(2) + bias});
}

}  // namespace

std::optional<Value> recogniseNormalization(const Rewriter& rewriter, const Node& node) {
  const bool scales = node.is(Function::Mul);
  if ((!scales && !node.is(Function::Add)) || rewriter.source().fact(node.output).type != Type::Float32) return {};
  const Values operands = rewriter.operandsOf(node);
  const int at = operands[0].constant() ? 1 : 0;
  if (!rewriter.isSole(operands[at])) return {};
  return (scales ? scaled : shifted)(operands[at], operands[1 - at]);
}

}  // namespace pulsify
