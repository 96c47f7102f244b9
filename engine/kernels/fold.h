// Running sums and extremes on vectors, for the kernels that reduce.
#pragma once

#include <algorithm>
#include <functional>

#include "engine/kernels/maths.h"

namespace pulsify::kernels {

/// The terms that a lane adds up in Float32 before they move on to Float64.
inline constexpr int32_t kShortSum = 32;

/// Four running sums. `settle` must follow at most kShortSum terms.
struct Sums {
  static Floats identity() { return Floats{}; }
  static Floats combine(Floats a, Floats b) { return a + b; }

  void settle(Floats partial) {
    low += lowHalf(partial);
    high += highHalf(partial);
  }
  Floats each(double scale) const { return joinHalves(low * scale, high * scale); }
  float all(double scale) const {
    const Doubles pair = low + high;
    return static_cast<float>((pair[0] + pair[1]) * scale);
  }

  Doubles low{}, high{};
};

/// Four running minima or maxima, with the same interface.
template <Floats (*Pick)(Floats, Floats), float Identity>
struct Extremes {
  static Floats identity() { return constant<Identity>(); }
  static Floats combine(Floats a, Floats b) { return Pick(a, b); }

  void settle(Floats partial) { best = Pick(best, partial); }
  Floats each(double) const { return best; }
  float all(double) const { return foldLanes(best, Pick)[0]; }

  Floats best = identity();
};

using Minima = Extremes<min, kInfinity>;
using Maxima = Extremes<max, -kInfinity>;

/// Adds `count` contiguous elements to `total`, as `term` makes them.
template <class Total, class Term = std::identity>
PULSIFY_INLINE void foldRun(Total& total, const std::byte* from, int32_t count, Term term = {}) {
  while (count >= 2 * kLanes) {
    Floats even = Total::identity(), odd = even;
    const int32_t block = std::min(count & -(2 * kLanes), kShortSum * 2 * kLanes);
    for (const std::byte* end = from + block * kFloatBytes; from != end; from += 2 * kVectorBytes) {
      even = Total::combine(even, term(load(from)));
      odd = Total::combine(odd, term(load(from + kVectorBytes)));
    }
    total.settle(Total::combine(even, odd));
    count -= block;
  }
  if (count & kLanes) total.settle(term(load(from)));
  if (const int32_t rest = count & (kLanes - 1)) {
    total.settle(select(firstLanes(rest), term(load(from + (count - rest) * kFloatBytes)), Total::identity()));
  }
}

}  // namespace pulsify::kernels
