// Quantised operators, over whole numbers that are held as Float32. Constant weights are dequantised once, as constants
// fold. A product whose operands are both quantised is then planned in integers; see ops/levels.h.
#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

/// The file's type for an operand of 8 bits or more, or for any constant.
DataType storedType(const Item& item) {
  if (item.stored != DataType::UNDEFINED) return item.stored;
  for (const DataType type : {DataType::INT8, DataType::UINT16, DataType::INT16, DataType::INT32}) {
    if (exactType(type) == item.value().type()) return type;
  }
  check(item.value().type() == Type::Uint8, Code::Unsupported, "its zero point must be a constant or an integer");
  return DataType::UINT8;
}

Item wholeNumbers(Value asFloat, DataType type) { return {cast(asFloat, computedType(type)), nullptr, type, asFloat}; }

/// The clamp comes first, where a product can take it in, and the zero point last, where `without` finds it.
Item quantized(Value x, Value scale, Value zeroPoint, DataType type) {
  const auto [least, most] = rangeOf(type);
  const Value steps = map(Function::Clamp, {x / scale, least - zeroPoint, most - zeroPoint});
  return wholeNumbers(map(Function::Round, {steps}) + zeroPoint, type);
}

/// x - zeroPoint, for whole numbers.
Value without(Value x, Value zeroPoint) {
  const bool wasAdded =
      x.node().is(Function::Add) && x.operand(1) == withRank(zeroPoint, x.rank()) && x.operand(0).dims() == x.dims();
  return wasAdded ? x.operand(0) : x - zeroPoint;
}

/// The bytes, the scale and the zero point that cover the range of `x`.
Items dynamicallyQuantized(Value x) {
  const Ints all = axisRange(0, x.rank());
  const Value zero = scalarLike(x, 0);
  const Value least = map(Function::Min, {reduce(Reduction::Min, x, all, false), zero});
  const Value span = map(Function::Max, {reduce(Reduction::Max, x, all, false), zero}) - least;
  const Value scale = where(equal(span, zero), scalarLike(x, 1), span / 255);
  const Item zeroPoint = quantized(-least, scale, zero, DataType::UINT8);
  return {quantized(x, scale, zeroPoint.asFloat, DataType::UINT8), {scale}, zeroPoint};
}

}  // namespace

Value parameterAt(const Operation& node, int input, Value x, int64_t axis) {
  const Value parameter = node.item(input).castTo(Type::Float32);
  if (volumeOf(parameter.dims()) == 1) return reshape(parameter, {});
  if (const int64_t block = node.integer("block_size", 0); block > 0) {
    return slice(repeated(parameter, parameter.axis(axis), block), axis, 0, x.dim(axis));
  }
  return parameter.rank() == 1 ? along(parameter, x.axis(axis), x.rank()) : parameter;
}

Value centred(const Operation& node, int input, int zeroPoint, int64_t axis) {
  const Value x = node.item(input).castTo(Type::Float32);
  return node.has(zeroPoint) ? without(x, parameterAt(node, zeroPoint, x, axis)) : x;
}

Value dequantized(const Operation& node, int input, int scale, int zeroPoint, int64_t axis) {
  return centred(node, input, zeroPoint, axis) * parameterAt(node, scale, node[input], axis);
}

Value giveQuantized(Operation& node, Value x, int scaleInput, DataType fallback) {
  const int64_t axis = node.integer("axis", 1);
  const bool hasZeroPoint = node.has(scaleInput + 1);
  const DataType type = hasZeroPoint ? storedType(node.item(scaleInput + 1)) : fallback;
  const Value scale = parameterAt(node, scaleInput, x, axis);
  const Value zeroPoint = hasZeroPoint ? parameterAt(node, scaleInput + 1, x, axis) : scalarLike(x, 0);
  if (!isFloat(computedType(type))) return node.give(0, quantized(x, scale, zeroPoint, type));
  return narrowed(x / scale + zeroPoint, type, node.flag("saturate", true));
}

Value dynamicProduct(Value x, Value weights) {
  const Items parts = dynamicallyQuantized(x);
  return matMul(without(parts[0].asFloat, parts[2].asFloat), weights) * parts[1].tensor;
}

Value quantizeLinear(Operation& node) {
  const auto type = static_cast<DataType>(node.integer("output_dtype", 0));
  return giveQuantized(node, cast(node[0], Type::Float32), 1, type == DataType::UNDEFINED ? DataType::UINT8 : type);
}

Value dequantizeLinear(Operation& node) { return dequantized(node, 0, 1, 2, node.integer("axis", 1)); }

namespace {

Value matMulInteger(Operation& node) {
  return node.give(0, wholeNumbers(matMul(centred(node, 0, 2, -2), centred(node, 1, 3, -1)), DataType::INT32));
}

Value convInteger(Operation& node) {
  return node.give(0, wholeNumbers(conv(node, centred(node, 0, 2, 1), centred(node, 1, 3, 0), {}), DataType::INT32));
}

// The integers are multiplied first and scaled afterwards, so that a result near a tie rounds as the definition's does.

Value qLinearMatMul(Operation& node) {
  const Value sums = matMul(centred(node, 0, 2, -2), centred(node, 3, 5, -1));
  return giveQuantized(node, sums * (parameterAt(node, 1, sums, -2) * parameterAt(node, 4, sums, -1)), 6);
}

Value qLinearConv(Operation& node) {
  const std::optional<Value> bias = node.has(8) ? std::optional(cast(node[8], Type::Float32)) : std::nullopt;
  const Value sums = conv(node, centred(node, 0, 2, 1), centred(node, 3, 5, 0), bias);
  return giveQuantized(node, sums * (parameterAt(node, 1, sums, 1) * parameterAt(node, 4, sums, 1)), 6);
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"ConvInteger", convInteger, AlongTime},
    {"DequantizeLinear", dequantizeLinear, Always},
    {"DynamicQuantizeLinear", [](Operation& node) { return node.giveAll(dynamicallyQuantized(node[0])); }, Never},
    {"MatMulInteger", matMulInteger, BesideTime},
    {"QLinearConv", qLinearConv, AlongTime},
    {"QLinearMatMul", qLinearMatMul, BesideTime},
    {"QuantizeLinear", quantizeLinear, Always},
};

}  // namespace

Operators quantizationOperators() { return kOperators; }

}  // namespace pulsify::onnx
