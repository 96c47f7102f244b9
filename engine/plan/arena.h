// Gives scratch buffers their places, so that those whose lives do not overlap share memory.
#pragma once

#include <cstdint>
#include <span>

namespace pulsify {

struct Lifetime {
  int64_t bytes = 0;
  int first = -1, last = -1;  ///< The steps that use the buffer; -1 if none does.
  int64_t offset = 0;
};

/// Takes buffers in the order of their first use. Sets each offset, the lowest that is free, and returns the total
/// size.
int64_t packArena(std::span<Lifetime*> buffers);

}  // namespace pulsify
