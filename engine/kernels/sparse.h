// One row times a matrix, skipping the row's zeros. After a ReLU that is half of the work or more.
//
// Each tap's weights lie together, so those that are skipped are never fetched, and the others are read from end to
// end. The sums are then too many for registers, so a few taps share each trip through them.
#pragma once

#include "engine/kernels/tile.h"

namespace pulsify::kernels::tiles {

/// An element of the row, and its weights.
struct Term {
  float value;
  const std::byte* weights;
};

/// Adds the terms of `count` neighbouring elements, for those that are not zero. Returns the list's new end.
PULSIFY_INLINE Term* listTerms(Term* end, const std::byte* from, int32_t count, const std::byte* weights,
                               int32_t stride) {
  constexpr int kAtOnce = 64;
  for (; count > 0; count -= kAtOnce, from += kAtOnce * kFloatBytes, weights += kAtOnce * stride) {
    const int32_t length = std::min(count, kAtOnce);
    uint64_t left = 0;
    for (int32_t i = 0; i < length; i += 4 * kLanes) {
      uint32_t bits = 0;
      unroll<4>([&](int v) { bits |= bitsOf(load(from + (i + v * kLanes) * kFloatBytes) != Floats{}) << v * kLanes; });
      left |= uint64_t{bits} << i;
    }
    for (left &= UINT64_MAX >> (kAtOnce - length); left; left &= left - 1) {
      const int i = std::countr_zero(left);
      *end++ = {load<float>(from + i * kFloatBytes), weights + i * stride};
    }
  }
  return end;
}

/// sums[v] = the sum over k of row[taps[k]] * weights[k][v], for each vector of the job's columns. The weights end in
/// a further tap of zeros.
[[gnu::noinline]] inline void sumSparsely(Floats* sums, const Product& job, const std::byte* row,
                                          const std::byte* weights) {
  constexpr int kTogether = 6;
  const int32_t vectors = vectorsOf(job.columns), stride = vectors * kVectorBytes;
  std::array<Term, kMostSparse + kTogether> terms;
  Term* end = terms.data();
  for (size_t k = 0; k < job.taps.size(); k += job.run)
    end = listTerms(end, row + job.taps[k], job.run, weights + k * stride, stride);
  for (int32_t v = 0; v < vectors; v++) sums[v] = Floats{};
  unroll<kTogether - 1>([&](int i) { end[i] = {0, weights + job.taps.size() * stride}; });
  for (const Term* term = terms.data(); term < end; term += kTogether) {
    Floats x[kTogether], *to = sums;
    const std::byte* from[kTogether];
    unroll<kTogether>([&](int i) { x[i] = splat(term[i].value), from[i] = term[i].weights; });
    const auto addVector = [&](int v, int) {
      Floats sum = to[v];
      unroll<kTogether>([&](int i) { sum = madd(x[i], load(from[i] + v * kVectorBytes), sum); });
      to[v] = sum;
    };
    inRounds(vectors, addVector, [&](int32_t count) {
      to += count;
      unroll<kTogether>([&](int i) { from[i] += count * kVectorBytes; });
    });
  }
}

}  // namespace pulsify::kernels::tiles
