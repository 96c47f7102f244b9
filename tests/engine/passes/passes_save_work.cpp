// Each pass is held to two things: the result of the graph as it was written, and the nodes that it should remove.
#include <doctest/doctest.h>

#include <numbers>

#include "engine/compose/recurrence.h"
#include "engine/passes/bind.h"
#include "engine/passes/passes.h"
#include "engine/pulse/head.h"
#include "tests/engine/graphs.h"

namespace pulsify::testing {
namespace {

Graph optimised(const Ints& shape, const std::function<Value(Value)>& build) {
  const Graph plain = graphOf(dimsOf(shape), build);
  Graph better = optimise(simplify(plain));
  const Tensor input = noise(shape);
  CHECK(errorOf(resultOf(better, input).as<float>(), resultOf(plain, input).as<float>()) < 3e-6);
  return better;
}

/// [samples, coefficients]: `parts` is "cs" for halves, "p" for pairs, or "c" or "s" for one part.
Tensor fourierBasis(int samples, int size, int bins, std::string_view parts) {
  const int count = parts == "c" || parts == "s" ? bins : 2 * bins;
  const Tensor basis(Type::Float32, {samples, count});
  for (int k = 0; k < samples; k++) {
    for (int n = 0; n < count; n++) {
      const int bin = parts == "p" ? n / 2 : n % bins;
      const bool sine = parts == "p" ? n % 2 : parts == "s" || n >= bins;
      const double angle = 2 * std::numbers::pi * bin * k / size;
      basis.setReal(k * count + n,
                    (1.1 - std::cos(0.1 * k)) * (bin ? 2 : 1) * (sine ? std::sin(angle) : std::cos(angle)));
    }
  }
  return basis;
}

TEST_CASE("a Fourier basis becomes an FFT, in both directions") {
  for (const char* parts : {"cs", "p", "c", "s"}) {
    for (const auto [samples, size, bins] : {std::array{64, 64, 33}, {50, 64, 33}, {75, 75, 38}, {80, 80, 40}}) {
      INFO(text("{} of {} in {}", parts, samples, size));
      const Tensor basis = fourierBasis(samples, size, bins, parts);
      CHECK(countOf<op::Contract>(
                optimised({3, samples}, [&](Value x) { return matMul(x, x.builder->constant(basis)); })) == 0);
      CHECK(countOf<op::Contract>(
                optimised({basis.shape()[1], 3}, [&](Value x) { return matMul(x.builder->constant(basis), x); })) == 0);
    }
  }
}

TEST_CASE("a product that needs no state leaves its loop, with what it reads") {
  const Graph graph = optimised({7, 2, 5}, [](Value x) {
    const auto turn = [](Builder&, const Carried& now) {
      const Value frame = now.sequences[0];
      const Value input = matMul(concat({relu(frame), weights(frame, {2, 1})}, 1), weights(frame, {6, 3}));
      const Value state = map(Function::Tanh, {input + matMul(now.states[0], weights(frame, {3, 3}))});
      return Carried{{state}, {concat({state, frame, input}, 1)}};
    };
    return scan({{weights(x, {2, 3})}, {x}}, turn).sequences[0];
  });
  CHECK(countOf<op::Contract>(graph) == 1);
  CHECK(countOf<op::Contract>(*graph.producer(graph.outputs[0]).as<op::Carry>()->body) == 1);
}

TEST_CASE("a product that leaves its loop takes its bias and activation along") {
  const Graph graph = optimised({7, 2, 5}, [](Value x) {
    const auto turn = [](Builder&, const Carried& now) {
      const Value frame = now.sequences[0];
      const Value input = relu(matMul(frame, weights(frame, {5, 3})) + weights(frame, {1, 3}));
      const Value state = matMul(concat({input, now.states[0]}, 1), weights(frame, {6, 3}));
      return Carried{{state}, {state}};
    };
    return scan({{weights(x, {2, 3})}, {x}}, turn).sequences[0];
  });
  CHECK(countOf<op::Map>(graph) == 0);
  CHECK(countOf<op::Map>(*graph.producer(graph.outputs[0]).as<op::Carry>()->body) == 0);
}

TEST_CASE("a basis with one weight changed stays a product") {
  const Tensor basis = fourierBasis(64, 64, 33, "cs");
  basis.as<float>()[40 * 66 + 50] += 0.002F;
  CHECK(countOf<op::Fft>(optimised({3, 64}, [&](Value x) { return matMul(x, x.builder->constant(basis)); })) == 0);
}

TEST_CASE("a norm, an activation and a residual go into the convolution before them") {
  const Graph graph = optimised({1, 6, 20}, [](Value x) {
    const Value y = convolve(x, weights(x, {6, 3, 3}), weights(x, {6}), {{3, 1, 1, 1, 1}}, 2);
    return x +
           clamp(map(Function::Leaky, {y * weights(y, {6, 1}) - weights(x, {6, 1}), weights(x, {1, 6, 1})}), -0.4, 2);
  });
  CHECK(countOf<op::Map>(graph) == 0);
}

TEST_CASE("a product takes in the difference from another tensor, unless it has an activation") {
  const auto maps = [](const std::function<Value(Value)>& finish) {
    const auto build = [&](Value x) { return x - finish(matMul(x, weights(x, {9, 9})) + weights(x, {9})); };
    return countOf<op::Map>(optimised({5, 9}, build));
  };
  CHECK(maps([](Value y) { return y; }) == 0);
  CHECK(maps(relu) == 1);
}

TEST_CASE("two linear layers become one where that is less work") {
  const auto products = [](int groups, int middle, int outputs, const std::function<Value(Value)>& between) {
    return countOf<op::Contract>(optimised({2, 4, 7, 6}, [&](Value x) {
      const Value y =
          convolve(x, weights(x, {middle, 4 / groups, 2, 3}), weights(x, {middle}), {{2}, {3, 2, 1, 1, 1}}, groups);
      return relu(between(y)) + weights(x, {outputs, 1, 1});
    }));
  };
  const auto pointwise = [](Value y) {
    return convolve(y, weights(y, {30, y.extent(1), 1, 1}), weights(y, {30}), {{1}, {1}});
  };
  CHECK(products(1, 30, 30, pointwise) == 1);
  CHECK(products(2, 62, 30, pointwise) == 1);
  CHECK(products(2, 62, 30, [&](Value y) { return pointwise(pointwise(y)); }) == 1);
  CHECK(products(4, 4, 30, pointwise) == 2);
  CHECK(products(1, 5, 30, pointwise) == 2);
  CHECK(products(1, 30, 30, [&](Value y) { return pointwise(relu(y)); }) == 2);
  CHECK(products(1, 30, 30, [&](Value y) { return pointwise(y) * y; }) == 2);
  CHECK(products(1, 30, 30, [](Value y) { return matMul(y, weights(y, {3, 2})); }) == 2);
  CHECK(products(1, 30, 5, [](Value y) { return moveAxis(matMul(moveAxis(y, 1, 3), weights(y, {30, 5})), 3, 1); }) ==
        1);
  const Graph chain = optimised({9, 5}, [](Value x) {
    for (int i = 0; i < 6; i++) x = matMul(weights(x, {9, 9}), x) * 0.5 + weights(x, {9, 1});
    return x;
  });
  CHECK(countOf<op::Contract>(chain) == 1);
}

TEST_CASE("a product skips zeros if its input comes from a ReLU, through any padding and windows") {
  const auto isSparse = [](const std::function<Value(Value)>& before, int taps) {
    const Graph graph = optimised({1, 37, 30}, [&](Value x) {
      const Value y = before(convolve(x, weights(x, {129, 37, 1}), {}, {{1}}));
      return convolve(y, weights(x, {131, 129, taps}), weights(x, {131}), {{taps, 1, 1, taps - 1, 0}});
    });
    return std::ranges::any_of(
        graph.nodes(), [](const Node& node) { return node.as<op::Contract>() && node.as<op::Contract>()->sparse; });
  };
  for (const int taps : {1, 3}) {
    CHECK(isSparse(relu, taps));
    CHECK(isSparse([](Value y) { return relu(y * y - y); }, taps));
    CHECK(!isSparse([](Value y) { return clamp(y, -1, 1); }, taps));
  }
}

TEST_CASE("activations that exporters spell out become one function") {
  const auto maps = [](const std::function<Value(Value)>& build) { return countOf<op::Map>(optimised({5, 9}, build)); };
  CHECK(maps([](Value x) { return x * map(Function::Sigmoid, {x}); }) == 1);
  CHECK(maps([](Value x) { return map(Function::Sigmoid, {reverse(x, 0)}) * map(Function::Tanh, {x}); }) == 1);
  CHECK(maps([](Value x) { return x * (map(Function::Erf, {x / std::numbers::sqrt2}) + 1) * 0.5; }) == 1);
  CHECK(maps([](Value x) { return x * map(Function::Tanh, {map(Function::Softplus, {x})}); }) == 1);
  CHECK(maps([](Value x) { return map(Function::Pow, {relu(x), scalarLike(x, 0.3)}); }) == 4);
  CHECK(maps([](Value x) { return x * clamp(x + 3, 0, 6) / 6; }) == 1);
  CHECK(maps([](Value x) { return relu(x + reverse(x, 0)); }) == 1);
  CHECK(maps([](Value x) { return clamp(x + reverse(x, 0), 0, 0.5); }) == 2);
  CHECK(maps([](Value x) { return x * clamp(x * (1.0 / 6) + 0.5, 0, 1); }) == 1);
}

TEST_CASE("a selection by a constant mask goes, if the mask is the same throughout") {
  const auto maps = [](double threshold) {
    return countOf<op::Map>(optimised({5, 9}, [&](Value x) {
      return where(broadcast(less(weights(x, {9}), scalarLike(x, threshold)), x.dims()), x, reverse(x, 0));
    }));
  };
  CHECK(maps(2) == 0);
  CHECK(maps(-2) == 0);
  CHECK(maps(0) == 1);
}

TEST_CASE("a layer with one input channel takes in its bias and activation") {
  for (const int groups : {1, 3}) {
    const Graph graph = optimised({2, groups, 9}, [&](Value x) {
      return relu(convolve(x, weights(x, {15, 1, 1}), weights(x, {15}), {{1}}, groups));
    });
    CHECK(countOf<op::Map>(graph) == 0);
  }
}

TEST_CASE("a layer normalisation becomes one node, however it is spelt and wherever its rows lie") {
  const auto rms = [](Value x, const Ints& axes, double epsilon) {
    return x / map(Function::Sqrt, {reduce(Reduction::Mean, x * x, axes) + epsilon});
  };
  for (const int width : {8, 9, 14, 267}) {
    for (const auto& [axes, shape] :
         {std::pair<Ints, Ints>{{2}, {width}}, {{1}, {11, 1}}, {{1, 2}, {11, 1}}, {{0, 2}, {3, 1, width}}}) {
      INFO(text("{} of a width of {}", axes, width));
      const Graph layer = optimised({3, 11, width}, [&](Value x) {
        return concat({x, normalize(x, axes, 0.1) * weights(x, shape) + weights(x, shape)}, 2);
      });
      CHECK(countOf<op::Map>(layer) == 0);
      CHECK(countOf<op::Map>(
                optimised({3, 11, width}, [&](Value x) { return weights(x, shape) * rms(x, axes, 0.1); })) == 0);
    }
  }
  const auto instance = [](Value x) { return normalize(x, {2}, 0.1) * weights(x, {11, 1}); };
  CHECK(countOf<op::Normalize>(optimised({3, 11, 20}, instance)) == 0);
  const auto offCentre = [&](Value x) { return rms(x - reduce(Reduction::Mean, x, {1}), {2}, 0.1) * weights(x, {20}); };
  CHECK(countOf<op::Reduce>(optimised({3, 11, 20}, offCentre)) == 1);
}

TEST_CASE("a convolution computes only what a slice keeps") {
  const Graph graph = optimised({1, 4, 20}, [](Value x) {
    return slice(convolve(x, weights(x, {4, 1, 20}), {}, {{20, 1, 1, 19, 19}}, 4), 2, 19, 20);
  });
  CHECK(countOf<op::Concat>(graph) == 0);
  for (const Node& node : graph.nodes())
    if (node.as<op::Contract>()) CHECK(volumeOf(graph.dims(node.output)) == 4);
}

TEST_CASE("a graph for any length, once bound, equals the graph for that length") {
  const auto build = [](Value x) {
    const Value y = convolve(pad(x, 2, 2, 1, PadMode::Reflect), weights(x, {5, 3, 4}), {}, {{4, 2}});
    return y - reduce(Reduction::Mean, y, {2}) + cast(position(*x.builder, y.dim(2)), Type::Float32);
  };
  const Graph any = optimise(simplify(graphOf({1, 3, Dim::time()}, build)));
  for (const int length : {6, 7, 50}) {
    const Tensor input = noise({1, 3, length});
    CHECK(errorOf(resultOf(bindTime(any, length), input).as<float>(),
                  resultOf(graphOf({1, 3, length}, build), input).as<float>()) < 1e-6);
  }
  CHECK_THROWS_AS(bindTime(any, 2), Error);
}

TEST_CASE("the layers before a mean over time are cut off as a head, unless they are few") {
  const auto layers = [](Value x, int count) {
    for (int i = 0; i < count; i++) x = relu(convolve(x, weights(x, {3, 3, 3}), {}, {{3, 1, 1, 1, 1}}));
    return x;
  };
  const auto cut = [&](int before, int after) {
    return cutHead(simplify(graphOf({1, 3, Dim::time()}, [&](Value x) {
      const Value y = layers(x, before);
      return layers(y - reduce(Reduction::Mean, y, {2}), after);
    })));
  };
  const HeadAndRest parts = cut(3, 1).value();
  CHECK(countOf<op::Contract>(parts.head) == 3);
  CHECK(countOf<op::Contract>(parts.rest) == 1);
  CHECK(!cut(1, 5));
}

}  // namespace
}  // namespace pulsify::testing
