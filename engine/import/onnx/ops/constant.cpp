// Operators that make a tensor out of a few numbers.
#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "engine/import/onnx/ops/shared.h"

namespace pulsify::onnx {
namespace {

Value constant(Operation& node) {
  Builder& builder = node.builder();
  if (node.has("value_int")) return scalarOf(builder, node.integer("value_int"));
  if (node.has("value_float")) return builder.scalar(Type::Float32, node.real("value_float"));
  if (node.has("value_ints")) {
    const Ints& values = node.integers("value_ints");
    return builder.constant(Tensor::ofIntegers(Type::Int64, {sizeOf(values)}, values));
  }
  if (node.has("value_floats")) {
    const std::vector<double>& values = node.reals("value_floats");
    return builder.constant(Tensor::ofReals(Type::Float32, {sizeOf(values)}, values));
  }
  if (node.has("value_string") || node.has("value_strings")) computedType(DataType::STRING);
  return node.give(0, node.tensor(node.has("sparse_value") ? "sparse_value" : "value"));
}

Value constantOfShape(Operation& node) {
  const Value value = node.has("value") ? node.tensor("value").value() : node.builder().scalar(Type::Float32, 0);
  return broadcast(reshape(value, {}), elementsOf(node[0]));
}

/// For each element of a stack of matrices, which diagonal it lies on.
Value diagonalsOf(Value x) { return indexAlong(x, -1) - indexAlong(x, -2); }

Value eyeLike(Operation& node) {
  const Value x = node.ranked(0, 2);
  return cast(equal(diagonalsOf(x), scalarOf(node.builder(), node.integer("k", 0))), typeAt(node, "dtype", x.type()));
}

Value trilu(Operation& node) {
  const Value x = node[0], diagonals = diagonalsOf(x);
  const Value k = node.has(1) ? reshape(node[1], {}) : scalarLike(diagonals, 0);
  return where(node.flag("upper", true) ? lessEqual(k, diagonals) : lessEqual(diagonals, k), x, scalarLike(x, 0));
}

Value oneHotOf(Operation& node) {
  const int64_t depth = node.integerAt(1);
  const Value indices = cast(node[0], Type::Int64), values = reshape(node[2], {2});
  const Value wrapped = where(less(indices, scalarLike(indices, 0)), indices + depth, indices);
  return oneHot(wrapped, depth, node.integer("axis", -1), select(values, 0, 1), select(values, 0, 0));
}

/// Float64 draws from [0, 1), new at each run. Without a seed, the node's name is one, so that two nodes differ.
Value uniform(const Operation& node, const Dims& dims) {
  const uint64_t seed = node.has("seed") ? std::bit_cast<uint64_t>(node.real("seed")) >> 29
                                         : std::hash<std::string>()(node.builder().origin()->node);
  const auto generator = std::make_shared<std::minstd_rand>(seed);
  const auto draw = [generator](std::span<const Tensor>, std::span<const Tensor> out) {
    for (double& value : out[0].as<double>()) value = std::generate_canonical<double, 53>(*generator);
  };
  const Value like = filled(node.builder(), Type::Bool, dims, 0);
  return call({.results = {{Type::Float64, dims}}, .batchAxes = sizeOf(dims), .compute = draw, .varies = true},
              {like})[0];
}

Value random(Operation& node) {
  const bool isLike = node.inputCount() > 0, isNormal = node.variant<bool>();
  Dims dims = isLike ? node[0].dims() : dimsOf(node.integers("shape"));
  const Type type = typeAt(node, "dtype", isLike ? node[0].type() : Type::Float32);
  if (!isNormal) {
    return cast(uniform(node, dims) * (node.real("high", 1) - node.real("low", 0)) + node.real("low", 0), type);
  }
  // Box and Muller's transform.
  dims.push_back(2);
  const Value pairs = uniform(node, dims);
  const Value radius = map(Function::Sqrt, {map(Function::Log, {1 - select(pairs, -1, 0)}) * -2});
  const Value normal = radius * map(Function::Cos, {select(pairs, -1, 1) * (2 * std::numbers::pi)});
  return cast(normal * node.real("scale", 1) + node.real("mean", 0), type);
}

Value bernoulli(Operation& node) {
  const Value chance = cast(node[0], Type::Float64);
  return cast(less(uniform(node, chance.dims()), chance), typeAt(node, "dtype", node[0].type()));
}

Value multinomial(Operation& node) {
  const Value bounds = accumulate(softmax(cast(node.ranked(0, 2), Type::Float64), 1), 1);
  const Value draws = uniform(node, {bounds.dim(0), node.integer("sample_size", 1), 1});
  const Value passed = lessEqual(unsqueeze(slice(bounds, 1, 0, -1), {1}), draws);
  return reduce(Reduction::Sum, cast(passed, typeAt(node, "dtype", Type::Int32)), {2}, false);
}

using enum Streams;

constexpr Operator kOperators[] = {
    {"Bernoulli", bernoulli, Always},
    {"Constant", constant, Always},
    {"ConstantOfShape", constantOfShape, Always},
    {"EyeLike", eyeLike, BesideTime},
    {"Multinomial", multinomial, BesideTime},
    {"OneHot", oneHotOf, Always},
    {"RandomNormal", random, Always, true},
    {"RandomNormalLike", random, Always, true},
    {"RandomUniform", random, Always, false},
    {"RandomUniformLike", random, Always, false},
    {"Range", [](Operation& node) { return range(node[0], node[1], node[2]); }, AlongTime},
    {"Trilu", trilu, AlongTime},
};

}  // namespace

Operators constantOperators() { return kOperators; }

}  // namespace pulsify::onnx
