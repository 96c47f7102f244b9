// Products of a few channels into a few, where a tile would spend most of its time on starting and ending. Here all the
// weights stay in registers, and one loop runs down the rows.
#pragma once

#include "engine/kernels/tile.h"

namespace pulsify::kernels::tiles {

/// For taps in `Runs` runs of `Run` neighbours.
template <int Runs, int Run = 1>
void multiplyThin(const TiledProduct& job, const Pointers& pointers, int32_t frames) {
  static constexpr Floats kNoResidual{};
  const Floats bias = load(reinterpret_cast<const Panel*>(pointers[2])->bias), low = splat(job.low),
               high = splat(job.high);
  Floats weights[Runs][Run];
  int32_t starts[Runs];
  unroll<Runs, Run>([&](int run, int k) { weights[run][k] = load(pointers[2] + panelBytesFor(run * Run + k)); });
  unroll<Runs>([&](int run) { starts[run] = job.taps[run * Run]; });
  const bool adds = job.residual != Residual::None;
  const int32_t columns = job.columns;
  const Loop rows = job.rows.back();
  // Between rows with no gap, the spare lanes may spill into those that are still to come.
  const int32_t spill = rows.strides[0] == columns * kFloatBytes && !(adds && pointers[0] == pointers[3]) ? columns : 0;
  forEachRun(job.rows, frames, [&](Offsets at) {
    std::byte* to = pointers[0] + at[0];
    const std::byte* a = pointers[1] + at[1];
    const std::byte* residual = adds ? pointers[3] + at[3] : reinterpret_cast<const std::byte*>(&kNoResidual);
    for (int32_t left = rows.length(frames) - 1; left >= 0; left--) {
      Floats sum = bias;
      unroll<Runs, Run>(
          [&](int run, int k) { sum = madd(loadSplat(a + starts[run] + k * kFloatBytes), weights[run][k], sum); });
      storeFirst(to, clamp(sum + load(residual), low, high), columns + left * spill);
      to += rows.strides[0], a += rows.strides[1], residual += adds * rows.strides[3];
    }
  });
}

struct Thin {
  int taps, run;
  decltype(TiledProduct::general) multiply;
};

template <int Runs, int Run = 1>
inline constexpr Thin kThin{Runs * Run, Run, multiplyThin<Runs, Run>};

/// Any four taps, and up to nine from a short kernel over a few channels.
inline constexpr std::array kThinProducts{kThin<1>,    kThin<2>,    kThin<3>,    kThin<4>,
                                          kThin<3, 2>, kThin<2, 3>, kThin<2, 4>, kThin<3, 3>};

/// They take one packed matrix, with no slope, and with any residual before any clamp.
inline const Thin* findThin(const TiledProduct& job) {
  if (job.mode != Matrix || !job.packed || job.columns > kLanes || job.finish & (kLeaks | kResidualAfter))
    return nullptr;
  for (const Thin& thin : kThinProducts)
    if (thin.taps == job.tileTaps && job.run % thin.run == 0) return &thin;
  return nullptr;
}

}  // namespace pulsify::kernels::tiles
