// Small graphs with random weights, for the tests of passes and of streams.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/compose/arithmetic.h"
#include "engine/compose/convolution.h"
#include "engine/compose/shape.h"
#include "engine/ops/dense_plan.h"

namespace pulsify::testing {

inline Tensor noise(const Ints& shape, int seed = 1) {
  std::mt19937 random(seed);
  const Tensor tensor(Type::Float32, shape);
  for (float& value : tensor.as<float>()) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return tensor;
}

inline Value weights(Value beside, const Ints& shape) {
  return beside.builder->constant(noise(shape, static_cast<int>(product(shape)) + sizeOf(shape)));
}

/// A graph from one input to one output.
inline Graph graphOf(const Dims& input, const std::function<Value(Value)>& build) {
  Builder builder;
  return builder.finish({build(builder.input({Type::Float32, input}))});
}

inline Tensor resultOf(const Graph& graph, const Tensor& input) {
  Bytes arena;
  return DensePlan(graph).run({&input, 1}, arena)[0];
}

template <class Primitive>
int countOf(const Graph& graph) {
  return static_cast<int>(std::ranges::count_if(graph.nodes(), [](const Node& node) { return node.as<Primitive>(); }));
}

/// The largest difference, as a share of the largest value.
inline double errorOf(std::span<const float> got, std::span<const float> want) {
  double error = got.size() == want.size() ? 0 : INFINITY, largest = 0;
  for (size_t i = 0; i < std::min(got.size(), want.size()); i++) {
    error = std::isnan(got[i]) ? INFINITY : std::max<double>(error, std::abs(got[i] - want[i]));
    largest = std::max<double>(largest, std::abs(want[i]));
  }
  return error / largest;
}

}  // namespace pulsify::testing
