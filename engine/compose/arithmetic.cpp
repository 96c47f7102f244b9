#include "engine/compose/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "engine/compose/shape.h"
#include "engine/ops/ops.h"

namespace pulsify {
namespace {

void matchRanks(std::span<Value> operands) {
  int rank = 0;
  for (const Value operand : operands) rank = std::max(rank, operand.rank());
  for (Value& operand : operands) operand = withRank(operand, rank);
}

Axes axesOf(Value x, const Ints& axes) {
  Axes listed, sorted = axesBetween(0, x.rank());
  for (const int64_t axis : axes) listed.push_back(x.axis(axis));
  std::erase_if(sorted, [&](int axis) { return !contains(listed, axis); });
  return sorted;
}

void checkFloat(Value x) {
  check(isFloat(x.type()), Code::InvalidModel, "an operand is {} where a float is needed", x.type());
}

/// Whether weights make several channels of one. That sums nothing, but as a product it takes in a bias and an
/// activation. Two channels pay only if they are all the weights.
bool spreads(Value x, Value weights) {
  if (x.constant() || !weights.constant()) return false;
  const int leastChannels = weights.constant()->size() == 2 ? 2 : 3;
  for (int axis = 0; axis < x.rank(); axis++)
    if (x.dims()[axis] == 1 && weights.extent(axis) >= leastChannels) return true;
  return false;
}

}  // namespace

Value map(Function function, Values operands) {
  invariant(sizeOf(operands) == arityOf(function), "a function gets its number of operands");
  matchRanks(operands);
  return operands[0].builder->add(op::Map{function}, operands);
}

Value cast(Value x, Type to) { return x.type() == to ? x : x.builder->add(op::Map{Function::Cast, to}, {x}); }
Value scalarLike(Value x, double value) { return x.builder->scalar(x.type(), value); }

Value operator+(Value a, Value b) { return map(Function::Add, {a, b}); }
Value operator-(Value a, Value b) { return map(Function::Sub, {a, b}); }
Value operator*(Value a, Value b) { return map(Function::Mul, {a, b}); }
Value operator/(Value a, Value b) { return map(Function::Div, {a, b}); }
Value operator+(Value a, double b) { return a + scalarLike(a, b); }
Value operator-(Value a, double b) { return a - scalarLike(a, b); }
Value operator-(double a, Value b) { return scalarLike(b, a) - b; }
Value operator*(Value a, double b) { return a * scalarLike(a, b); }
Value operator/(Value a, double b) { return a / scalarLike(a, b); }
Value operator/(double a, Value b) { return scalarLike(b, a) / b; }
Value operator-(Value x) { return x * -1.0; }

Value equal(Value a, Value b) { return map(Function::Equal, {a, b}); }
Value less(Value a, Value b) { return map(Function::Less, {a, b}); }
Value lessEqual(Value a, Value b) { return map(Function::LessEqual, {a, b}); }
Value logicalNot(Value x) { return map(Function::Xor, {x, scalarLike(x, 1)}); }
Value where(Value condition, Value then, Value otherwise) { return map(Function::Where, {condition, then, otherwise}); }
Value relu(Value x) { return clamp(x, 0, INFINITY); }

Value clamp(Value x, double low, double high) {
  if (isFloat(x.type()) && !x.node().as<op::Symbolic>())
    return map(Function::Clamp, {x, scalarLike(x, low), scalarLike(x, high)});
  if (std::isfinite(low)) x = map(Function::Max, {x, scalarLike(x, low)});
  return std::isfinite(high) ? map(Function::Min, {x, scalarLike(x, high)}) : x;
}

Value reduce(Reduction reduction, Value x, const Ints& axes, bool keepAxes) {
  invariant(!givesIndex(reduction) || axes.size() == 1, "an index is sought along one axis");
  const Value result = x.builder->add(op::Reduce{reduction, axesOf(x, axes)}, {x});
  return keepAxes ? result : squeeze(result, axes);
}

Value softmax(Value x, int64_t axis) {
  checkFloat(x);
  if (x.type() == Type::Float32) return x.builder->add(op::Softmax{x.axis(axis)}, {x});
  const Value powers = map(Function::Exp, {x - reduce(Reduction::Max, x, {axis})});
  return powers / reduce(Reduction::Sum, powers, {axis});
}

Value normalize(Value x, const Ints& axes, double epsilon) {
  const Value centred = x - reduce(Reduction::Mean, x, axes);
  return centred * (1 / map(Function::Sqrt, {reduce(Reduction::Mean, centred * centred, axes) + epsilon}));
}

Value accumulate(Value x, int64_t axis, double decay) {
  return x.builder->add(op::Accumulate{x.axis(axis), decay}, {x});
}

Value contract(Value a, Value b, const Ints& axes) {
  std::array operands{a, b};
  matchRanks(operands);
  const Dims all = broadcastDims(operands[0].dims(), operands[1].dims());
  Axes summed;
  for (const int axis : axesOf(operands[0], axes)) {
    if (all[axis] == 1) continue;
    if (operands[0].dims()[axis] != 1 && operands[1].dims()[axis] != 1) summed.push_back(axis);
    else
      for (Value& operand : operands) operand = reduce(Reduction::Sum, operand, {axis});
  }
  const bool fast = a.type() == Type::Float32 && b.type() == Type::Float32 && volumeOf(permuted(all, summed)) != 0;
  if (!fast || (summed.empty() && !spreads(operands[0], operands[1])))
    return reduce(Reduction::Sum, operands[0] * operands[1], axes);
  return a.builder->add(op::Contract{summed}, {operands[0], operands[1]});
}

Value matMul(Value a, Value b) {
  check(a.rank() > 0 && b.rank() > 0, Code::InvalidInput, "a matrix product cannot take a scalar");
  const Value left = a.rank() == 1 ? unsqueeze(a, {0}) : a, right = b.rank() == 1 ? unsqueeze(b, {1}) : b;
  commonDim(left.dim(-1), right.dim(-2), a.dims(), b.dims());
  Ints dropped{-2};
  if (a.rank() == 1) dropped.push_back(-3);
  if (b.rank() == 1) dropped.push_back(-1);
  return squeeze(contract(unsqueeze(left, {-1}), unsqueeze(right, {-3}), {-2}), dropped);
}

Value fft(Value x, Transform transform, int64_t size) {
  checkFloat(x);
  check(x.rank() >= 2 && size > 0, Code::InvalidInput, "there is no transform of size {} of the shape {}", size,
        x.dims());
  return cast(x.builder->add(op::Fft{transform, size}, {cast(x, Type::Float32)}), x.type());
}

Values call(Routine routine, const Values& operands) {
  return operands[0].builder->addAll(op::Call{std::make_shared<const Routine>(std::move(routine))}, operands);
}

}  // namespace pulsify
