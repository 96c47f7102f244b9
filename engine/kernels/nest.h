// Loop nests: how every kernel is told where its operands lie.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace pulsify::kernels {

inline constexpr int kOperands = 4;

/// The first element of each operand. Operand 0 is the result.
using Pointers = std::array<std::byte*, kOperands>;

/// One loop. Its length may depend on the number of frames that a stream has ready.
struct Loop {
  int32_t count = 1;
  int32_t perFrame = 0;
  std::array<int32_t, kOperands> strides{};  ///< In bytes; zero and negative ones too.

  int32_t length(int32_t frames) const { return count + perFrame * frames; }
};

/// Outermost first, and never empty. Loops that can be merged are, and no loop of a nest that runs has length 0.
using Nest = std::vector<Loop>;

/// A kernel that needs nothing but its loops.
using Kernel = void (*)(const Nest&, const Pointers&, int32_t frames);

}  // namespace pulsify::kernels
