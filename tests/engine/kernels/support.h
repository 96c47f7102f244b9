// What the kernels' testers share: poisoned buffers, and a slow walk of a nest.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <span>
#include <utility>

#include "engine/base/bytes.h"
#include "engine/base/type.h"
#include "engine/kernels/nest.h"

namespace pulsify::kernels::testing {

using Place = std::array<int32_t, kOperands>;

/// The same numbers between -1 and 1 in a test case, whichever cases ran before it.
inline float randomValue() {
  static uint64_t state = 1;
  static const void* owner = nullptr;
  const void* current = doctest::getContextOptions()->currentTest;
  if (std::exchange(owner, current) != current) state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return static_cast<float>(state >> 40) * 0x1p-23f - 1;
}

inline std::vector<float> randomValues(int count, float scale = 1) {
  std::vector<float> values(count);
  for (float& value : values) value = scale * randomValue();
  return values;
}

/// Memory in which every bit is set, the slack too. As a float that is NaN, so a stray read spoils a result.
class Buffer {
 public:
  explicit Buffer(int size, Type type = Type::Float32) : type_(type), bytes_(size + kReadSlack, std::byte{0xff}) {}

  std::byte* data() { return bytes_.data(); }
  double get(int offset) const { return loadReal(type_, &bytes_.at(offset)); }
  void set(int offset, double value) { storeReal(type_, &bytes_.at(offset), value); }
  bool operator==(const Buffer&) const = default;

  /// The largest difference from `expected`, relative where that is above 1. Infinite if they differ in where they are
  /// not finite, which a stray write brings about.
  double errorFrom(const Buffer& expected) const {
    double worst = 0;
    for (int i = 0; i < static_cast<int>(bytes_.size()); i += bytesOf(type_)) {
      const double got = get(i), wanted = expected.get(i);
      if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
      if (!std::isfinite(got - wanted)) return INFINITY;
      worst = std::max(worst, std::abs(got - wanted) / std::max(1., std::abs(wanted)));
    }
    return worst;
  }

 private:
  Type type_;
  std::vector<std::byte> bytes_;
};

inline void visit(std::span<const Loop> loops, int frames, const std::function<void(Place)>& body, Place at = {}) {
  if (loops.empty()) return body(at);
  for (int turn = 0; turn < loops[0].length(frames); turn++) {
    visit(loops.subspan(1), frames, body, at);
    for (int i = 0; i < kOperands; i++) at[i] += loops[0].strides[i];
  }
}

inline Nest joined(Nest outer, const Nest& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

/// A buffer that ends with the last element that `nest` reaches in `operand`, whose strides are not negative.
inline Buffer bufferFor(const Nest& nest, int frames, int operand, Type type = Type::Float32) {
  int size = bytesOf(type);
  for (const Loop& loop : nest) size += std::max(loop.length(frames) - 1, 0) * loop.strides[operand];
  return Buffer(size, type);
}

/// The same, with random values of up to `scale` in the elements that are reached, and poison between them.
inline Buffer filledFor(const Nest& nest, int frames, int operand, Type type = Type::Float32, double scale = 1) {
  Buffer buffer = bufferFor(nest, frames, operand, type);
  visit(nest, frames,
        [&](Place at) { buffer.set(at[operand], type == Type::Bool ? randomValue() < 0 : scale * randomValue()); });
  return buffer;
}

}  // namespace pulsify::kernels::testing
