// Products with so few taps that a tile would spend most of its time on starting and ending. Here the weights of one
// vector of columns stay in registers, and a loop runs down the rows.
#pragma once

#include <utility>

#include "engine/kernels/tile.h"

namespace pulsify::kernels::tiles {

/// One whole vector of columns, for taps in `Runs` runs of `Run` neighbours. Operand 2 is its place in a panel.
template <int Runs, int Run, bool Leaks>
void runDown(const TiledProduct& job, const Pointers& at, const Loop& rows) {
  const Floats bias = load(at[2] + offsetof(Panel, bias)), low = splat(job.low), high = splat(job.high);
  const Floats slope = load(at[2] + offsetof(Panel, slope));
  Floats weights[Runs][Run];
  const std::byte* a[Runs];
  unroll<Runs, Run>([&](int run, int k) { weights[run][k] = load(at[2] + panelBytesFor(run * Run + k)); });
  unroll<Runs>([&](int run) { a[run] = at[1] + job.taps[run * Run]; });
  const auto strides = rows.strides;
  std::byte *to = at[0], *residual = at[3];
  for (int32_t left = rows.count; left > 0; left--, to += strides[0], residual += strides[3]) {
    Floats sum = bias;
    unroll<Runs>([&](int run) {
      // One long chain of additions would leave the processor waiting.
      const bool isApart = Run > 1 && run > 0;
      Floats part = sum;
      unroll<Run>([&](int k) {
        const Floats x = loadSplat(a[run] + k * kFloatBytes);
        part = isApart && k == 0 ? x * weights[run][k] : madd(x, weights[run][k], part);
      });
      sum = isApart ? sum + part : part;
      a[run] += strides[1];
    });
    sum += load(residual);
    store(to, clamp(Leaks ? scaledBelowZero(sum, slope) : sum, low, high));
  }
}

using RunDown = decltype(&runDown<1, 1, false>);

/// The last vector goes first. Its spare lanes spill into the rows after, whose own results then replace them.
PULSIFY_INLINE void coverThinly(const TiledProduct& job, const Pointers& first, Loop rows, RunDown run) {
  alignas(kVectorBytes) static constexpr std::byte kNoResidual[kVectorBytes]{};
  const int32_t count = rows.count, columns = job.columns;
  const bool adds = job.residual != Residual::None;
  if (!adds) rows.strides[3] = 0;
  for (int32_t column = (columns - 1) & -kLanes; column >= 0; column -= kLanes) {
    const int32_t lanes = columns - column;
    const Pointers at{
        first[0] + column * kFloatBytes, first[1],
        first[2] + column / kPanelColumns * panelBytesFor(job.tileTaps) + column % kPanelColumns * kFloatBytes,
        adds ? first[3] + column * kFloatBytes : const_cast<std::byte*>(kNoResidual)};
    rows.count = lanes >= kLanes ? count : std::max(count - (columns == 1 ? kLanes - 1 : 1), 0);
    run(job, at, rows);
    // The last rows have none to spill into.
    for (int32_t row = std::exchange(rows.count, 1); row < count; row++) {
      alignas(kVectorBytes) std::byte result[kVectorBytes];
      run(job, {result, at[1] + row * rows.strides[1], at[2], at[3] + row * rows.strides[3]}, rows);
      storeFirst(at[0] + row * rows.strides[0], load(result), lanes);
    }
  }
}

[[gnu::noinline]] inline void multiplyThin(const TiledProduct& job, const Pointers& pointers, int32_t frames,
                                           RunDown run) {
  // These stay in the first-level cache from one vector of columns to the next.
  constexpr int32_t kRowsAtOnce = 128;
  Loop rows = job.rows.back();
  const int32_t length = rows.length(frames);
  forEachRun(job.rows, frames, [&](Offsets at) {
    for (int32_t left = length; left > 0; left -= rows.count, at += stridesOf(rows) * rows.count) {
      rows.count = std::min(left, kRowsAtOnce);
      coverThinly(job, moved(pointers, at), rows, run);
    }
  });
}

struct Thin {
  int taps, run;
  bool leaks;
  decltype(TiledProduct::general) multiply;
};

template <int Runs, int Run = 1, bool Leaks = false>
inline constexpr Thin kThin{Runs * Run, Run, Leaks,
                            [](const TiledProduct& job, const Pointers& pointers, int32_t frames) {
                              multiplyThin(job, pointers, frames, runDown<Runs, Run, Leaks>);
                            }};

/// Any four taps, and up to nine from a short kernel over a few channels. One or two may have a slope.
inline constexpr std::array kThinProducts{kThin<1>,    kThin<2>,    kThin<3>,    kThin<4>,          kThin<3, 2>,
                                          kThin<2, 3>, kThin<2, 4>, kThin<3, 3>, kThin<1, 1, true>, kThin<2, 1, true>};

/// With fewer rows than this, tiles start sooner.
inline constexpr int kLeastThinRows = 12;

/// They take one packed matrix, with any residual before any activation.
inline const Thin* findThin(const TiledProduct& job) {
  const Loop& rows = job.rows.back();
  const bool mayStoreVectors = job.columns % kLanes == 0 || rows.strides[0] == job.columns * kFloatBytes;
  if (job.mode != Matrix || !job.packed || job.finish & kResidualAfter || !mayStoreVectors) return nullptr;
  // Over more columns, a tile shares each element that it loads.
  const int32_t mostColumns = job.tileTaps <= 2 ? 32 : kLanes;
  if (job.columns > mostColumns || (!rows.perFrame && rows.count < kLeastThinRows)) return nullptr;
  for (const Thin& thin : kThinProducts)
    if (thin.taps == job.tileTaps && job.run % thin.run == 0 && thin.leaks == job.packed->hasSlope) return &thin;
  return nullptr;
}

}  // namespace pulsify::kernels::tiles
