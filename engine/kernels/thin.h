// Products of a few channels into a few, where a tile would spend most of its time on starting and ending. Here all the
// weights stay in registers, and one loop runs down the rows.
#pragma once

#include "engine/kernels/tile.h"

namespace pulsify::kernels::tiles {

template <int Taps>
void multiplyThin(const TiledProduct& job, const Pointers& pointers, int32_t frames) {
  static constexpr Floats kNoResidual{};
  const Floats bias = load(reinterpret_cast<const Panel*>(pointers[2])->bias), low = splat(job.low),
               high = splat(job.high);
  Floats weights[Taps];
  int32_t taps[Taps];
  unroll<Taps>([&](int k) { weights[k] = load(pointers[2] + panelBytesFor(k)), taps[k] = job.taps[k]; });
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
      unroll<Taps>([&](int k) { sum = madd(loadSplat(a + taps[k]), weights[k], sum); });
      storeFirst(to, clamp(sum + load(residual), low, high), columns + left * spill);
      to += rows.strides[0], a += rows.strides[1], residual += adds * rows.strides[3];
    }
  });
}

/// By the number of taps, from 1 up.
inline constexpr std::array kThinProducts{multiplyThin<1>, multiplyThin<2>, multiplyThin<3>, multiplyThin<4>};

/// They take one packed matrix, with no slope, and with any residual before any clamp.
inline bool isThin(const TiledProduct& job) {
  return job.mode == Matrix && job.packed && job.columns <= kLanes && job.taps.size() <= kThinProducts.size() &&
         !(job.finish & (kLeaks | kResidualAfter));
}

}  // namespace pulsify::kernels::tiles
