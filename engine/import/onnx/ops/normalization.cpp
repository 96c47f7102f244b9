// Operators that rescale by statistics.
#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {

Value rmsNormalize(Value x, int64_t axis, double epsilon) {
  return x / map(Function::Sqrt, {reduce(Reduction::Mean, x * x, axisRange(x.axis(axis), x.rank())) + epsilon});
}

namespace {

double epsilonOf(const Operation& node) { return node.real("epsilon", 1e-5); }

Value varianceOf(Value x, const Ints& axes, bool keepAxes) {
  const Value deviation = x - reduce(Reduction::Mean, x, axes);
  return reduce(Reduction::Mean, deviation * deviation, axes, keepAxes);
}

/// `x` times the second operand plus the third, which are vectors along its second axis.
Value scaledByChannel(const Operation& node, Value x) {
  return x * along(node[1], 1, x.rank()) + along(node[2], 1, x.rank());
}

Value batchNormalization(Operation& node) {
  // A vector has one channel, and with spatial = 0 each element of a sample has parameters of its own.
  const int rank = node[0].rank();
  require(rank > 0, "it cannot normalise a scalar");
  const Value x = rank == 1                    ? unsqueeze(node[0], {1})
                  : node.flag("spatial", true) ? node[0]
                                               : flatten(node[0], 1, rank);
  Value mean = node[3], variance = node[4];
  if (node.flag("training_mode")) {
    Ints axes = axisRange(1, x.rank());
    axes[0] = 0;
    const double momentum = node.real("momentum", 0.9);
    mean = reduce(Reduction::Mean, x, axes, false);
    variance = varianceOf(x, axes, false);
    node.give(1, node[3] * momentum + mean * (1 - momentum));
    node.give(2, node[4] * momentum + variance * (1 - momentum));
  }
  return reshape(batchNormalize(x, 1, node[1], node[2], mean, variance, epsilonOf(node)), node[0].dims());
}

Value instanceNormalization(Operation& node) {
  return scaledByChannel(node, normalize(node[0], axisRange(2, node[0].rank()), epsilonOf(node)));
}

Value groupNormalization(Operation& node) {
  require(node.integer("num_groups") > 0, "it needs one group at least");
  const Value groups = unflatten(node[0], 1, {node.integer("num_groups"), -1});
  const Value normal = normalize(groups, axisRange(2, groups.rank()), epsilonOf(node));
  // Before opset 21 the scale and the bias are per group.
  if (node[1].dim(0) == groups.dim(1)) return flatten(scaledByChannel(node, normal), 1, 3);
  return scaledByChannel(node, flatten(normal, 1, 3));
}

Value layerNormalization(Operation& node) {
  const Value x = node[0];
  const Ints axes = axisRange(x.axis(node.integer("axis", -1)), x.rank());
  if (node.wants(1)) node.give(1, cast(reduce(Reduction::Mean, x, axes), Type::Float32));
  if (node.wants(2))
    node.give(2, cast(1 / map(Function::Sqrt, {varianceOf(x, axes, true) + epsilonOf(node)}), Type::Float32));
  return plusIfGiven(node, normalize(x, axes, epsilonOf(node)) * node[1], 2);
}

Value rmsNormalization(Operation& node) {
  return cast(rmsNormalize(node[0], node.integer("axis", -1), epsilonOf(node)), node[1].type()) * node[1];
}

Value meanVarianceNormalization(Operation& node) {
  const Value x = node[0];
  Ints axes = node.has("axes") ? node.integers("axes") : Ints{0, 2, 3};
  if (axes.empty()) axes = axisRange(0, x.rank());
  return (x - reduce(Reduction::Mean, x, axes)) /
         (map(Function::Sqrt, {varianceOf(x, axes, true)}) + node.real("epsilon", 1e-9));
}

Value lpNormalization(Operation& node) {
  const Value x = node[0], zero = scalarLike(x, 0);
  const int64_t p = node.integer("p", 2);
  require(p == 1 || p == 2, "p is {}, and must be 1 or 2", p);
  const Value sum = reduce(Reduction::Sum, p == 1 ? map(Function::Abs, {x}) : x * x, {node.integer("axis", -1)});
  return where(equal(sum, zero), zero, x / (p == 1 ? sum : map(Function::Sqrt, {sum})));
}

Value localResponseNormalization(Operation& node) {
  const Value x = node[0];
  const int64_t size = node.integer("size");
  require(size > 0, "its size must be positive");
  const Value sums = reduce(Reduction::Sum, window(pad(x * x, 1, (size - 1) / 2, size / 2), 1, size), {-1}, false);
  const Value base = sums * (node.real("alpha", 1e-4) / size) + node.real("bias", 1);
  return x / map(Function::Pow, {base, scalarLike(x, node.real("beta", 0.75))});
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"BatchNormalization", batchNormalization, Always},
    {"GroupNormalization", groupNormalization, BesideTime},
    {"InstanceNormalization", instanceNormalization, BesideTime},
    {"LayerNormalization", layerNormalization, BesideTime},
    {"LpNormalization", lpNormalization, BesideTime},
    {"LRN", localResponseNormalization, AlongTime},
    {"MeanVarianceNormalization", meanVarianceNormalization, BesideTime},
    {"RMSNormalization", rmsNormalization, BesideTime},
    // onnxruntime's optimiser writes this one into the default domain.
    {"SimplifiedLayerNormalization", rmsNormalization, BesideTime},
};

}  // namespace

Operators normalizationOperators() { return kOperators; }

}  // namespace pulsify::onnx
