// The fused operators that onnxruntime's optimiser writes, in the domain com.microsoft.
#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

Value activated(const Operation& node, Value x) {
  if (!node.has("activation")) return x;
  Activation activation = Activation::named(node.string("activation"));
  const std::vector<double>& listed = node.reals("activation_params");
  activation.alpha = listed.empty() ? node.real("activation_alpha", activation.alpha) : listed[0];
  activation.beta = listed.size() < 2 ? node.real("activation_beta", activation.beta) : listed[1];
  return activation(x);
}

Value fusedConv(Operation& node) {
  return activated(node, plusIfGiven(node, conv(node, node[0], node[1], node.optional(2)), 3));
}

Value fusedMatMul(Operation& node) {
  const auto operand = [&](int input, const char* batchFlag, const char* flag) {
    const Value x = node.flag(batchFlag) ? moveAxis(node[input], 0, -2) : node[input];
    return node.flag(flag) && x.rank() > 1 ? moveAxis(x, -1, -2) : x;
  };
  return matMul(operand(0, "transBatchA", "transA"), operand(1, "transBatchB", "transB")) * node.real("alpha", 1);
}

Value quickGelu(Operation& node) { return map(Function::Gate, {node[0], node[0] * node.real("alpha", 1.702)}); }

Value skipNormalization(Operation& node) {
  const bool isSimplified = node.variant<bool>();
  const double epsilon = node.real("epsilon", 1e-12);
  const Value sum = plusIfGiven(node, node[0] + node[1], isSimplified ? 3 : 4);
  node.give(3, sum);
  return isSimplified ? rmsNormalize(sum, -1, epsilon) * node[2]
                      : plusIfGiven(node, normalize(sum, {-1}, epsilon) * node[2], 3);
}

/// Attention over [batch, steps, heads * size], with a mask of keys at `maskInput` and a bias at `biasInput`.
Value attend(Operation& node, Values parts, int maskInput, int biasInput) {
  for (Value& part : parts) part = part.rank() == 4 ? part : splitHeads(part, node.integer("num_heads"));
  Value scores = plusIfGiven(node, attentionScores(parts[0], parts[1], node.real("scale", 0)), biasInput);
  if (node.has(maskInput)) {
    const Value mask = cast(node[maskInput], Type::Int64);
    check(mask.rank() <= 3 && mask.dim(0) == scores.dim(0), Code::Unsupported, "a mask of dims {} is not supported",
          mask.dims());
    const Value isVisible = mask.rank() == 1 ? less(indexAlong(scores, 3), along(mask, 0, 4))
                                             : cast(unsqueeze(mask, axisRange(1, 5 - mask.rank())), Type::Bool);
    scores = scores + cast(logicalNot(isVisible), scores.type()) * node.real("mask_filter_value", -10000);
  }
  if (node.flag("unidirectional"))
    scores = causallyMasked(scores, scalarOf(node.builder(), scores.dim(3) - scores.dim(2)));
  return mergeHeads(matMul(softmax(scores, -1), parts[2]));
}

void refuseCache(const Operation& node, int pastInput) {
  check(!node.has(pastInput) && !node.wants(1) && !node.flag("do_rotary"), Code::Unsupported,
        "its cache and its rotary embedding are not supported; use the model from before it was optimised");
}

Value attention(Operation& node) {
  refuseCache(node, 4);
  const Value all = plusIfGiven(node, matMul(node.ranked(0, 3), node[1]), 2);
  const Ints sizes = node.integers("qkv_hidden_sizes", 3, all.extent(2) / 3);
  const Dim values = Dim(sizes[0]) + sizes[1];
  return attend(node, {slice(all, 2, 0, sizes[0]), slice(all, 2, sizes[0], values), slice(all, 2, values, INT64_MAX)},
                3, 5);
}

Value multiHeadAttention(Operation& node) {
  refuseCache(node, 6);
  Values parts{node.ranked(0, 3), node[1], node[2]};
  Dim start;
  for (Value& part : parts) {
    if (!node.has(3) || part.rank() != 3) break;
    part = part + slice(node[3], 0, start, start + part.dim(2));
    start = start + part.dim(2);
  }
  return attend(node, parts, 4, 5);
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"Attention", attention, AlongTime},
    {"BiasGelu", [](Operation& node) { return map(Function::Gelu, {node[0] + node[1]}); }, Always},
    {"FastGelu", [](Operation& node) { return tanhGelu(plusIfGiven(node, node[0], 1)); }, Always},
    {"FusedConv", fusedConv, AlongTime},
    {"FusedGemm", [](Operation& node) { return activated(node, gemm(node, node[0], node[1], node.optional(2))); },
     BesideTime},
    {"FusedMatMul", fusedMatMul, BesideTime},
    {"Gelu", [](Operation& node) { return map(Function::Gelu, {node[0]}); }, Always},
    {"MultiHeadAttention", multiHeadAttention, AlongTime},
    {"QuickGelu", quickGelu, Always},
    {"SkipLayerNormalization", skipNormalization, BesideTime, false},
    {"SkipSimplifiedLayerNormalization", skipNormalization, BesideTime, true},
};

}  // namespace

Operators microsoftOperators() { return kOperators; }

}  // namespace pulsify::onnx
