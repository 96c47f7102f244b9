#include "engine/plan/arena.h"

#include <algorithm>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/base/integers.h"

namespace pulsify {

int64_t packArena(std::span<Lifetime*> buffers) {
  // Looking at only so many gaps keeps the time linear in graphs where very many buffers are alive at once.
  constexpr int kMostGaps = 256;
  std::vector<const Lifetime*> alive;  // By offset.
  int64_t size = 0;
  for (Lifetime* buffer : buffers) {
    const auto recent = alive.end() - std::min(sizeOf(alive), kMostGaps) - alive.begin();
    alive.erase(
        std::remove_if(alive.begin() + recent, alive.end(), [&](auto* other) { return other->last < buffer->first; }),
        alive.end());
    const auto endOf = [](const Lifetime* other) { return roundUp(other->offset + other->bytes, kCacheLine); };
    auto next = alive.begin() + recent;
    buffer->offset = recent ? endOf(next[-1]) : 0;
    for (; next != alive.end() && buffer->offset + buffer->bytes > (*next)->offset; ++next)
      buffer->offset = endOf(*next);
    alive.insert(next, buffer);
    size = std::max(size, endOf(buffer));
  }
  return size;
}

}  // namespace pulsify
