#include <doctest/doctest.h>

#include "engine/base/limits.h"
#include "engine/plan/packings.h"
#include "tests/engine/graphs.h"

namespace pulsify::testing {
namespace {

std::shared_ptr<const void> packed(Packings& packings, const Tensor& weights, const Ints& how = {}) {
  return packings.find({weights}, how, [] { return std::make_shared<int>(); });
}

TEST_CASE("weights are packed once for each way, if their values are the same to the last") {
  Packings packings;
  const Tensor weights = noise({40, 9}), other = weights.clone();
  other.as<float>().back() += 1;
  const auto first = packed(packings, weights);
  CHECK(packed(packings, weights.clone()) == first);
  CHECK(packed(packings, other) != first);
  CHECK(packed(packings, weights, {1}) != first);
}

TEST_CASE("packed weights that no recent plan has asked for are let go") {
  Packings packings;
  const Tensor used = noise({3}), idle = noise({4});
  const std::weak_ptr kept = packed(packings, used), dropped = packed(packings, idle);
  for (int plan = 0; plan <= limits::kCachedPlans; plan++) {
    packings.age();
    packed(packings, used);
  }
  CHECK(!kept.expired());
  CHECK(dropped.expired());
}

}  // namespace
}  // namespace pulsify::testing
