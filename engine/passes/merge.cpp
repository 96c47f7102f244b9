// The second layer's weights are carried back through the views, with its outputs on a further, last axis.
#include "engine/passes/merge.h"

#include <algorithm>

#include "engine/compose/arithmetic.h"
#include "engine/compose/shape.h"
#include "engine/passes/upstream.h"

namespace pulsify {
namespace {

/// The multiplications that merging may take, which is a few milliseconds of loading.
constexpr int64_t kMostWork = 1 << 26;

/// Zeros do not count, since a band of them is skipped.
int64_t workOf(Value weights) {
  return std::ranges::count_if(weights.constant()->as<float>(), [](float weight) { return weight != 0; });
}

Value swapped(Value x, int first, int second) {
  Axes order = axesBetween(0, x.rank());
  std::swap(order[first], order[second]);
  return transpose(x, order);
}

template <class T>
std::vector<T> extended(std::vector<T> values, T last) {
  values.push_back(std::move(last));
  return values;
}

std::optional<Value> mergedWithProduct(Value first, Value next) {
  op::Contract op = *first.node().as<op::Contract>();
  const int constant = first.operand(0).constant() ? 0 : 1, last = first.rank();
  const Value input = first.operand(1 - constant), weights = first.operand(constant);
  if (!weights.constant() || op.activates() || op.residual != Residual::None) return {};
  Ints channels, inner;  // The inner ones are all but the groups.
  for (int axis = 0; axis < last; axis++) {
    if (contains(op.axes, axis)) continue;
    if (weights.dim(axis) != next.dim(axis)) return {};
    if (next.dim(axis) == 1) continue;
    channels.push_back(axis);
    if (input.dim(axis) == 1) inner.push_back(axis);
    else op.axes.push_back(axis);
  }
  const int64_t work = weights.constant()->size() * next.extent(last);
  int64_t size = work;
  for (const int64_t axis : inner) size /= next.extent(axis);
  if (inner.empty() || work > kMostWork || 4 * size > 3 * (workOf(weights) + workOf(next))) return {};

  // The outputs take the place of the channels, so that a chain of layers keeps its rank.
  const auto place = static_cast<int>(inner.back());
  const auto throughNext = [&](Value values, const Ints& axes) {
    return squeeze(swapped(contract(unsqueeze(values, {last}), next, axes), place, last), {last});
  };
  Values operands{input, throughNext(weights, inner)};
  if (op.bias) operands.push_back(throughNext(first.operand(2), channels));
  std::ranges::sort(op.axes);
  return swapped(unsqueeze(first.builder->add(op, operands), {last}), place, last);
}

std::optional<Value> merged(Value x, Value next) {
  if (x.node().as<op::Contract>()) return mergedWithProduct(x, next);
  const Value operand = x.operand(0);
  if (const auto* op = x.node().as<op::Transpose>()) {
    const Axes order = extended(op->order, x.rank());
    const std::optional<Value> inner = merged(operand, transpose(next, inverseOf(order)));
    return inner ? std::optional(transpose(*inner, order)) : std::nullopt;
  }
  if (!x.node().as<op::Reshape>()) return {};
  Dims dims = extended(x.dims(), next.dim(-1));
  const std::optional<Value> before = beforeReshape(next, extended(operand.dims(), next.dim(-1)), dims);
  if (!before || volumeOf(before->dims()) != volumeOf(next.dims())) return {};
  for (int axis = 0; axis < x.rank(); axis++)
    if (next.dim(axis) != 1) dims[axis] = 1;
  const std::optional<Value> inner = merged(operand, *before);
  return inner ? std::optional(reshape(*inner, dims)) : std::nullopt;
}

}  // namespace

std::optional<Value> mergeLayers(const Rewriter& rewriter, const Node& node) {
  const auto* op = node.as<op::Contract>();
  if (!op || *op != op::Contract{op->axes}) return {};
  Value x = rewriter[node.inputs[0]], weights = rewriter[node.inputs[1]];
  if (x.constant()) std::swap(x, weights);
  if (!weights.constant() || !endsInProduct(rewriter, x)) return {};
  Axes outputs = axesBetween(0, x.rank());
  std::erase_if(outputs, [&](int axis) { return weights.dim(axis) == 1 || contains(op->axes, axis); });
  if (outputs.size() != 1 || x.dim(outputs[0]) != 1) return {};
  const int last = x.rank();
  const std::optional<Value> result = merged(x, swapped(unsqueeze(weights, {last}), outputs[0], last));
  return result ? std::optional(squeeze(swapped(*result, outputs[0], last), {last})) : std::nullopt;
}

}  // namespace pulsify
