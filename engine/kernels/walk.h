// Walking a loop nest. The offsets of all four operands are one vector, so a step is one addition.
#pragma once

#include <span>

#include "engine/kernels/nest.h"
#include "engine/kernels/simd.h"

namespace pulsify::kernels {

/// Bytes from each operand's first element.
using Offsets = Vector<int32_t, kOperands>;
using Loops = std::span<const Loop>;

PULSIFY_INLINE Offsets stridesOf(const Loop& loop) { return load<Offsets>(loop.strides.data()); }
PULSIFY_INLINE Loops outerLoopsOf(Loops loops) { return loops.first(loops.size() - 1); }

/// Sets `at` to the place of turn number `turn` of the loops. False if there are not that many.
PULSIFY_INLINE bool locate(Loops loops, int32_t frames, uint32_t turn, Offsets& at) {
  if (loops.empty()) return false;
  at = Offsets{};
#pragma clang loop unroll(disable)
  for (const Loop* loop = &loops.back(); loop != loops.data(); loop--) {
    const uint32_t length = loop->length(frames);
    at += stridesOf(*loop) * static_cast<int32_t>(turn % length);
    turn /= length;
  }
  at += stridesOf(loops[0]) * static_cast<int32_t>(turn);
  return turn < static_cast<uint32_t>(loops[0].length(frames));
}

/// Calls body(offsets) at the start of each run of the innermost loop.
PULSIFY_INLINE void forEachRun(Loops loops, int32_t frames, auto body) {
  Offsets at{};
  uint32_t turn = 0;
  do [[clang::always_inline]] body(at);
  while (locate(outerLoopsOf(loops), frames, ++turn, at));
}

/// Calls body(offsets) at each turn of the loops, in order.
PULSIFY_INLINE void forEachTurn(Loops loops, int32_t frames, auto body) {
  const Offsets step = stridesOf(loops.back());
  const int32_t length = loops.back().length(frames);
  forEachRun(loops, frames, [&](Offsets at) {
#pragma clang loop unroll(disable)
    for (int32_t left = length; left > 0; left--, at += step) [[clang::always_inline]]
      body(at);
  });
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
  const Loops rows = outerLoopsOf(nest);
  const Loop &inner = nest.back(), &outer = rows.empty() ? kOnce : rows.back();
  Plane plane{pointers, {}, outer, inner, outer.length(frames), inner.length(frames)};
  uint32_t turn = 0;
  do [[clang::always_inline]] Body(plane);
  while (rows.size() > 1 && locate(outerLoopsOf(rows), frames, ++turn, plane.at));
}

}  // namespace pulsify::kernels
