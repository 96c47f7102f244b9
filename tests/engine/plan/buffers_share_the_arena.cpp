#include <doctest/doctest.h>

#include <random>

#include "engine/base/bytes.h"
#include "engine/plan/arena.h"

namespace pulsify {
namespace {

int64_t pack(std::vector<Lifetime>& buffers) {
  std::vector<Lifetime*> list;
  for (Lifetime& buffer : buffers) list.push_back(&buffer);
  return packArena(list);
}

TEST_CASE("buffers that are alive together never overlap") {
  std::mt19937 random(2);
  for (const int longestLife : {3, 40, 900}) {
    std::vector<Lifetime> buffers;
    for (int step = 0; step < 1000; step++)
      buffers.push_back({static_cast<int64_t>(random() % 500), step, step + static_cast<int>(random() % longestLife)});
    const int64_t size = pack(buffers);
    int faults = 0;
    for (const Lifetime& a : buffers) {
      faults += a.offset % kCacheLine != 0 || a.offset + a.bytes > size;
      for (const Lifetime& b : buffers)
        faults +=
            a.first < b.first && b.first <= a.last && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
    }
    CHECK(faults == 0);
  }
}

TEST_CASE("a chain of any length needs two buffers") {
  std::vector<Lifetime> buffers;
  for (int step = 0; step < 100; step++) buffers.push_back({1024, step, step + 1});
  CHECK(pack(buffers) == 2048);
}

}  // namespace
}  // namespace pulsify
