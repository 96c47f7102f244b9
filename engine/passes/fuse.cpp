#include "engine/passes/fuse.h"

#include <cmath>
#include <numbers>

#include "engine/compose/arithmetic.h"
#include "engine/compose/peephole.h"

namespace pulsify {
namespace {

/// The other operand, if `value` is a function of some value and of about this number.
std::optional<Value> besides(Value value, Function function, double number) {
  if (!value.node().is(function)) return {};
  for (int i = 1; i >= (function == Function::Div ? 1 : 0); i--)
    if (std::abs(scalarOf(value.operand(i)).value_or(NAN) - number) < 1e-6) return value.operand(1 - i);
  return {};
}

/// x, if `value` is 1 + Erf(x / sqrt 2).
std::optional<Value> underErf(Value value) {
  const std::optional<Value> erf = besides(value, Function::Add, 1);
  if (!erf || !erf->node().is(Function::Erf)) return {};
  const std::optional<Value> x = besides(erf->operand(0), Function::Div, std::numbers::sqrt2);
  return x ? x : besides(erf->operand(0), Function::Mul, 1 / std::numbers::sqrt2);
}

/// Gelu, if a * b is the product of its three factors in any order.
std::optional<Value> asGelu(Value a, Value b) {
  if (!a.node().is(Function::Mul)) return {};
  const std::array factors{a.operand(0), a.operand(1), b};
  for (int i = 0; i < 3; i++) {
    const std::optional<Value> x = underErf(factors[i]);
    for (int j = 1; x && j < 3; j++)
      if (factors[(i + j) % 3] == *x && scalarOf(factors[(i + 3 - j) % 3]) == 0.5) return map(Function::Gelu, {*x});
  }
  return {};
}

/// What `value` clamps, if it does so between 0 and `high`.
std::optional<Value> clampedTo(Value value, double high) {
  const bool fits =
      value.node().is(Function::Clamp) && scalarOf(value.operand(1)) == 0 && scalarOf(value.operand(2)) == high;
  return fits ? std::optional(value.operand(0)) : std::nullopt;
}

/// Whether `gate` is Clamp(x + 3, 0, 6).
bool isSixfoldRamp(Value gate, Value x) {
  const std::optional<Value> sum = clampedTo(gate, 6);
  return sum && besides(*sum, Function::Add, 3) == x;
}

/// Whether `gate` is Clamp(x / 6 + 0.5, 0, 1), in either of its spellings.
bool isRamp(Value gate, Value x) {
  if (const auto sixfold = besides(gate, Function::Div, 6)) return isSixfoldRamp(*sixfold, x);
  const std::optional<Value> sum = clampedTo(gate, 1), sixth = sum ? besides(*sum, Function::Add, 0.5) : std::nullopt;
  return sixth && besides(*sixth, Function::Mul, 1.0 / 6) == x;
}

Value gated(const Rewriter& rewriter, Value x, Value gate) {
  if (x.node().is(Function::Tanh) && rewriter.isSole(x) && x.dims() == gate.dims())
    return map(Function::TanhGate, {x.operand(0), gate});
  return map(Function::Gate, {x, gate});
}

}  // namespace

std::optional<Value> recogniseActivation(const Rewriter& rewriter, const Node& node) {
  if (!node.as<op::Map>() || node.inputs.size() != 2 || rewriter.source().fact(node.output).type != Type::Float32)
    return {};
  for (const int i : {0, 1}) {
    const Value a = rewriter[node.inputs[i]], b = rewriter[node.inputs[1 - i]];
    if (node.is(Function::Mul)) {
      if (a.node().is(Function::Sigmoid) && rewriter.isSole(a) && a.dims() == rewriter.source().dims(node.output))
        return gated(rewriter, b, a.operand(0));
      if (a.node().is(Function::Tanh) && a.operand(0).node().is(Function::Softplus) && a.operand(0).operand(0) == b)
        return map(Function::Mish, {b});
      if (isRamp(a, b)) return map(Function::HardSwish, {b});
      if (const auto gelu = asGelu(a, b)) return gelu;
    }
    const double bound = scalarOf(b).value_or(NAN);
    if (node.is(Function::Div) && i == 0 && bound == 6 && a.node().is(Function::Mul))
      for (const int j : {0, 1})
        if (isSixfoldRamp(a.operand(j), a.operand(1 - j))) return map(Function::HardSwish, {a.operand(1 - j)});
    // Such a power compresses magnitudes. It need not be exact at whole numbers, which is what makes Pow slow.
    if (node.is(Function::Pow) && i == 0 && std::abs(bound) < 1 && bound != 0)
      return map(Function::Exp, {map(Function::Log, {a}) * b});
    if (node.is(Function::Max) && !std::isnan(bound)) return clamp(a, bound, INFINITY);
    if (node.is(Function::Min) && !std::isnan(bound)) return clamp(a, -INFINITY, bound);
  }
  return {};
}

std::optional<Value> fuseSum(const Rewriter& rewriter, const Node& node) {
  const Fact& result = rewriter.source().fact(node.output);
  if (result.type != Type::Float32) return {};
  if (node.is(Function::Clamp)) {
    const Values operands = rewriter.operandsOf(node);
    const Value sum = operands[0];
    const bool isRelu = scalarOf(operands[1]) == 0 && scalarOf(operands[2]) == INFINITY;
    if (isRelu && sum.node().is(Function::Add) && rewriter.isSole(sum))
      return map(Function::AddRelu, {sum.operand(0), sum.operand(1)});
  }
  if (!node.is(Function::Add)) return {};
  for (const int i : {0, 1}) {
    const Value term = rewriter[node.inputs[i]];
    if (term.node().is(Function::Mul) && rewriter.isSole(term) && term.fact() == result)
      return map(Function::MulAdd, {term.operand(0), term.operand(1), rewriter[node.inputs[1 - i]]});
  }
  return {};
}

}  // namespace pulsify
