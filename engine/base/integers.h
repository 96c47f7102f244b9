// Arithmetic on sizes. A model chooses them, so none of it may overflow.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace pulsify {

using Ints = std::vector<int64_t>;
using Axes = std::vector<int>;

/// These throw Code::Limit on overflow.
int64_t checkedAdd(int64_t a, int64_t b);
int64_t checkedMultiply(int64_t a, int64_t b);
int64_t product(std::span<const int64_t> factors);

/// For a positive divisor.
constexpr int64_t floorDiv(int64_t a, int64_t divisor) { return a / divisor - (a % divisor < 0); }
constexpr int64_t ceilDiv(int64_t a, int64_t divisor) { return a / divisor + (a % divisor > 0); }
constexpr int64_t roundUp(int64_t a, int64_t multiple) { return ceilDiv(a, multiple) * multiple; }

/// from, from + 1, ..., to - 1.
Axes axesBetween(int from, int to);
bool contains(const Axes& axes, int axis);
Axes inverseOf(const Axes& permutation);

/// The length of a container, as the signed type that axes and wires have.
constexpr int sizeOf(const auto& container) { return static_cast<int>(container.size()); }

/// values[order[0]], values[order[1]], ...
template <class T>
std::vector<T> permuted(const std::vector<T>& values, const Axes& order) {
  std::vector<T> result;
  result.reserve(order.size());
  for (const int i : order) result.push_back(values[i]);
  return result;
}

}  // namespace pulsify
