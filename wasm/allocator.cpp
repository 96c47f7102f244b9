// Importing and planning make and drop small vectors by the million. Blocks of those sizes are kept for the next one.
#include <array>
#include <cstdlib>
#include <new>
#include <utility>

namespace {

constexpr size_t kStep = 16, kLargest = 512;
/// Of each size. The rest go back to malloc, which can join them.
constexpr int kMostKept = 256;

struct Block {
  Block* next;
  int kept;  ///< This one and those behind it.
};

std::array<Block*, kLargest / kStep + 1> spare;

}  // namespace

void* operator new(size_t size) {
  if (size <= kLargest) {
    const size_t steps = (size + kStep - 1) / kStep;
    if (Block* block = spare[steps]) return std::exchange(spare[steps], block->next);
    size = steps * kStep;
  }
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, size_t size) noexcept {
  if (!block || size - 1 >= kLargest) return std::free(block);
  Block*& first = spare[(size + kStep - 1) / kStep];
  const int kept = first ? first->kept : 0;
  if (kept == kMostKept) std::free(block);
  else first = new (block) Block{first, kept + 1};
}
