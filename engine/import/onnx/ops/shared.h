// Lowerings that more than one family uses: quantised and fused operators wrap the plain ones.
#pragma once

#include "engine/import/onnx/operators.h"

namespace pulsify::onnx {

/// `x` plus the operand at `input`, if the node has it.
Value plusIfGiven(const Operation& node, Value x, int input);
/// The type that an attribute such as `dtype` names, as the engine computes it.
Type typeAt(const Operation& node, const char* name, Type fallback);
/// `x` as the file's `type` would hold it. `saturate` concerns 8-bit floats.
Value narrowed(Value x, DataType type, bool saturate = true);

/// A function that recurrent and fused operators name in an attribute.
struct Activation {
  // From LeakyRelu on they take an alpha, and from Affine on a beta too.
  enum Kind : uint8_t {
    Relu,
    Tanh,
    Sigmoid,
    Softsign,
    Softplus,
    LeakyRelu,
    Thresholded,
    Elu,
    Affine,
    ScaledTanh,
    HardSigmoid,
    Clip
  };

  /// With the default alpha and beta.
  static Activation of(Kind kind);
  static Activation named(std::string_view name);
  Value operator()(Value x) const;

  Kind kind;
  double alpha, beta;
};

Value tanhGelu(Value x);
/// x / sqrt(mean(x * x) + epsilon), over the axes from `axis` on.
Value rmsNormalize(Value x, int64_t axis, double epsilon);

/// These read the attributes of the operator that they are named for.
Value conv(const Operation& node, Value x, Value weights, std::optional<Value> bias);
Value averagePool(const Operation& node, Value x);
Value gemm(const Operation& node, Value a, Value b, std::optional<Value> c);
Value softmaxOf(Value (*function)(Value, int64_t), Value x, int64_t axis, int64_t opset);
/// `product` multiplies by the weights, in place of `matMul`.
Value lstm(Operation& node, Value inputWeights, Value recurrentWeights, Value (*product)(Value, Value));

enum class Combine : uint8_t { Replace, Add, Multiply, Max, Min, Mean };

/// The reverse of `gatherAlong`. `indices` broadcast to the dims of `updates`.
Value scatterAlong(Value x, int64_t axis, Value indices, Value updates, Combine combine = Combine::Replace);

/// A scale or a zero point as Float32, shaped for `x`: one number, one for each place on `axis`, or one for each block.
Value parameterAt(const Operation& node, int input, Value x, int64_t axis);
/// The operand at `input` as Float32, less the zero point at `zeroPoint`, which may lie along `axis`.
Value centred(const Operation& node, int input, int zeroPoint, int64_t axis);
/// Likewise, times the scale at `scale`.
Value dequantized(const Operation& node, int input, int scale, int zeroPoint, int64_t axis = -1);
/// Gives `x`, quantised by the scale at `scale` and the zero point after it, as the node's first output.
Value giveQuantized(Operation& node, Value x, int scale, DataType fallback = DataType::UINT8);
/// `x`, as DynamicQuantizeLinear rounds it, times `weights`.
Value dynamicProduct(Value x, Value weights);
Value quantizeLinear(Operation& node);
Value dequantizeLinear(Operation& node);

/// [batch, steps, heads * size] to [batch, heads, steps, size], and back.
Value splitHeads(Value x, int64_t heads);
Value mergeHeads(Value x);
/// Query times key, both [batch, heads, steps, size]. A `scale` of 0 stands for 1 / sqrt(size).
Value attentionScores(Value query, Value key, double scale);
/// Hides from each query the keys that are more than `reach` steps after it.
Value causallyMasked(Value scores, Value reach);

}  // namespace pulsify::onnx
