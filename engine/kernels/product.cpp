// Packs weights into panels, and describes the products inside other kernels.
#include "engine/kernels/product.h"

#include "engine/kernels/tile.h"

namespace pulsify::kernels {
namespace {

using namespace tiles;

/// Fills a zeroed panel from the columns at `from`, and returns the number of weights that a tile will not skip.
int64_t packPanel(Panel& panel, std::byte* to, int toStride, const float* from, int fromStride, int taps, int columns) {
  panel.firstTap = taps;
  for (int k = 0; k < taps; k++, to += toStride, from += fromStride) {
    for (int j = 0; j < columns; j++) {
      if (std::abs(from[j]) < kLeastNormal) continue;
      store(to + j * kFloatBytes, from[j]);
      panel.firstTap = std::min(panel.firstTap, k);
      panel.endTap = k + 1;
    }
  }
  return int64_t{std::max(panel.endTap - panel.firstTap, 0)} * columns;
}

}  // namespace

PackedWeights packWeights(ProductMode mode, const DenseWeights& weights) {
  // A column of Dot is packed as four, which its tile then adds up.
  const int width = weights.columns * (mode == Dot ? kLanes : 1), panels = panelsOf(width);
  const int taps = mode == Dot ? weights.depth / kLanes : weights.depth;
  const int64_t matrixBytes = panels * panelBytesFor(mode == Sparse ? taps + 2 : taps);
  PackedWeights packed{Bytes(weights.matrices * matrixBytes), static_cast<int32_t>(matrixBytes),
                       !weights.slope.empty()};
  int64_t kept = 0;
  for (int matrix = 0; matrix < weights.matrices; matrix++) {
    std::byte* start = packed.bytes.data() + matrix * matrixBytes;
    const auto headOf = [&](int column) {
      return reinterpret_cast<Panel*>(start + column / kPanelColumns * panelBytesFor(mode == Sparse ? 1 : taps));
    };
    for (int i = 0, column = 0; i < panels; i++, column += kPanelColumns) {
      Panel& panel = *headOf(column);
      auto* to = reinterpret_cast<std::byte*>(&panel + 1);
      if (mode == Sparse) {
        // The panels have one tap, of ones. After them each tap's weights lie together, and last a tap of zeros.
        std::fill_n(reinterpret_cast<float*>(to), kPanelColumns, 1.f);
        to = start + panels * panelBytesFor(1) + i * kTapBytes;
      }
      kept += packPanel(panel, to, mode == Sparse ? vectorsOf(width) * kVectorBytes : kTapBytes,
                        weights.values.data() + matrix * taps * width + column, width, taps,
                        std::min(kPanelColumns, width - column));
    }
    for (int column = 0, at = matrix * weights.columns; column < weights.columns; column++, at++) {
      // The bias of a dot product starts the first of its lanes.
      const int lane = mode == Dot ? column * kLanes : column;
      if (!weights.bias.empty()) headOf(lane)->bias[lane % kPanelColumns] = weights.bias[at];
      if (packed.hasSlope) headOf(column)->slope[column % kPanelColumns] = weights.slope[at];
    }
  }
  if (!weights.values.empty()) packed.density = static_cast<double>(kept) / weights.values.size();
  return packed;
}

[[clang::minsize]] Product productOfRows(const Loop& batches, std::array<int32_t, kOperands> rowStrides, int32_t depth,
                                         int32_t columns, PackedWeights weights) {
  Product job{.batches = {batches},
              .rows = {{0, 1, rowStrides}},
              .columns = columns,
              .run = depth,
              .packed = std::move(weights)};
  for (int32_t k = 0; k < depth; k++) job.taps.push_back(k * kFloatBytes);
  return job;
}

}  // namespace pulsify::kernels
