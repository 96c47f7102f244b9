// Attention, as plain products around a softmax, which is the form that the pulsifier looks for.
#include <cmath>

#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

Value masked(Value scores, Value isVisible) { return where(isVisible, scores, scalarLike(scores, -INFINITY)); }

/// Each key's place, less its query's.
Value distanceAhead(Value scores) { return indexAlong(scores, -1) - indexAlong(scores, -2); }

}  // namespace

Value splitHeads(Value x, int64_t heads) {
  require(heads > 0, "it needs one head at least");
  return transpose(unflatten(x, 2, {heads, -1}), {0, 2, 1, 3});
}

Value mergeHeads(Value x) { return flatten(transpose(x, {0, 2, 1, 3}), 2, 4); }

Value attentionScores(Value query, Value key, double scale) {
  return matMul(query * (scale != 0 ? scale : 1 / std::sqrt(query.extent(-1))), transpose(key, {0, 1, 3, 2}));
}

Value causallyMasked(Value scores, Value reach) { return masked(scores, lessEqual(distanceAhead(scores), reach)); }

namespace {

/// The keys (1) or the values (2), after those of the past, with a head for each of the query's.
Value memoryAt(Operation& node, int input, int64_t heads) {
  Value x = node[input].rank() == 3 ? splitHeads(node[input], node.integer("kv_num_heads")) : node.ranked(input, 4);
  if (node.has(input + 3)) x = concat({node[input + 3], x}, 2);
  node.give(input, x);
  check(x.extent(1) > 0 && heads % x.extent(1) == 0, Code::InvalidInput, "{} heads cannot share {}", heads, x.dim(1));
  return repeated(x, 1, heads / x.extent(1));
}

/// The mask operand, which hides the keys that it is too short for.
Value maskFor(const Operation& node, Value scores) {
  const Dim missing = node[3].dim(-1) == 1 ? 0 : scores.dim(3) - node[3].dim(-1);
  return pad(node[3], -1, 0, missing, PadMode::Constant, node[3].type() == Type::Bool ? 0 : -INFINITY);
}

/// How many keys come before the first query's own.
Value keysBefore(const Operation& node, Value scores) {
  Builder& builder = node.builder();
  if (node.has(4) || !node.has(6)) return scalarOf(builder, node.has(4) ? node[4].dim(2) : 0);
  return along(node[6], 0, 4) - scalarOf(builder, scores.dim(2));
}

/// Adds a float mask, and hides keys.
Value biased(const Operation& node, Value scores) {
  if (node.has(3)) {
    const Value mask = maskFor(node, scores);
    scores = mask.type() == Type::Bool ? masked(scores, mask) : scores + cast(mask, scores.type());
  }
  const int64_t left = node.integer("left_window_size", -1);
  const int64_t right = node.flag("is_causal") ? 0 : node.integer("right_window_size", -1);
  const Value before = keysBefore(node, scores);
  if (left >= 0) scores = masked(scores, lessEqual(before - scalarOf(node.builder(), left), distanceAhead(scores)));
  if (right >= 0) scores = causallyMasked(scores, before + scalarOf(node.builder(), right));
  return node.has(6) ? masked(scores, less(indexAlong(scores, 3), along(node[6], 0, 4))) : scores;
}

/// A query that sees no key has weights of zero. This tells so from each score alone, so that it streams.
Value weightsOf(const Operation& node, Value scores) {
  const Value weights = softmax(scores, -1);
  const bool mayLeaveKeys = node.integer("left_window_size", -1) >= 0 && scores.dim(2) != scores.dim(3);
  if (!node.has(3) && !node.has(6) && !mayLeaveKeys) return weights;
  const Value isSound = less(scores, scalarLike(scores, INFINITY));
  return where(map(Function::And, {logicalNot(equal(weights, weights)), isSound}), scalarLike(weights, 0), weights);
}

Value attention(Operation& node) {
  const bool isMerged = node[0].rank() == 3;
  const Value query = isMerged ? splitHeads(node[0], node.integer("q_num_heads")) : node.ranked(0, 4);
  const double cap = node.real("softcap", 0);
  Value stages[4];
  stages[0] = attentionScores(query, memoryAt(node, 1, query.extent(1)), node.real("scale", 0));
  stages[1] = cap > 0 ? map(Function::Tanh, {stages[0] / cap}) * cap : stages[0];
  stages[2] = biased(node, stages[1]);
  stages[3] = weightsOf(node, stages[2]);
  const int64_t shown = node.integer("qk_matmul_output_mode", 0);
  require(shown >= 0 && shown < 4, "it has no qk_matmul_output_mode {}", shown);
  node.give(3, stages[shown]);
  const Value result = matMul(stages[3], memoryAt(node, 2, query.extent(1)));
  return isMerged ? mergeHeads(result) : result;
}

Value rotaryEmbedding(Operation& node) {
  const bool isMerged = node[0].rank() == 3, isInterleaved = node.flag("interleaved");
  const Value x = isMerged ? splitHeads(node[0], node.integer("num_heads")) : node.ranked(0, 4);
  const int64_t size = x.extent(3),
                rotated = node.flag("rotary_embedding_dim") ? node.integer("rotary_embedding_dim") : size;
  const auto table = [&](int input) {
    return unsqueeze(slice(node.has(3) ? gather(node[input], 0, node[3]) : node[input], -1, 0, rotated / 2), {1});
  };
  const int pairAxis = isInterleaved ? 4 : 3;
  const Value pairs = unflatten(slice(x, 3, 0, rotated), 3, isInterleaved ? Dims{-1, 2} : Dims{2, -1});
  const Value a = select(pairs, pairAxis, 0), b = select(pairs, pairAxis, 1), cos = table(1), sin = table(2);
  const Value turned = flatten(stack({cos * a - sin * b, sin * a + cos * b}, pairAxis), 3, 5);
  const Value result = concat({turned, slice(x, 3, rotated, size)}, 3);
  return isMerged ? mergeHeads(result) : result;
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"Attention", attention, AlongTime},
    {"RotaryEmbedding", rotaryEmbedding, Always},
};

}  // namespace

Operators attentionOperators() { return kOperators; }

}  // namespace pulsify::onnx
