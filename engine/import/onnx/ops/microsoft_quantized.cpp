// The operators that onnxruntime's quantiser writes, in the domain com.microsoft. Each dequantises its operands,
// computes in Float32, and quantises its result if that is to be bytes.
#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

/// An operand that its scale and its zero point follow.
Value operandAt(const Operation& node, int input) { return dequantized(node, input, input + 1, input + 2); }

/// Without a zero point, the result has the type of the operand at `like`.
Value giveLike(Operation& node, Value x, int scale, int like = 0) {
  return giveQuantized(node, x, scale, node[like].type() == Type::Int8 ? DataType::INT8 : DataType::UINT8);
}

Value binary(Operation& node) {
  return giveLike(node, map(node.variant<Function>(), {operandAt(node, 0), operandAt(node, 3)}), 6);
}

Value activation(Operation& node) {
  const Activation function{node.variant<Activation::Kind>(), node.real("alpha", 0.01), 0};
  return giveLike(node, function(operandAt(node, 0)), 3);
}

Value pooling(Operation& node) {
  const bool isGlobal = node.variant<bool>();
  const int channels = node.flag("channels_last") ? -1 : 1;
  const Value x = moveAxis(operandAt(node, 0), channels, 1);
  const Value pooled = isGlobal ? reduce(Reduction::Mean, x, axisRange(2, x.rank())) : averagePool(node, x);
  return giveLike(node, moveAxis(pooled, 1, channels), 3);
}

Value sharing(Operation& node) {
  return giveLike(node, softmaxOf(softmax, operandAt(node, 0), node.integer("axis", -1), node.integer("opset")), 3);
}

Value concatenation(Operation& node) {
  Values parts{operandAt(node, 2)};
  for (int input = 5; input < node.inputCount(); input += 3) parts.push_back(operandAt(node, input));
  return giveLike(node, concat(parts, node.integer("axis")), 0, 2);
}

Value choice(Operation& node) { return giveLike(node, where(node[0], operandAt(node, 1), operandAt(node, 4)), 7, 1); }

Value quantizedGemm(Operation& node) {
  const Value scale = reshape(node[1], {}) * node[4];
  Value result = gemm(node, operandAt(node, 0), dequantized(node, 3, 4, 5, node.flag("transB") ? 0 : 1), {});
  if (node.has(6)) result = result + cast(node[6], Type::Float32) * scale * node.real("alpha", 1);
  return node.has(7) ? giveLike(node, result, 7) : result;
}

Value dynamicMatMul(Operation& node) { return plusIfGiven(node, dynamicProduct(node[0], operandAt(node, 1)), 4); }

Value matMulToFloat(Operation& node) {
  const Value sums = matMul(centred(node, 0, 4, -2), dequantized(node, 1, 3, 5));
  return plusIfGiven(node, sums * parameterAt(node, 2, sums, -2), 6);
}

Value dynamicLstm(Operation& node) {
  // The weights are [directions, inputs, gates], with a scale for each direction or for each gate of each.
  const auto weightsAt = [&](int input, int scale) {
    const Value weights = cast(transpose(node[input], {0, 2, 1}), Type::Float32);
    const auto shaped = [&](int i) { return reshape(cast(node[i], Type::Float32), {weights.dim(0), -1, 1}); };
    return (weights - shaped(scale + 1)) * shaped(scale);
  };
  return lstm(node, weightsAt(1, 8), weightsAt(2, 10), dynamicProduct);
}

/// The first `count` numbers of `bits` bits in each of the rows of bytes, as Float32.
Value unpacked(Value bytes, int64_t rows, int64_t bits, const Dim& count) {
  bytes = reshape(bytes, {rows, -1, 1});
  const Value shifts = cast(position(*bytes.builder, 8 / bits) * bits, Type::Uint8);
  const Value fields =
      map(Function::And, {map(Function::ShiftRight, {bytes, shifts}), scalarLike(bytes, (1 << bits) - 1)});
  return cast(slice(flatten(fields, 1, 3), 1, 0, count), Type::Float32);
}

Value matMulOfBits(Operation& node) {
  const int64_t inputs = node.integer("K"), outputs = node.integer("N");
  const int64_t bits = node.integer("bits", 4), block = node.integer("block_size");
  check((bits == 2 || bits == 4 || bits == 8) && block > 0 && !node.has(4), Code::Unsupported,
        "only weights of 2, 4 or 8 bits in consecutive blocks are supported");
  const Value scales = reshape(node[2], {outputs, -1});
  const auto spread = [&](Value x) { return slice(repeated(x, 1, block), 1, 0, inputs); };
  Value zeroPoints = broadcast(scalarLike(scales, 1 << (bits - 1)), scales.dims());
  if (node.has(3)) {
    zeroPoints =
        isFloat(node[3].type()) ? reshape(node[3], scales.dims()) : unpacked(node[3], outputs, bits, scales.dim(1));
  }
  const Value weights = (unpacked(node[1], outputs, bits, inputs) - spread(zeroPoints)) * spread(scales);
  return plusIfGiven(node, matMul(node[0], transpose(weights, {1, 0})), 5);
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"DequantizeLinear", dequantizeLinear, Always},
    {"DynamicQuantizeLSTM", dynamicLstm, Never},
    {"DynamicQuantizeMatMul", dynamicMatMul, Never},
    {"MatMulIntegerToFloat", matMulToFloat, BesideTime},
    {"MatMulNBits", matMulOfBits, BesideTime},
    {"QGemm", quantizedGemm, BesideTime},
    {"QLinearAdd", binary, Always, Function::Add},
    {"QLinearAveragePool", pooling, AlongTime, false},
    {"QLinearConcat", concatenation, AlongTime},
    {"QLinearGlobalAveragePool", pooling, BesideTime, true},
    {"QLinearLeakyRelu", activation, Always, Activation::LeakyRelu},
    {"QLinearMul", binary, Always, Function::Mul},
    {"QLinearSigmoid", activation, Always, Activation::Sigmoid},
    {"QLinearSoftmax", sharing, BesideTime},
    {"QLinearWhere", choice, Always},
    {"QuantizeLinear", quantizeLinear, Always},
};

}  // namespace

Operators microsoftQuantizedOperators() { return kOperators; }

}  // namespace pulsify::onnx
