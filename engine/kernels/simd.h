// The vectors that every kernel is written over.
//
// They are Clang's own 128-bit vectors, so operators and shuffles need no wrapper. What has no operator is a wasm
// instruction here, with a portable form beside it for the builds that run under sanitizers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

/// For the parts of a loop whose vectors must stay in registers: a call spills them all.
#define PULSIFY_INLINE [[gnu::always_inline]] inline

namespace pulsify::kernels {

inline constexpr int kLanes = 4;
inline constexpr int kFloatBytes = 4;
inline constexpr int kVectorBytes = 16;

template <class T, int Count = kLanes>
using Vector [[gnu::vector_size(Count * sizeof(T))]] = T;

using Floats = Vector<float>;
using Words = Vector<int32_t>;  ///< Also what a comparison gives: all ones in the lanes where it holds.
using Doubles = Vector<double, 2>;

// Memory, at any alignment.

template <class T = Floats>
PULSIFY_INLINE T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
PULSIFY_INLINE void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// Calls `body` with a function that stores the first `count` lanes of a vector, so that several stores share the
/// choice. The count is 1 or more, and means all four if it is more than that.
PULSIFY_INLINE void withLanes(int count, auto body) {
  const auto pair = [](std::byte* to, auto value) { store(to, __builtin_shufflevector(value, value, 0, 1)); };
  if (count >= kLanes) [[likely]]
    return body([](std::byte* to, auto value) { store(to, value); });
  if (count == 1) return body([](std::byte* to, auto value) { store(to, value[0]); });
  body(pair);
  if (count == 3) body([](std::byte* to, auto value) { store(to + 2 * sizeof value[0], value[2]); });
}

PULSIFY_INLINE void storeFirst(void* to, auto value, int count) {
  withLanes(count, [&](auto storeLanes) { storeLanes(static_cast<std::byte*>(to), value); });
}

PULSIFY_INLINE Floats splat(float x) { return Floats{x, x, x, x}; }
PULSIFY_INLINE Doubles splat(double x) { return Doubles{x, x}; }
PULSIFY_INLINE Words splat(int32_t x) { return Words{x, x, x, x}; }
PULSIFY_INLINE Floats loadSplat(const void* from) { return splat(load<float>(from)); }

/// Weak, so that the compiler cannot know the value and turn a load of it into a literal.
template <auto Value>
[[gnu::weak]] extern const auto kStored = Value;  // NOLINT(bugprone-dynamic-static-initializers)

/// `Value` in every lane. V8 rebuilds a vector literal at each use, in up to four instructions; this is one load.
template <auto Value>
PULSIFY_INLINE auto constant() {
  return splat(kStored<Value>);
}

// Single instructions. `lesser` and `greater` give `a` when either operand is NaN. `dotPairs` takes each
// lane for two 16-bit integers, and sums their two products. `bitsOf` gives a bit for each lane of a comparison.

#ifdef __wasm_simd128__
PULSIFY_INLINE Floats lesser(Floats a, Floats b) { return Floats(wasm_f32x4_pmin(Words(a), Words(b))); }
PULSIFY_INLINE Floats greater(Floats a, Floats b) { return Floats(wasm_f32x4_pmax(Words(a), Words(b))); }
PULSIFY_INLINE Floats nearest(Floats x) { return Floats(wasm_f32x4_nearest(Words(x))); }
PULSIFY_INLINE Words truncate(Floats x) { return wasm_i32x4_trunc_sat_f32x4(Words(x)); }
PULSIFY_INLINE Words dotPairs(Words a, Words b) { return wasm_i32x4_dot_i16x8(a, b); }
PULSIFY_INLINE bool any(Words mask) { return wasm_v128_any_true(mask); }
PULSIFY_INLINE uint32_t bitsOf(Words mask) { return wasm_i32x4_bitmask(mask); }
PULSIFY_INLINE Doubles lowHalf(Floats x) { return Doubles(wasm_f64x2_promote_low_f32x4(Words(x))); }
PULSIFY_INLINE Floats toLowHalf(Doubles x) { return Floats(wasm_f32x4_demote_f64x2_zero(Words(x))); }
#else
inline Floats lesser(Floats a, Floats b) { return b < a ? b : a; }
inline Floats greater(Floats a, Floats b) { return a < b ? b : a; }
inline Floats nearest(Floats x) { return __builtin_elementwise_rint(x); }
inline Words truncate(Floats x) {
  const Words inRange = __builtin_convertvector(x > -0x1p31f && x < 0x1p31f ? x : Floats{}, Words);
  return x >= 0x1p31f ? splat(INT32_MAX) : x <= -0x1p31f ? splat(INT32_MIN) : inRange;
}
inline Words dotPairs(Words a, Words b) { return (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16); }
inline bool any(Words mask) { return __builtin_reduce_or(mask) != 0; }
inline uint32_t bitsOf(Words mask) { return __builtin_reduce_or(mask & Words{1, 2, 4, 8}); }
inline Doubles lowHalf(Floats x) { return Doubles{x[0], x[1]}; }
inline Floats toLowHalf(Doubles x) { return Floats{static_cast<float>(x[0]), static_cast<float>(x[1])}; }
#endif

// `madd` is a * b + c, rounded once or twice. `select` takes a comparison's result.

#ifdef __wasm_relaxed_simd__
inline constexpr bool kMaddIsFused = true;
PULSIFY_INLINE Floats madd(Floats a, Floats b, Floats c) {
  return Floats(wasm_f32x4_relaxed_madd(Words(a), Words(b), Words(c)));
}
#else
inline constexpr bool kMaddIsFused = false;
PULSIFY_INLINE Floats madd(Floats a, Floats b, Floats c) { return a * b + c; }
#endif
PULSIFY_INLINE Doubles madd(Doubles a, Doubles b, Doubles c) { return a * b + c; }

PULSIFY_INLINE Floats select(Words mask, Floats a, Floats b) { return Floats((Words(a) & mask) | (Words(b) & ~mask)); }
PULSIFY_INLINE Floats zeroWhere(Words mask, Floats x) { return Floats(Words(x) & ~mask); }

/// A mask of the first one, two or three lanes.
PULSIFY_INLINE Words firstLanes(int count) {
  static constexpr int32_t kMasks[] = {-1, -1, -1, 0, 0, 0};
  return load<Words>(kMasks + 3 - count);
}

PULSIFY_INLINE Words signOf(Floats x) { return Words(x) & constant<INT32_MIN>(); }
PULSIFY_INLINE Floats flipSign(Floats x, Words sign) { return Floats(Words(x) ^ sign); }
PULSIFY_INLINE Floats abs(Floats x) { return __builtin_elementwise_abs(x); }
PULSIFY_INLINE Floats floor(Floats x) { return __builtin_elementwise_floor(x); }
PULSIFY_INLINE Floats ceil(Floats x) { return __builtin_elementwise_ceil(x); }
PULSIFY_INLINE Floats sqrt(Floats x) { return __builtin_elementwise_sqrt(x); }
PULSIFY_INLINE Floats toFloats(Words x) { return __builtin_convertvector(x, Floats); }

/// NaN in `x` stays.
PULSIFY_INLINE Floats clamp(Floats x, Floats low, Floats high) { return lesser(greater(x, low), high); }
/// NaN in either operand gives NaN. On x86 this is a third of the instructions of wasm's own min and max.
PULSIFY_INLINE Floats min(Floats a, Floats b) { return Floats(Words(lesser(a, b)) | (b != b)); }
PULSIFY_INLINE Floats max(Floats a, Floats b) { return Floats(Words(greater(a, b)) | (b != b)); }

// Moving lanes.

/// Lanes 0 to 3 are those of `a`, and 4 to 7 those of `b`.
template <int... Lane>
PULSIFY_INLINE Floats shuffle(Floats a, Floats b) {
  return __builtin_shufflevector(a, b, Lane...);
}

PULSIFY_INLINE Floats evens(Floats a, Floats b) { return shuffle<0, 2, 4, 6>(a, b); }
PULSIFY_INLINE Floats odds(Floats a, Floats b) { return shuffle<1, 3, 5, 7>(a, b); }
PULSIFY_INLINE Floats zipLow(Floats a, Floats b) { return shuffle<0, 4, 1, 5>(a, b); }
PULSIFY_INLINE Floats zipHigh(Floats a, Floats b) { return shuffle<2, 6, 3, 7>(a, b); }
PULSIFY_INLINE Floats reversed(Floats x) { return shuffle<3, 2, 1, 0>(x, x); }

PULSIFY_INLINE Doubles highHalf(Floats x) { return lowHalf(shuffle<2, 3, 2, 3>(x, x)); }
PULSIFY_INLINE Floats joinHalves(Doubles low, Doubles high) {
  return shuffle<0, 1, 4, 5>(toLowHalf(low), toLowHalf(high));
}

/// Four rows become four columns.
PULSIFY_INLINE void transpose(Floats& a, Floats& b, Floats& c, Floats& d) {
  const Floats lowAc = zipLow(a, c), lowBd = zipLow(b, d), highAc = zipHigh(a, c), highBd = zipHigh(b, d);
  a = zipLow(lowAc, lowBd);
  b = zipHigh(lowAc, lowBd);
  c = zipLow(highAc, highBd);
  d = zipHigh(highAc, highBd);
}

/// The four lanes combined, in every lane.
PULSIFY_INLINE Floats foldLanes(Floats x, auto combine) {
  x = combine(x, shuffle<2, 3, 0, 1>(x, x));
  return combine(x, shuffle<1, 0, 3, 2>(x, x));
}

/// body(0), ..., body(Count - 1) with no loop, so that an array of vectors that it indexes lives in registers.
template <int Count>
PULSIFY_INLINE void unroll(auto body) {
#pragma clang loop unroll(full)
  for (int i = 0; i < Count; i++) [[clang::always_inline]]
    body(i);
}

/// body(i, j) for each i below Outer and j below Inner.
template <int Outer, int Inner>
PULSIFY_INLINE void unroll(auto body) {
#pragma clang loop unroll(full)
  for (int i = 0; i < Outer; i++) {
#pragma clang loop unroll(full)
    for (int j = 0; j < Inner; j++) [[clang::always_inline]]
      body(i, j);
  }
}

/// Makes `count` turns, which is 1 or more, in rounds of four: turn(0) to turn(3), then advance(4). The last round
/// advances by as many turns as it had. Most addresses are then a constant away from the last, which takes no
/// instruction. The test after each turn keeps V8 from loading for a whole round at once, which would spill.
///
/// A turn in several `Parts` is turn(i, 0), turn(i, 1) and so on, with a test after each. Loads then come between the
/// multiplications and additions. Where those alternate for long, a Zen 3 reaches only three quarters of its rate.
template <int Parts = 1>
PULSIFY_INLINE void inRounds(int32_t count, auto turn, auto advance) {
  constexpr int kRound = 4;
  // The compiler would drop the tests that it knew to be idle.
  if (Parts > 1) count *= kStored<Parts>;
  for (;; count -= kRound * Parts) {
#pragma clang loop unroll(full)
    for (int i = 0; i < kRound * Parts; i++) {
      [[clang::always_inline]] turn(i / Parts, i % Parts);
      if (count == i + 1) return advance(i / Parts + 1);
    }
    advance(kRound);
  }
}

}  // namespace pulsify::kernels
