// Packs weights, and covers a product with tiles.
//
// Rows are listed a chunk at a time, so a tile may take its rows from different turns of the outer loops.
#include "engine/kernels/product.h"

#include "engine/kernels/maths.h"
#include "engine/kernels/sparse.h"
#include "engine/kernels/thin.h"
#include "engine/kernels/tile.h"

namespace pulsify::kernels {
namespace {

using namespace tiles;

/// Rows that share each trip of a panel into the first-level cache. Every tile's height divides it.
constexpr int kChunkRows = 72;

/// Covers the columns with tiles of each width in turn.
template <ProductMode Mode, int Rows, int Vectors, int... Narrower>
PULSIFY_INLINE void coverColumns(const Operands& operands, RowList rows, int32_t column) {
  using Widest = Tile<Mode, Rows, Vectors>;
  if (Widest::fits(operands, column)) column = Widest::cover(operands, rows, column);
  if constexpr (sizeof...(Narrower) > 0) coverColumns<Mode, Rows, Narrower...>(operands, rows, column);
}

/// Covers as many of the rows as make whole tiles, and returns the others.
template <ProductMode Mode, int Rows, int... Vectors>
PULSIFY_INLINE RowList cover(const Operands& operands, RowList rows) {
  const size_t covered = rows.size() / Rows * Rows;
  if (covered) coverColumns<Mode, Rows, Vectors...>(operands, rows.first(covered), 0);
  return rows.subspan(covered);
}

/// The sums go through a product with ones, whose tiles add the bias and do all that follows it.
[[gnu::noinline]] void multiplySparsely(const Product& job, const Operands& operands, RowList rows) {
  static constexpr float kOnes[kPanelColumns]{1, 1, 1, 1, 1, 1, 1, 1};
  static constexpr int32_t kOnlyTap = 0;
  std::array<Floats, kMostSparse / kLanes> sums;
  const int32_t panels = panelsOf(operands.columns);
  const std::byte* weights = operands.heads + panels * sizeof(Panel);
  Operands ending = operands;
  ending.b = reinterpret_cast<const std::byte*>(kOnes), ending.panelStride = 0;
  ending.taps = &kOnlyTap, ending.tapCount = 1;
  ending.headStride = sizeof(Panel), ending.banded = false;
  for (const Offsets& row : rows) {
    sumSparsely(sums.data(), job, operands.a + offsetOf(row, 1), weights);
    ending.a = reinterpret_cast<const std::byte*>(sums.data()) - offsetOf(row, 1);
    coverColumns<Depthwise, 1, 4, 2, 1>(ending, {&row, 1}, 0);
  }
}

/// The shapes are the largest whose sums and operands all fit in the 15 registers that V8 has on x86.
PULSIFY_INLINE void multiplyMatrix(const Product& job, Operands& operands, RowList rows) {
  switch (job.mode) {
    case Matrix:
      rows = cover<Matrix, 4, 2, 1>(operands, rows);
      rows = cover<Matrix, 2, 4, 2, 1>(operands, rows);
      cover<Matrix, 1, 6, 5, 4, 3, 2, 1>(operands, rows);
      break;
    case Depthwise: cover<Depthwise, 1, 4, 2, 1>(operands, cover<Depthwise, 3, 2, 1>(operands, rows)); break;
    case Sparse: multiplySparsely(job, operands, rows); break;
    case Dot: cover<Dot, 1, 1>(operands, cover<Dot, 4, 1>(operands, rows)); break;
  }
}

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
  // Dot is packed as four columns, which its tile then adds up.
  const int width = mode == Dot ? kLanes : weights.columns, panels = panelsOf(width);
  const int taps = mode == Dot ? weights.depth / kLanes : weights.depth;
  const int64_t matrixBytes = panels * panelBytesFor(taps + (mode == Sparse));
  PackedWeights packed{Bytes(weights.matrices * matrixBytes), static_cast<int32_t>(matrixBytes),
                       !weights.slope.empty()};
  int64_t kept = 0;
  for (int matrix = 0; matrix < weights.matrices; matrix++) {
    std::byte* start = packed.bytes.data() + matrix * matrixBytes;
    for (int i = 0, column = 0; i < panels; i++, column += kPanelColumns) {
      // In Sparse mode all heads come first, and then each tap's weights are together.
      std::byte* head = start + i * panelBytesFor(mode == Sparse ? 0 : taps);
      std::byte* to = mode == Sparse ? start + panels * sizeof(Panel) + i * kTapBytes : head + sizeof(Panel);
      Panel& panel = *reinterpret_cast<Panel*>(head);
      kept += packPanel(panel, to, mode == Sparse ? vectorsOf(width) * kVectorBytes : kTapBytes,
                        weights.values.data() + matrix * taps * width + column, width, taps,
                        std::min(kPanelColumns, width - column));
      const int first = matrix * weights.columns + column, count = std::min(kPanelColumns, weights.columns - column);
      if (!weights.bias.empty()) std::copy_n(&weights.bias[first], count, panel.bias);
      if (packed.hasSlope) std::copy_n(&weights.slope[first], count, panel.slope);
    }
  }
  if (!weights.values.empty()) packed.density = static_cast<double>(kept) / weights.values.size();
  return packed;
}

void multiply(const Product& job, const Pointers& pointers, int32_t frames) {
  const auto taps = static_cast<int32_t>(job.taps.size());
  if (isThin(job, frames)) return kThinProducts[taps - 1](job, pointers, frames);
  const bool packed = job.packed.has_value();
  static constexpr Panel kNeutral{};
  const int32_t panelBytes = panelBytesFor(taps);
  Operands operands{.taps = job.taps.data(),
                    .tapCount = taps,
                    .columns = job.columns,
                    .headStride = packed ? panelBytes : 0,
                    .panelStride = packed ? panelBytes : job.panelStride,
                    .tapStride = packed ? kTapBytes : job.tapStride,
                    .run = (packed || job.tapStride == kTapBytes) && job.run > 2 ? job.run : 0,
                    .low = job.low,
                    .high = job.high,
                    .finish = finishOf(job),
                    .banded = packed && job.packed->density < 1};
  forEachChunk<kChunkRows>(job.rows, frames, [&](RowList rows) {
    forEachTurn(job.batches, frames, [&](Offsets at) {
      const std::byte* b = pointers[2] + at[2];
      operands.result = pointers[0] + at[0];
      operands.a = pointers[1] + at[1];
      operands.b = packed ? b + sizeof(Panel) : b;
      operands.heads = packed ? b : reinterpret_cast<const std::byte*>(&kNeutral);
      if (job.residual != Residual::None) operands.residual = pointers[3] + at[3];
      multiplyMatrix(job, operands, rows);
    });
  });
}

}  // namespace pulsify::kernels
