// Hashes that put things which may be equal into one bucket, where they are then compared.
#pragma once

#include <algorithm>

#include "engine/base/tensor.h"

namespace pulsify {

/// Of the entries in a bucket, only the latest few are compared, which keeps time linear whatever the hashes are.
inline constexpr int kMostCompared = 16;

struct Hash {
  uint64_t value = 0;

  void mix(uint64_t more) { value = (value ^ more) * 0x9e3779b97f4a7c15U + (value >> 29); }
  /// Its size and its first bytes.
  void mix(const Tensor& tensor) {
    const std::span<const std::byte> bytes = tensor.bytes();
    mix(bytes.size());
    for (const std::byte byte : bytes.first(std::min<size_t>(bytes.size(), 32))) mix(static_cast<uint64_t>(byte));
  }
};

}  // namespace pulsify
