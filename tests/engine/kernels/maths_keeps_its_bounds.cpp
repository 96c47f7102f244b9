// The bounds are those that engine/kernels/maths.h states, and the reference is the C library in double.
#include <algorithm>
#include <bit>
#include <cfloat>

#include "engine/kernels/map.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

using enum Function;

std::vector<float> mapped(Function function, std::vector<float> a, float b = 1) {
  const auto count = static_cast<int32_t>(a.size());
  a.resize(count + kReadSlack);
  auto* bytes = reinterpret_cast<std::byte*>(a.data());
  vectorMap({function, Type::Float32, Type::Float32})({{count, 0, {4, 4, 0}}},
                                                      {bytes, bytes, reinterpret_cast<std::byte*>(&b)}, 0);
  a.resize(count);
  return a;
}

/// Floats of every size and both signs, more of them between -20 and 20, and the edges.
const std::vector<float>& arguments() {
  static const auto values = [] {
    std::vector<float> all = randomValues(100'000, 20);
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 20'011)
      all.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    for (const float edge :
         {0.f, 1.f, FLT_TRUE_MIN, FLT_MIN, FLT_MAX, INFINITY, NAN, 87.33654f, 88.72283f, 88.72284f, 0x1p22f}) {
      all.insert(all.end(), {edge, -edge});
    }
    return all;
  }();
  return values;
}

struct Bound {
  double relative, absolute = 0, growth = 0, ofArgument = 0;
};

void sweep(Function function, const std::function<double(double)>& exact, Bound bound, float b = 1) {
  const std::vector<float> results = mapped(function, arguments(), b);
  double worst = 0, worstAt = 0;
  for (size_t i = 0; i < results.size(); i++) {
    const double x = arguments()[i], wanted = exact(x), got = results[i];
    if (got == static_cast<float>(wanted) || (std::isnan(got) && std::isnan(wanted))) continue;
    const double size = std::abs(x), allowed = (bound.relative + bound.growth * size) * std::abs(wanted) +
                                               bound.absolute + bound.ofArgument * size;
    const double share = std::abs(got - wanted) / (allowed + (function == Sigmoid ? 6e-38 : FLT_MIN));
    if (!(share <= worst)) worst = std::isnan(share) ? INFINITY : share, worstAt = x;
  }
  INFO("function ", static_cast<int>(function), " at ", worstAt, ", ", b);
  CHECK(worst <= 1);
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

TEST_CASE("each vector function keeps its error bound, for every size of argument") {
  sweep(Exp, [](double x) { return std::exp(x); }, {1.5e-7});
  sweep(Log, [](double x) { return std::log(x); }, {3e-7});
  sweep(Sigmoid, sigmoid, {.relative = 3e-7, .growth = 8e-8});
  sweep(Sigmoid, sigmoid, {.relative = 0, .absolute = 1.5e-7});
  sweep(Tanh, [](double x) { return std::tanh(x); }, {3.5e-7});
  sweep(Elu, [](double x) { return x < 0 ? std::expm1(x) : x; }, {4e-7});
  sweep(Softplus, [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }, {4e-7});
  sweep(Erf, [](double x) { return std::erf(x); }, {5e-7});
  sweep(Gelu, [](double x) { return x < -40 ? 0 : x / 2 * std::erfc(-x / std::sqrt(2.)); },
        {.relative = 0, .ofArgument = 3e-7});
  sweep(Mish, [](double x) { return x * std::tanh(std::log1p(std::exp(x))); }, {.relative = 0, .ofArgument = 5e-7});
  sweep(Sin, [](double x) { return std::sin(x); }, {2e-7, 1e-9});
  sweep(Cos, [](double x) { return std::cos(x); }, {2e-7, 1e-9});
  sweep(Atan, [](double x) { return std::atan(x); }, {2e-7});
  for (const float b : {.3f, 2.f, -3.f, 0.f, 77.7f, 1e9f, -INFINITY, NAN}) {
    sweep(Pow, [&](double x) { return std::pow(x, double{b}); }, {7e-8}, b);
  }
}

TEST_CASE("the functions that saturate reach their limits and stay within them") {
  using Values = std::vector<float>;
  CHECK(mapped(Sigmoid, {-INFINITY, -1e4, -88, 0, 18, INFINITY}) == Values{0, 0, 0, .5, 1, 1});
  CHECK(mapped(Tanh, {-INFINITY, -10, 0, 10, 1e30}) == Values{-1, -1, 0, 1, 1});
  CHECK(mapped(Erf, {-INFINITY, -5, 0, 5}) == Values{-1, -1, 0, 1});
  for (const Function function : {Sigmoid, Tanh, Erf, Sin, Cos}) {
    CHECK(std::ranges::none_of(mapped(function, arguments()), [](float y) { return std::abs(y) > 1; }));
  }
  for (const Function function : {Sigmoid, Exp}) {
    CHECK(std::ranges::none_of(mapped(function, arguments()),
                               [](float y) { return std::fpclassify(y) == FP_SUBNORMAL; }));
  }
}

TEST_CASE("results that a float can hold exactly are exact") {
  using Values = std::vector<float>;
  CHECK(mapped(Pow, {10, -3, 0, 7, 1.5}, 2) == Values{100, 9, 0, 49, 2.25});
  CHECK(mapped(Pow, {4, 81, 1e6}, .5) == Values{2, 9, 1000});
  CHECK(mapped(Exp, {0}) == Values{1});
  CHECK(mapped(Log, {1}) == Values{0});
  CHECK(mapped(Cos, {0}) == Values{1});
}

}  // namespace
}  // namespace pulsify::kernels::testing
