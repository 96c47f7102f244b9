// Packs weights, and covers a product with tiles.
//
// Rows are listed a chunk at a time, so a tile may take its rows from different turns of the outer loops.
#include "engine/kernels/product.h"

#include "engine/kernels/maths.h"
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

/// One row is bound by reading its weights, and after a ReLU half of them meet a zero. Covers the first columns of
/// a row with sparse tiles, if at most `share` of its taps are left, and returns how many. Skipping zeros changes no
/// sum.
[[gnu::noinline]] int32_t coverSparsely(const Product& job, Operands& operands, RowList row, double share) {
  constexpr size_t kMostTaps = 2048, kSampledTaps = 16;
  if (job.taps.size() > kMostTaps || job.taps.size() < 2 * kSampledTaps) return 0;
  const std::byte* a = operands.a + offsetOf(row[0], 1);
  const auto isZero = [&](int32_t tap) { return load<float>(a + tap) == 0; };
  if (std::none_of(job.taps.begin(), job.taps.begin() + kSampledTaps, isZero)) return 0;

  std::array<NonZero, kMostTaps> list;
  NonZero* end = list.data();
  for (int32_t weights = 0; const int32_t tap : job.taps) {
    *end = {load<float>(a + tap), weights};
    end += (load<uint32_t>(a + tap) << 1) != 0;
    weights += kTapBytes;
  }
  operands.nonZeros = {list.data(), end};
  if (operands.nonZeros.size() > share * job.packed->density * job.taps.size()) return 0;
  return Tile<Matrix, 1, 6, true>::cover(operands, row, 0);
}

/// The shapes are the largest whose sums and operands all fit in the 15 registers that V8 has on x86.
PULSIFY_INLINE void multiplyMatrix(const Product& job, Operands& operands, RowList rows) {
  constexpr int32_t kLeastSparseColumns = 64;
  switch (job.mode) {
    case Matrix:
      // Rows that could share their weights go alone only if that saves over half of the work.
      for (; job.packed && job.columns >= kLeastSparseColumns && !rows.empty(); rows = rows.subspan(1)) {
        const int32_t covered = coverSparsely(job, operands, rows.first(1), rows.size() == 1 ? 0.8 : 0.45);
        if (covered == 0) break;
        coverColumns<Matrix, 1, 5, 4, 3, 2, 1>(operands, rows.first(1), covered);
      }
      rows = cover<Matrix, 4, 2, 1>(operands, rows);
      rows = cover<Matrix, 2, 4, 2, 1>(operands, rows);
      cover<Matrix, 1, 6, 5, 4, 3, 2, 1>(operands, rows);
      break;
    case Depthwise: cover<Depthwise, 1, 4, 2, 1>(operands, cover<Depthwise, 3, 2, 1>(operands, rows)); break;
    case Dot: cover<Dot, 1, 1>(operands, cover<Dot, 4, 1>(operands, rows)); break;
  }
}

/// Fills a zeroed panel from the columns at `first`, and returns the number of weights that a tile will not skip.
int64_t packPanel(Panel& panel, const float* first, int taps, int columns, int tapStride) {
  auto* weights = reinterpret_cast<float*>(&panel + 1);
  panel.firstTap = taps;
  for (int k = 0; k < taps; k++) {
    for (int j = 0; j < columns; j++) {
      const float weight = first[k * tapStride + j];
      if (std::abs(weight) < kLeastNormal) continue;
      weights[k * kPanelColumns + j] = weight;
      panel.firstTap = std::min(panel.firstTap, k);
      panel.endTap = k + 1;
    }
  }
  return int64_t{std::max(panel.endTap - panel.firstTap, 0)} * columns;
}

}  // namespace

PackedWeights packWeights(ProductMode mode, const DenseWeights& weights) {
  // Dot is packed as four columns, which its tile then adds up.
  const int width = mode == Dot ? kLanes : weights.columns;
  const int taps = mode == Dot ? weights.depth / kLanes : weights.depth;
  const int64_t matrixBytes = (width + kPanelColumns - 1) / kPanelColumns * panelBytesFor(taps);
  PackedWeights packed{Bytes(weights.matrices * matrixBytes), static_cast<int32_t>(matrixBytes),
                       !weights.slope.empty()};
  std::byte* next = packed.bytes.data();
  int64_t kept = 0;
  for (int matrix = 0; matrix < weights.matrices; matrix++) {
    for (int column = 0; column < width; column += kPanelColumns, next += panelBytesFor(taps)) {
      Panel& panel = *reinterpret_cast<Panel*>(next);
      const float* values = weights.values.data() + matrix * taps * width + column;
      kept += packPanel(panel, values, taps, std::min(kPanelColumns, width - column), width);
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
