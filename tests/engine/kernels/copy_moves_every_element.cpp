#include <algorithm>

#include "engine/kernels/copy.h"
#include "tests/engine/kernels/support.h"

namespace pulsify::kernels::testing {
namespace {

constexpr std::array kTypes = {Type::Int8, Type::Int16, Type::Int32, Type::Float64};

/// The outermost loop is made to depend on the frames.
bool copiesRight(Type type, Nest nest, int resultStart = 0) {
  const int frames = std::exchange(nest[0].count, 0);
  nest[0].perFrame = 1;
  Buffer source = filledFor(nest, frames, 1, type, 1e9), result = bufferFor(nest, frames, 0, type), expected = result;
  if (resultStart) nest.back().strides[0] *= -1;
  visit(nest, frames, [&](Place at) { expected.set(resultStart + at[0], source.get(at[1])); });
  prepareCopy(bytesOf(type), nest)(nest, {result.data() + resultStart, source.data()}, frames);
  return result == expected;
}

/// The result is dense but for `gap` after each row. The source has its axes in the given order, innermost first.
Nest permuting(int bytes, std::array<int, 3> counts, std::array<int, 3> order, int gap) {
  Nest nest(3);
  for (int i = 0, resultStride = bytes, sourceStride = bytes; i < 3; i++) {
    nest[2 - i].count = counts[2 - i];
    nest[2 - i].strides[0] = std::exchange(resultStride, resultStride * (counts[2 - i] + gap));
    nest[order[i]].strides[1] = std::exchange(sourceStride, sourceStride * (counts[order[i]] + gap));
  }
  return nest;
}

TEST_CASE("a copy is right for every order of three axes") {
  for (const Type type : kTypes) {
    for (const int rows : {1, 2, 3, 4, 5, 8, 67}) {
      for (const int columns : {1, 2, 3, 4, 7, 16, 66}) {
        std::array order = {0, 1, 2};
        do {
          INFO(bytesOf(type), " bytes, ", rows, " by ", columns, ", order ", order[0], order[1], order[2]);
          for (const int gap : {0, 1})
            CHECK(copiesRight(type, permuting(bytesOf(type), {3, rows, columns}, order, gap)));
        } while (std::ranges::next_permutation(order).found);
      }
    }
  }
}

TEST_CASE("a copy is right for runs, fills, steps and reversals of every length") {
  for (const Type type : kTypes) {
    const int bytes = bytesOf(type);
    for (int count = 1; count < 1500; count += count < 70 ? 1 : 237) {
      for (const int step : {0, 1, 2, 3}) {
        INFO(bytes, " bytes, count ", count, ", step ", step);
        const Loop run{count, 0, {bytes, step * bytes}}, rows{3, 0, {(count + 1) * bytes, 3 * count * bytes}};
        CHECK(copiesRight(type, {run}));
        CHECK(copiesRight(type, {rows, run}));
        CHECK(copiesRight(type, {rows, run}, (count - 1) * bytes));
      }
    }
  }
}

TEST_CASE("a gather takes elements or runs, and names the first index that is out of range") {
  for (const Type type : kTypes) {
    for (const int run : {1, 3, 20}) {
      for (const int step : {1, 2}) {
        const int bytes = bytesOf(type);
        const GatherAxis axis{bytes, 5, run * step * bytes};
        const Nest nest{{0, 1, {run * bytes, 0, 8}}, {run, 0, {bytes, step * bytes, 0}}};
        std::array<int64_t, 7> indices = {4, -5, 2, -1, 5, -6, INT64_MIN};
        Buffer source = filledFor({{5 * run * step, 0, {0, bytes}}}, 0, 1, type, 100);
        Buffer result = bufferFor(nest, 7, 0, type), expected = result;
        visit(nest, 4,
              [&](Place at) { expected.set(at[0], source.get(at[1] + (indices[at[2] / 8] + 5) % 5 * axis.stride)); });
        const Pointers pointers{result.data(), source.data(), reinterpret_cast<std::byte*>(indices.data())};
        CHECK(gather(axis, nest, pointers, 4) == nullptr);
        CHECK(result == expected);
        CHECK(gather(axis, nest, pointers, 7) == &indices[4]);
      }
    }
  }
}

}  // namespace
}  // namespace pulsify::kernels::testing
