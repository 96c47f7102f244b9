#include "engine/ops/wide.h"

#include <algorithm>

#include "engine/kernels/tiled.h"

namespace pulsify {

using kernels::kPanelColumns, kernels::kTapBytes, kernels::Product;

bool isWide(const Product& job, const View& b, int32_t frames) {
  constexpr int kCachedBytes = 1 << 15, kLongRowBytes = 256;
  return job.mode == kernels::ProductMode::Matrix && job.tapStride >= kLongRowBytes &&
         int64_t{job.tapStride} * sizeOf(job.taps) > kCachedBytes && !b.overlaps(frames);
}

View copyIntoPanels(Planner& planner, Product& job, const View& b) {
  const View source = b.repeated(kPanelColumns, sizeof(float))
                          .repeated(sizeOf(job.taps), job.tapStride)
                          .repeated(ceilDiv(job.columns, kPanelColumns), kTapBytes);
  Order order = axesBetween(3, source.rank());
  order.insert(order.end(), {0, 1, 2});
  job.tapStride = kTapBytes;
  job.panelStride = kTapBytes * sizeOf(job.taps);
  return planner.arranged(source, order).without(0).without(0).without(0);
}

void emitSlabs(Planner& planner, Product job, std::vector<View> operands, double multiplies) {
  constexpr int kSlabTaps = 32;
  const std::vector<int32_t> taps = std::move(job.taps);
  for (int first = 0; first < sizeOf(taps); first += kSlabTaps) {
    job.taps.assign(taps.begin() + first, taps.begin() + std::min(first + kSlabTaps, sizeOf(taps)));
    const auto run = [job = kernels::TiledProduct(job)](const Call& call) {
      multiply(job, call.operands, call.frames);
    };
    planner.emit("matrix product", operands, run).multiplies = multiplies * sizeOf(job.taps) / sizeOf(taps);
    // The next slab adds to the result.
    operands[2].at.offset += sizeOf(job.taps) * job.tapStride;
    operands[3] = operands[0];
    job.residual = Residual::Before;
    for (kernels::Nest* nest : {&job.batches, &job.rows})
      for (kernels::Loop& loop : *nest) loop.strides[3] = loop.strides[0];
  }
}

}  // namespace pulsify
