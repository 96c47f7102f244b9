// Walking a loop nest. The offsets of all four operands are one vector, so a step is one addition.
#pragma once

#include <algorithm>
#include <span>

#include "engine/kernels/nest.h"
#include "engine/kernels/simd.h"

namespace pulsify::kernels {

/// Bytes from each operand's first element.
using Offsets = Vector<int32_t, kOperands>;

/// Some of a nest's loops. Unlike a span it needs no division to be made.
struct Loops {
  Loops(const Nest& nest) : begin(nest.data()), end(std::to_address(nest.end())) {}
  Loops(const Loop* begin, const Loop* end) : begin(begin), end(end) {}

  bool empty() const { return begin == end; }
  const Loop& innermost() const { return end[-1]; }
  Loops outer() const { return {begin, end - 1}; }

  const Loop *begin, *end;
};

PULSIFY_INLINE Offsets stridesOf(const Loop& loop) { return load<Offsets>(loop.strides.data()); }
/// One lane of offsets that are in memory, without the load of the whole vector that subscripting makes.
PULSIFY_INLINE int32_t offsetOf(const Offsets& at, int operand) {
  return load<int32_t>(reinterpret_cast<const int32_t*>(&at) + operand);
}

PULSIFY_INLINE Pointers moved(Pointers pointers, Offsets by) {
  unroll<kOperands>([&](int i) { pointers[i] += by[i]; });
  return pointers;
}

/// Sets `at` to the place of turn number `turn` of the loops. False if there are not that many.
PULSIFY_INLINE bool locate(Loops loops, int32_t frames, uint32_t turn, Offsets& at) {
  if (loops.empty()) return false;
  at = Offsets{};
  for (const Loop* loop = &loops.innermost(); loop != loops.begin; loop--) {
    const uint32_t length = loop->length(frames);
    at += stridesOf(*loop) * static_cast<int32_t>(turn % length);
    turn /= length;
  }
  at += stridesOf(*loops.begin) * static_cast<int32_t>(turn);
  return turn < static_cast<uint32_t>(loops.begin->length(frames));
}

/// Calls body(offsets) at the start of each run of the innermost loop.
PULSIFY_INLINE void forEachRun(Loops loops, int32_t frames, auto body) {
  Offsets at{};
  uint32_t turn = 0;
  do [[clang::always_inline]] body(at);
  while (locate(loops.outer(), frames, ++turn, at));
}

/// Calls body(offsets) at each turn of the loops, in order.
PULSIFY_INLINE void forEachTurn(Loops loops, int32_t frames, auto body) {
  const Offsets step = stridesOf(loops.innermost());
  const int32_t length = loops.innermost().length(frames);
  forEachRun(loops, frames, [&](Offsets at) {
    for (int32_t left = length; left > 0; left--, at += step) [[clang::always_inline]]
      body(at);
  });
}

/// Calls body(span of offsets) for the turns of the loops, `Size` at a time.
template <int Size>
PULSIFY_INLINE void forEachChunk(Loops loops, int32_t frames, auto body) {
  const Offsets step = stridesOf(loops.innermost());
  const int32_t length = loops.innermost().length(frames);
  // The list grows four turns at a time, and past its end, where the next chunk then finds its start.
  std::array<Offsets, Size + 4> chunk;
  Offsets at{};
  uint32_t run = 0;
  for (int32_t left = length; left;) {
    size_t count = 0;
    do {
      const size_t end = std::min<size_t>(count + left, Size);
      left -= end - count;
      for (size_t i = count; i <= end; i += 4) unroll<4>([&](int k) { chunk[i + k] = at, at += step; });
      at = chunk[end];
      count = end;
      if (!left && locate(loops.outer(), frames, ++run, at)) left = length;
    } while (left && count < Size);
    [[clang::always_inline]] body(std::span<const Offsets>(chunk.data(), count));
  }
}

/// The two innermost loops of a nest, at one turn of the others.
struct Plane {
  const Pointers& pointers;
  Offsets at;
  const Loop &outer, &inner;
  int32_t rows, columns;

  std::byte* start(int operand) const { return pointers[operand] + at[operand]; }
};

/// The Kernel that runs `Body` on each plane. Short rows then cost a jump each, not a call.
template <void (*Body)(const Plane&)>
void overPlanes(const Nest& nest, const Pointers& pointers, int32_t frames) {
  static constexpr Loop kOnce;
  const Loops rows = Loops(nest).outer();
  const Loop &inner = nest.back(), &outer = rows.empty() ? kOnce : rows.innermost();
  Plane plane{pointers, {}, outer, inner, outer.length(frames), inner.length(frames)};
  uint32_t turn = 0;
  do [[clang::always_inline]] Body(plane);
  while (!rows.empty() && locate(rows.outer(), frames, ++turn, plane.at));
}

}  // namespace pulsify::kernels
