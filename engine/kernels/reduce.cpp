// Float32 has two vector paths: the lanes lie along a contiguous reduced loop, or else across four results.
#include "engine/kernels/reduce.h"

#include <algorithm>
#include <utility>

#include "engine/kernels/fold.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

using enum Reduction;

int64_t termsOf(const Reducing& job) {
  int64_t count = 1;
  for (const Loop& loop : job.reduced) count *= loop.count;
  return count;
}

template <class Total>
[[gnu::noinline]] void reduceAlong(const Reducing& job, const Pointers& pointers, int32_t frames, double scale) {
  const int32_t count = job.reduced.back().count;
  forEachTurn(job.kept, frames, [&](Offsets kept) {
    Total total;
    forEachRun(job.reduced, 0, [&](Offsets at) { foldRun(total, pointers[1] + kept[1] + at[1], count); });
    store(pointers[0] + kept[0], total.all(scale));
  });
}

/// The offsets of all the terms, where they are as few as a pool's; or none.
using Window = std::span<const int32_t>;

/// Reduces `Vectors` * 4 neighbours along the innermost kept loop.
template <class Total, int Vectors>
PULSIFY_INLINE std::array<Floats, Vectors> reduceNeighbours(const Nest& reduced, Window window, double scale,
                                                            auto read) {
  std::array<Floats, Vectors> partials;
  unroll<Vectors>([&](int v) { partials[v] = Total::identity(); });
  const auto take = [&](int32_t at) {
    unroll<Vectors>([&](int v) { partials[v] = Total::combine(partials[v], read(at + v * kVectorBytes)); });
  };
  if (!window.empty()) {
    for (const int32_t at : window) take(at);
    unroll<Vectors>([&](int v) { partials[v] *= static_cast<float>(scale); });
    return partials;
  }
  Total totals[Vectors];
  const auto settle = [&] {
    unroll<Vectors>([&](int v) { totals[v].settle(std::exchange(partials[v], Total::identity())); });
  };
  int32_t terms = 0;
  forEachTurn(reduced, 0, [&](Offsets at) {
    take(at[1]);
    if (std::is_same_v<Total, Sums> && ++terms % kShortSum == 0) settle();
  });
  settle();
  unroll<Vectors>([&](int v) { partials[v] = totals[v].each(scale); });
  return partials;
}

template <class Total>
[[gnu::noinline]] void reduceAcross(const Reducing& job, const Pointers& pointers, int32_t frames, double scale) {
  constexpr int kWide = 4;
  std::array<int32_t, kShortSum> offsets;
  size_t count = 0;
  if (termsOf(job) <= kShortSum) forEachTurn(job.reduced, 0, [&](Offsets at) { offsets[count++] = at[1]; });
  const Window window(offsets.data(), count);

  const int32_t toStride = job.kept.back().strides[0], fromStride = job.kept.back().strides[1];
  const bool contiguous = toStride == kFloatBytes && fromStride == kFloatBytes;
  forEachRun(job.kept, frames, [&](Offsets kept) {
    std::byte* to = pointers[0] + kept[0];
    const std::byte* from = pointers[1] + kept[1];
    int32_t left = job.kept.back().length(frames);
    for (; contiguous && left > kLanes; left -= kWide * kLanes) {
      const auto results =
          reduceNeighbours<Total, kWide>(job.reduced, window, scale, [&](int32_t at) { return load(from + at); });
      unroll<kWide>([&](int v) {
        if (left > v * kLanes) storeFirst(to + v * kVectorBytes, results[v], left - v * kLanes);
      });
      to += kWide * kVectorBytes, from += kWide * kVectorBytes;
    }
    for (; left > 0; left -= kLanes, to += kLanes * toStride, from += kLanes * fromStride) {
      const auto [results] = reduceNeighbours<Total, 1>(job.reduced, window, scale, [&](int32_t at) {
        if (fromStride == kFloatBytes) return load(from + at);
        const auto lane = [&](int i) { return load<float>(from + at + (i < left ? i * fromStride : 0)); };
        return Floats{lane(0), lane(1), lane(2), lane(3)};
      });
      if (toStride == kFloatBytes) storeFirst(to, results, left);
      else
        for (int i = 0; i < std::min(left, kLanes); i++) store(to + i * toStride, results[i]);
    }
  });
}

/// Contiguous pairs into contiguous results: complex magnitudes, and pools of two.
template <class Total>
[[gnu::noinline]] void reducePairs(const Reducing& job, const Pointers& pointers, int32_t frames, float scale) {
  forEachRun(job.kept, frames, [&](Offsets kept) {
    std::byte* to = pointers[0] + kept[0];
    const std::byte* from = pointers[1] + kept[1];
    for (int32_t left = job.kept.back().length(frames); left > 0; left -= kLanes) {
      const Floats low = load(from), high = load(from + kVectorBytes);
      storeFirst(to, Total::combine(evens(low, high), odds(low, high)) * scale, left);
      to += kVectorBytes, from += 2 * kVectorBytes;
    }
  });
}

template <class Total>
void reduceFloats(const Reducing& job, const Pointers& pointers, int32_t frames, double scale) {
  const Loop &run = job.reduced.back(), &kept = job.kept.back();
  if (run.strides[1] == kFloatBytes) {
    if (run.count >= 2 * kLanes) return reduceAlong<Total>(job, pointers, frames, scale);
    const bool dense = job.reduced.size() == 1 && kept.strides[0] == kFloatBytes && kept.strides[1] == 2 * kFloatBytes;
    if (dense && run.count == 2) return reducePairs<Total>(job, pointers, frames, static_cast<float>(scale));
  }
  reduceAcross<Total>(job, pointers, frames, scale);
}

bool seeksLeast(Reduction reduction) { return reduction == Min || reduction == ArgMin || reduction == ArgMinLast; }

/// Along a contiguous loop: first the extreme, and then the first place that holds it, or NaN.
template <class Total>
[[gnu::noinline]] void findExtremes(const Reducing& job, const Pointers& pointers, int32_t frames) {
  forEachTurn(job.kept, frames, [&](Offsets kept) {
    const std::byte* from = pointers[1] + kept[1];
    Total total;
    foldRun(total, from, job.reduced[0].count);
    const Floats best = splat(total.all(1));
    for (int32_t first = 0;; first += kLanes) {
      const Floats x = load(from + first * kFloatBytes);
      const Words found = (x == best) | (x != x);
      if (any(found))
        return store<int64_t>(pointers[0] + kept[0], first + (found[0] ? 0 : found[1] ? 1 : found[2] ? 2 : 3));
    }
  });
}

// Every other case goes one element at a time, through double or int64_t.

/// Whether `x` takes the place of `best`. NaN beats every number.
bool beats(Reduction reduction, Type, double x, double best) {
  const bool last = reduction >= ArgMinLast;
  if (std::isnan(x) || std::isnan(best)) return std::isnan(x) && (last || !std::isnan(best));
  return x == best ? last : (x < best) == seeksLeast(reduction);
}

bool beats(Reduction reduction, Type type, uint64_t x, uint64_t best) {
  const bool less = isUnsigned(type) ? x < best : static_cast<int64_t>(x) < static_cast<int64_t>(best);
  return x == best ? reduction >= ArgMinLast : less == seeksLeast(reduction);
}

void read(Type type, const std::byte* from, double& x) { x = loadReal(type, from); }
void read(Type type, const std::byte* from, uint64_t& x) { x = loadInteger(type, from); }
void write(Type type, std::byte* to, double x, int64_t divisor) { storeReal(type, to, x / divisor); }
void write(Type type, std::byte* to, uint64_t x, int64_t divisor) {
  storeInteger(type, to, isUnsigned(type) ? x / divisor : static_cast<int64_t>(x) / divisor);
}

template <class T>
T identityOf(Reduction reduction, Type type) {
  if (reduction < Min) return reduction == Product;
  if constexpr (std::is_floating_point_v<T>) {
    return seeksLeast(reduction) ? kInfinity : -kInfinity;
  } else {
    const uint64_t highest = UINT64_MAX >> (64 - 8 * bytesOf(type) + !isUnsigned(type));
    return seeksLeast(reduction) ? highest : isUnsigned(type) ? 0 : ~highest;
  }
}

template <class T>
[[gnu::noinline]] void reduceScalars(const Reducing& job, const Pointers& pointers, int32_t frames, int64_t count) {
  const Reduction reduction = job.reduction;
  forEachTurn(job.kept, frames, [&](Offsets kept) {
    T total = identityOf<T>(reduction, job.type), x;
    int64_t index = 0, bestIndex = 0;
    const auto take = [&](Offsets at) {
      read(job.type, pointers[1] + kept[1] + at[1], x);
      if (reduction < Product) total += x;
      else if (reduction == Product) total *= x;
      else if (beats(reduction, job.type, x, total)) total = x, bestIndex = index;
      index++;
    };
    if (count) forEachTurn(job.reduced, 0, take);
    if (givesIndex(reduction)) store(pointers[0] + kept[0], bestIndex);
    else write(job.type, pointers[0] + kept[0], total, reduction == Mean && count ? count : 1);
  });
}

}  // namespace

void reduce(const Reducing& job, const Pointers& pointers, int32_t frames) {
  const int64_t count = termsOf(job);
  if (job.type == Type::Float32 && count) {
    const bool contiguous = job.reduced[0].strides[1] == kFloatBytes;
    if (job.reduction <= Mean) return reduceFloats<Sums>(job, pointers, frames, job.reduction == Mean ? 1. / count : 1);
    if (job.reduction == Min) return reduceFloats<Minima>(job, pointers, frames, 1);
    if (job.reduction == Max) return reduceFloats<Maxima>(job, pointers, frames, 1);
    if (job.reduction == ArgMin && contiguous) return findExtremes<Minima>(job, pointers, frames);
    if (job.reduction == ArgMax && contiguous) return findExtremes<Maxima>(job, pointers, frames);
  }
  if (isFloat(job.type)) reduceScalars<double>(job, pointers, frames, count);
  else reduceScalars<uint64_t>(job, pointers, frames, count);
}

}  // namespace pulsify::kernels
