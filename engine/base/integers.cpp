#include "engine/base/integers.h"

#include <algorithm>

#include "engine/base/error.h"

namespace pulsify {

int64_t checkedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail(Code::Limit, "the size {} + {} is past 64 bits", a, b);
  return sum;
}

int64_t checkedMultiply(int64_t a, int64_t b) {
  // The general check needs a 128-bit product, which wasm lacks.
  if (a == static_cast<int32_t>(a) && b == static_cast<int32_t>(b)) return a * b;
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) fail(Code::Limit, "the size {} x {} is past 64 bits", a, b);
  return result;
}

int64_t product(std::span<const int64_t> factors) {
  int64_t result = 1;
  for (const int64_t factor : factors) result = checkedMultiply(result, factor);
  return result;
}

Axes axesBetween(int from, int to) {
  Axes axes;
  axes.reserve(std::max(to - from, 0));
  for (int axis = from; axis < to; axis++) axes.push_back(axis);
  return axes;
}

bool contains(const Axes& axes, int axis) { return std::ranges::find(axes, axis) != axes.end(); }

Axes inverseOf(const Axes& permutation) {
  Axes inverse(permutation.size());
  for (int i = 0; i < sizeOf(permutation); i++) inverse[permutation[i]] = i;
  return inverse;
}

}  // namespace pulsify
