// Operators that sum, search or share out along an axis.
#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {

Value softmaxOf(Value (*function)(Value, int64_t), Value x, int64_t axis, int64_t opset) {
  // Before opset 13 all the axes from `axis` on count as one.
  if (opset >= 13 || x.axis(axis) == x.rank() - 1) return function(x, axis);
  return reshape(function(flatten(x, x.axis(axis), x.rank()), -1), x.dims());
}

namespace {

enum class Sum : uint8_t { Absolute, Root, Squares, Logarithm, LogarithmOfExp };

Ints reducedAxes(const Operation& node) {
  const Ints axes = node.integersOr("axes", 1);
  return axes.empty() && !node.flag("noop_with_empty_axes") ? axisRange(0, node[0].rank()) : axes;
}

Value plainReduction(Operation& node) {
  return reduce(node.variant<Reduction>(), node[0], reducedAxes(node), node.flag("keepdims", true));
}

Value sumOf(Sum kind, Value x, const Ints& axes) {
  if (kind == Sum::Absolute) return reduce(Reduction::Sum, map(Function::Abs, {x}), axes);
  if (kind == Sum::Squares) return reduce(Reduction::Sum, x * x, axes);
  if (!isFloat(x.type())) return cast(sumOf(kind, cast(x, Type::Float64), axes), x.type());
  if (kind == Sum::Root) return map(Function::Sqrt, {sumOf(Sum::Squares, x, axes)});
  return kind == Sum::Logarithm ? map(Function::Log, {reduce(Reduction::Sum, x, axes)}) : logSumExp(x, axes);
}

Value compoundReduction(Operation& node) {
  const Ints axes = reducedAxes(node);
  const Value result = sumOf(node.variant<Sum>(), node[0], axes);
  return node.flag("keepdims", true) ? result : squeeze(result, axes);
}

Value argExtreme(Operation& node) {
  const bool isMax = node.variant<bool>();
  const Reduction first = isMax ? Reduction::ArgMax : Reduction::ArgMin;
  const Reduction last = isMax ? Reduction::ArgMaxLast : Reduction::ArgMinLast;
  return reduce(node.flag("select_last_index") ? last : first, node[0], {node.integer("axis", 0)},
                node.flag("keepdims", true));
}

Value running(Operation& node) {
  return cumulative(node.variant<Reduction>(), node[0], node.integerAt(1), node.flag("exclusive"),
                    node.flag("reverse"));
}

Value hardmax(Value x, int64_t axis) {
  return cast(equal(reduce(Reduction::ArgMax, x, {axis}), indexAlong(x, axis)), x.type());
}

template <Value (*function)(Value, int64_t)>
Value sharing(Operation& node) {
  return softmaxOf(function, node[0], node.integer("axis", node.opset() < 13 ? 1 : -1), node.opset());
}

/// Takes the labels, weights and attributes that both losses have.
Value lossOf(const Operation& node, Value logarithms) {
  const Value zero = scalarLike(logarithms, 0);
  Value labels = cast(node[1], Type::Int64), counts = scalarLike(cast(labels, Type::Bool), 1);
  if (node.has("ignore_index")) {
    counts = logicalNot(equal(labels, scalarOf(node.builder(), node.integer("ignore_index"))));
    labels = where(counts, labels, scalarLike(labels, 0));
  }
  const Value listed = node.has(2) ? gather(node[2], 0, labels) : broadcast(scalarLike(zero, 1), labels.dims());
  const Value picked = squeeze(gatherAlong(logarithms, 1, unsqueeze(labels, {1})), {1});
  const Value losses = where(counts, -picked * listed, zero);
  const auto total = [](Value x) { return reduce(Reduction::Sum, x, axisRange(0, x.rank()), false); };
  const int reduction = node.choice("reduction", "mean sum none");
  return reduction == 0 ? total(losses) / total(where(counts, listed, zero)) : reduction == 1 ? total(losses) : losses;
}

Value crossEntropy(Operation& node) {
  const Value logarithms = logSoftmax(node[0], 1);
  node.give(1, logarithms);
  return lossOf(node, logarithms);
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"ArgMax", argExtreme, BesideTime, true},
    {"ArgMin", argExtreme, BesideTime, false},
    {"CumProd", running, AlongTime, Reduction::Product},
    {"CumSum", running, AlongTime, Reduction::Sum},
    {"Hardmax", sharing<hardmax>, BesideTime},
    {"LogSoftmax", sharing<logSoftmax>, BesideTime},
    {"NegativeLogLikelihoodLoss", [](Operation& node) { return lossOf(node, node[0]); }, BesideTime},
    {"ReduceL1", compoundReduction, BesideTime, Sum::Absolute},
    {"ReduceL2", compoundReduction, BesideTime, Sum::Root},
    {"ReduceLogSum", compoundReduction, BesideTime, Sum::Logarithm},
    {"ReduceLogSumExp", compoundReduction, BesideTime, Sum::LogarithmOfExp},
    {"ReduceMax", plainReduction, BesideTime, Reduction::Max},
    {"ReduceMean", plainReduction, BesideTime, Reduction::Mean},
    {"ReduceMin", plainReduction, BesideTime, Reduction::Min},
    {"ReduceProd", plainReduction, BesideTime, Reduction::Product},
    {"ReduceSum", plainReduction, BesideTime, Reduction::Sum},
    {"ReduceSumSquare", compoundReduction, BesideTime, Sum::Squares},
    {"Softmax", sharing<softmax>, BesideTime},
    {"SoftmaxCrossEntropyLoss", crossEntropy, BesideTime},
};

}  // namespace

Operators reductionOperators() { return kOperators; }

}  // namespace pulsify::onnx
