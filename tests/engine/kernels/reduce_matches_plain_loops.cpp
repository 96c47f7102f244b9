#include <algorithm>
#include <numeric>

#include "engine/kernels/reduce.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

using enum Reduction;

double reduceSlowly(Reduction reduction, std::vector<double> x) {
  const auto count = static_cast<double>(x.size());
  if (reduction == Product) return std::accumulate(x.begin(), x.end(), 1., std::multiplies{});
  if (reduction < Product) return std::accumulate(x.begin(), x.end(), 0.) / (reduction == Mean ? count : 1);
  if (reduction >= ArgMinLast) std::ranges::reverse(x);
  auto best = std::ranges::find_if(x, [](double value) { return std::isnan(value); });
  const bool least = reduction == Min || reduction == ArgMin || reduction == ArgMinLast;
  if (best == x.end()) best = least ? std::ranges::min_element(x) : std::ranges::max_element(x);
  if (!givesIndex(reduction)) return *best;
  return reduction >= ArgMinLast ? x.end() - best - 1 : best - x.begin();
}

/// Strides come in elements. The values are whole numbers, so that sums are exact and extremes tie.
void check(Reducing job, bool withNan = false) {
  const Type resultType = givesIndex(job.reduction) ? Type::Int64 : job.type;
  for (Nest* nest : {&job.kept, &job.reduced}) {
    for (Loop& loop : *nest)
      loop.strides = {loop.strides[0] * bytesOf(resultType), loop.strides[1] * bytesOf(job.type)};
  }
  const Nest all = joined(job.kept, job.reduced);
  Buffer operand = bufferFor(all, 2, 1, job.type), result = bufferFor(job.kept, 2, 0, resultType), expected = result;
  visit(all, 2,
        [&](Place at) { operand.set(at[1], withNan && randomValue() > .9 ? NAN : std::round(9 * randomValue())); });
  visit(job.kept, 2, [&](Place kept) {
    std::vector<double> values;
    visit(job.reduced, 0, [&](Place at) { values.push_back(operand.get(at[1])); }, kept);
    expected.set(kept[0], reduceSlowly(job.reduction, values));
  });
  reduce(job, {result.data(), operand.data()}, 2);
  CHECK(result.errorFrom(expected) < 1.2e-7);
}

TEST_CASE("a reduction is right along and across contiguous loops, and spreads NaN") {
  for (const Reduction reduction : {Sum, Mean, Min, Max, ArgMin, ArgMax, ArgMinLast, ArgMaxLast}) {
    for (const Type type : {Type::Float32, Type::Float64, Type::Int8}) {
      if (type == Type::Int8 && reduction == Sum) continue;
      for (const int kept : {1, 3, 4, 6, 16, 37}) {
        for (const int count : {1, 2, 3, 7, 8, 9, 14, 33, type == Type::Float32 ? 531 : 5}) {
          INFO("reduction ", static_cast<int>(reduction), ", ", nameOf(type), ", kept ", kept, ", count ", count);
          const Loop frames{0, 1, {2 * kept, 3 * kept * count}};
          const bool withNan = isFloat(type) && kept % 3 == 0;
          check({reduction, type, {frames, {kept, 0, {1, count}}}, {{count, 0, {0, 1}}}}, withNan);
          check({reduction, type, {frames, {kept, 0, {1, 1}}}, {{count, 0, {0, kept + 1}}}}, withNan);
          check({reduction, type, {frames, {kept, 0, {2, 1}}}, {{count, 0, {0, kept}}}});
          if (givesIndex(reduction)) continue;
          check({reduction, type, {frames, {kept, 0, {1, 2}}}, {{3, 0, {0, 50}}, {count, 0, {0, 1}}}});
          check({reduction, type, {frames, {kept, 0, {1, 1}}}, {{2, 0, {0, 90}}, {count, 0, {0, 40}}}}, withNan);
        }
      }
    }
  }
  for (const Type type : {Type::Float32, Type::Int64}) {
    for (const Reduction reduction : {Sum, Product}) check({reduction, type, {{5, 0, {1, 6}}}, {{6, 0, {0, 1}}}});
  }
}

TEST_CASE("a reduction of nothing gives its identity") {
  const auto identity = [](Reduction reduction, Type type) {
    Buffer result(8, type);
    reduce({reduction, type, {{}}, {{0, 0, {0, 4}}, {3, 0, {0, 4}}}}, {result.data(), result.data()}, 0);
    return result.get(0);
  };
  CHECK(identity(Sum, Type::Float32) == 0);
  CHECK(identity(Mean, Type::Int32) == 0);
  CHECK(identity(Product, Type::Float32) == 1);
  CHECK(identity(Min, Type::Float32) == INFINITY);
  CHECK(identity(Max, Type::Float32) == -INFINITY);
  CHECK(identity(Min, Type::Uint16) == 65535);
  CHECK(identity(Max, Type::Int8) == -128);
  CHECK(identity(Min, Type::Bool) == 1);
  CHECK(identity(Max, Type::Bool) == 0);
}

TEST_CASE("a mean of a million terms keeps Float32's accuracy") {
  constexpr int kCount = 1'000'000;
  Buffer operand(4 * kCount), result(4);
  for (int i = 0; i < kCount; i++) operand.set(4 * i, .1);
  for (const int stride : {4, 0}) {
    reduce({Mean, Type::Float32, {{}}, {{kCount, 0, {0, stride}}}}, {result.data(), operand.data()}, 0);
    CHECK(std::abs(result.get(0) / .1 - 1) < 5e-7);
  }
}

TEST_CASE("a running sum carries on from call to call") {
  for (const auto [type, decay] :
       {std::pair{Type::Float32, 1.}, {Type::Float32, .9}, {Type::Float64, .5}, {Type::Int32, 1.}}) {
    for (const int lanes : {1, 4, 11}) {
      for (const int step : {1, 2}) {
        const int bytes = bytesOf(type);
        const Accumulating job{
            type, decay, {0, 1, {lanes * bytes, lanes * step * bytes}}, {{lanes, 0, {bytes, step * bytes, 8}}}};
        const Nest all = joined({job.steps}, job.lanes);
        Buffer operand = filledFor(all, 6, 1, type, 100), result = bufferFor(all, 6, 0, type), expected = result;
        std::vector<double> state(lanes), sums(lanes);
        for (int call = 0; call < 2; call++) {
          visit(all, 6,
                [&](Place at) { expected.set(at[0], sums[at[2] / 8] = decay * sums[at[2] / 8] + operand.get(at[1])); });
          accumulate(job, {result.data(), operand.data(), reinterpret_cast<std::byte*>(state.data())}, 6);
          CHECK(result.errorFrom(expected) < 1e-12);
        }
      }
    }
  }
}

TEST_CASE("a decaying sum reaches zero, and is never subnormal") {
  std::vector<float> silence(5 + kReadSlack), result(5 * 200);
  std::vector<double> state(5, 1);
  const auto bytes = [](auto& values) { return reinterpret_cast<std::byte*>(values.data()); };
  accumulate({Type::Float32, .5, {200, 0, {20, 0}}, {{5, 0, {4, 4, 8}}}}, {bytes(result), bytes(silence), bytes(state)},
             0);
  CHECK(std::ranges::none_of(result, [](float x) { return std::fpclassify(x) == FP_SUBNORMAL; }));
  CHECK(result[5 * 99] == 0x1p-100f);
  CHECK(state == std::vector<double>(5, 0));
}

}  // namespace
}  // namespace pulsify::kernels::testing
