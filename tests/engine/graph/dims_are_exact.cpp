#include <doctest/doctest.h>

#include <random>

#include "engine/base/error.h"
#include "engine/graph/dim.h"

namespace pulsify {
namespace {

/// A Dim beside its values, worked out in plain integers.
struct Sampled {
  Dim dim;
  Ints values;
};

constexpr int kSamples = 3000;

Sampled combine(const Sampled& a, const Sampled& b, std::mt19937& random) {
  const int64_t k = 1 + random() % 5, shift = static_cast<int64_t>(random() % 21) - 10;
  const int kind = static_cast<int>(random() % 6);
  const auto apply = [&](const auto& x, const auto& y) {
    using std::max, std::min;
    return std::array{
        x + y, x * k + shift, floorDiv(x + shift, k), ceilDiv(x - y, k), min(x, y + shift), max(x + shift, y)}[kind];
  };
  Sampled result{apply(a.dim, b.dim)};
  for (int time = 0; time < kSamples; time++) result.values.push_back(apply(a.values[time], b.values[time]));
  return result;
}

bool isDescribedBy(const Ints& values, const Dim& dim) {
  const Trend trend = dim.trend().value_or(Trend{kSamples});
  for (int64_t time = 0; time < kSamples; time++) {
    const auto value = static_cast<double>(values[time]);
    if (dim.at(time) != values[time] || value < dim.least() || value > dim.most()) return false;
    if (time >= trend.from + trend.period && values[time] - values[time - trend.period] != trend.step) return false;
  }
  return true;
}

TEST_CASE("a dim has the values, the bounds and the trend of its expression") {
  std::mt19937 random(1);
  for (int round = 0; round < 100; round++) {
    std::vector<Sampled> pool{{Dim::time()}, {7, Ints(kSamples, 7)}};
    for (int time = 0; time < kSamples; time++) pool[0].values.push_back(time);
    for (int i = 0; i < 8; i++) {
      pool.push_back(combine(pool[pool.size() - 1 - random() % 2], pool[random() % pool.size()], random));
      INFO(text("{}", pool.back().dim));
      REQUIRE(isDescribedBy(pool.back().values, pool.back().dim));
    }
  }
}

TEST_CASE("lengths are compared over one period") {
  const Dim time = Dim::time(), half = floorDiv(time, 2);
  CHECK(agree(half + ceilDiv(time, 2), time));
  CHECK(floorDiv(half, 3) == floorDiv(time, 6));
  CHECK_FALSE(agree(half * 2, time));
  CHECK(meet(half * 2, time));
  CHECK_FALSE(meet(half * 2 + 2, time));
  CHECK(neverBelow(time, half * 2));
  CHECK_FALSE(neverShrinks(time - (time - floorDiv(time, 4) * 4) * 2));
  CHECK(min(time, 5).eventually() == 5);
  CHECK(min(time, 1).settled() == 1);
  CHECK_FALSE(min(time, 2).settled().isConstant());
  CHECK(min(time, 1'000'000'000) == time);
}

TEST_CASE("a dim counts past 32 bits, and refuses to overflow 64") {
  CHECK(floorDiv(Dim::time() * 160 + 7, 441).at(int64_t{441} << 33) == int64_t{160} << 33);
  CHECK_THROWS_AS(Dim::time() * INT64_MAX * 2, Error);
}

}  // namespace
}  // namespace pulsify
