// Importing and planning make and drop small vectors by the million. Blocks of those sizes are kept for the next one.
#include <array>
#include <cstdlib>
#include <new>
#include <utility>

namespace {

constexpr size_t kStep = 16, kMostSmall = 512, kLeastLarge = 1 << 16;
/// Of each size. The rest go back to malloc.
constexpr int kMostKept = 256;

struct Block {
  Block* next;
  int kept;  ///< This one and those behind it.
};

std::array<Block*, kMostSmall / kStep + 1> spare;

void* allocate(size_t size, size_t alignment) {
  // A spare block can lie anywhere, and keep malloc from joining the free memory around it.
  if (size >= kLeastLarge) {
    for (Block*& first : spare)
      while (first) std::free(std::exchange(first, first->next));
  }
  void* block = nullptr;
  if (posix_memalign(&block, alignment, size) != 0) throw std::bad_alloc();
  return block;
}

}  // namespace

void* operator new(size_t size, std::align_val_t alignment) { return allocate(size, static_cast<size_t>(alignment)); }

void* operator new(size_t size) {
  if (size > kMostSmall) return allocate(size, alignof(std::max_align_t));
  const size_t steps = (size + kStep - 1) / kStep;
  Block*& first = spare[steps];
  return first ? std::exchange(first, first->next) : allocate(steps * kStep, alignof(std::max_align_t));
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }

void operator delete(void* block, size_t size) noexcept {
  if (!block || size == 0 || size > kMostSmall) return std::free(block);
  Block*& first = spare[(size + kStep - 1) / kStep];
  const int kept = first ? first->kept : 0;
  if (kept == kMostKept) std::free(block);
  else first = new (block) Block{first, kept + 1};
}
