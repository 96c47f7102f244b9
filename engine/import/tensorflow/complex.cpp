// Complex numbers, and the Fourier transforms that tf.signal is built on.
#include "engine/import/signal/series.h"
#include "engine/import/signal/spectrum.h"
#include "engine/import/tensorflow/operation.h"

namespace pulsify::tensorflow {
namespace {

constexpr Item::Kind kComplex = Item::Kind::Complex;

Value partOf(const Item& item, int part) { return select(item.as(kComplex), -1, part); }

Value realTransform(Operation& op) {
  const int64_t size = op.integerAt(1);
  return op.give(signal::realFft(signal::withLength(op[0], -1, size), size), kComplex);
}

Value inverseRealTransform(Operation& op) {
  const int64_t size = op.integerAt(1);
  return signal::inverseRealFft(signal::withLength(op.item(0).as(kComplex), -2, size / 2 + 1), size);
}

Value multiply(Operation& op) {
  const Value a = partOf(op.item(0), 0), b = partOf(op.item(0), 1);
  const Value c = partOf(op.item(1), 0), d = partOf(op.item(1), 1);
  return giveComplex(op, a * c - b * d, a * d + b * c);
}

Value exponential(Operation& op) {
  const Value radius = map(Function::Exp, {partOf(op.item(0), 0)}), angle = partOf(op.item(0), 1);
  return giveComplex(op, radius * map(Function::Cos, {angle}), radius * map(Function::Sin, {angle}));
}

/// A linear operator does to each part what it does to real numbers.
Value onEachPart(Operation& op) {
  const auto lowerPart = [&](int part) {
    Operation real = op;
    for (Item& input : real.inputs)
      if (input.kind == kComplex) input = {Item::Kind::Tensor, partOf(input, part)};
    return op.node.known->lower(real);
  };
  const Value real = lowerPart(0);
  return giveComplex(op, real, lowerPart(1));
}

constexpr Operator kOperators[] = {
    {"RFFT", realTransform},
    {"IRFFT", inverseRealTransform},
    {"Complex", [](Operation& op) { return giveComplex(op, op[0], op[1]); }},
    {"Real Imag", [](Operation& op) { return partOf(op.item(0), op.variant()); }},
    {"ComplexAbs", [](Operation& op) { return signal::magnitude(op.item(0).as(kComplex), 1); }},
};

/// These take the place of the usual lowering where the first operand is complex.
constexpr Operator kOverloads[] = {
    {"Mul", multiply},
    {"Exp", exponential},
    {"Add AddV2 Sub Neg Reshape Squeeze ExpandDims Transpose Slice StridedSlice Pad Pack ConcatV2", onEachPart},
};

}  // namespace

Operators complexOperators() { return kOperators; }

Value giveComplex(Operation& op, Value real, Value imaginary) {
  return op.give(stack({broadcast(real, imaginary.dims()), broadcast(imaginary, real.dims())}, -1), kComplex);
}

const Operator& loweringOf(const Operation& op) {
  if (!op.inputs.empty() && op.inputs[0].kind == kComplex)
    for (const Operator& row : kOverloads)
      if (op.node.is(row.names)) return row;
  return *op.node.known;
}

}  // namespace pulsify::tensorflow
