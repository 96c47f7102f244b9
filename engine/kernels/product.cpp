// One tile keeps a few rows by a few vectors of sums in registers, and runs over the taps.
//
// Rows are listed a chunk at a time, so a tile may take its rows from different turns of the outer loops. Every tile
// adds its taps in the same order, so a result does not depend on how many rows came with it.
#include "engine/kernels/product.h"

#include <algorithm>
#include <functional>

#include "engine/kernels/maths.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {
namespace {

using enum ProductMode;

constexpr int kPanelColumns = 8;
constexpr int kPanelVectors = kPanelColumns / kLanes;
constexpr int kTapBytes = kPanelColumns * kFloatBytes;
/// Rows that share each trip of a panel into the first-level cache.
constexpr int kChunkRows = 64;

/// The head of eight packed columns. Their weights follow it, as [taps][kPanelColumns].
struct alignas(kVectorBytes) Panel {
  int32_t firstTap, endTap;  ///< Outside these, every weight is zero.
  float bias[kPanelColumns], slope[kPanelColumns];
};

constexpr int64_t panelBytesFor(int64_t taps) { return sizeof(Panel) + taps * kTapBytes; }

/// What the tiles of one matrix share. Where `b` is not packed, one neutral head stands for all its panels.
struct Operands {
  const Product& job;
  Pointers pointers;  ///< Operand 2 is the first panel's weights.
  const std::byte* heads;
  int32_t headStride, panelStride, tapStride;
  bool leaks, clamps;

  const Panel& head(int panel) const { return *reinterpret_cast<const Panel*>(heads + panel * headStride); }
};

using RowList = std::span<const Offsets>;

template <ProductMode Mode, int Rows, int Vectors>
class Tile {
 public:
  static constexpr int kPanels = (Vectors + 1) / kPanelVectors;

  /// The columns from `panel` on, for a multiple of `Rows` rows.
  [[gnu::noinline]] static void run(const Operands& operands, int panel, RowList rows) {
    for (const Offsets* row = rows.data(); row != rows.data() + rows.size(); row += Rows) {
      Tile tile(operands, panel, row);
      tile.addTaps();
      tile.activate();
      tile.write();
    }
  }

 private:
  PULSIFY_INLINE Tile(const Operands& operands, int panel, const Offsets* rows)
      : operands_(operands), panel_(panel), rows_(rows) {
    forEachSum([&](Floats& sum, int, int v) { sum = load(headOf(v).bias + laneOf(v)); });
  }

  static constexpr int laneOf(int v) { return v % kPanelVectors * kLanes; }
  PULSIFY_INLINE const Panel& headOf(int v) const { return operands_.head(panel_ + v / kPanelVectors); }
  PULSIFY_INLINE std::byte* rowOf(int operand, int r) const { return operands_.pointers[operand] + rows_[r][operand]; }
  PULSIFY_INLINE std::byte* columnsOf(int operand, int r) const { return rowOf(operand, r) + panel_ * kTapBytes; }

  PULSIFY_INLINE void forEachSum(auto body) {
    unroll<Rows, Vectors>([&](int r, int v) { body(sums_[r][v], r, v); });
  }

  PULSIFY_INLINE void addTaps() {
    int32_t first = headOf(0).firstTap, end = headOf(0).endTap;
    unroll<kPanels - 1>([&](int p) {
      first = std::min(first, operands_.head(panel_ + p + 1).firstTap);
      end = std::max(end, operands_.head(panel_ + p + 1).endTap);
    });
    const int32_t tapStride = operands_.tapStride, panelStride = operands_.panelStride;
    const std::byte* a[Rows];
    unroll<Rows>([&](int r) { a[r] = Mode == Depthwise ? columnsOf(1, r) : rowOf(1, r); });
    const std::byte* b = operands_.pointers[2] + panel_ * panelStride + first * tapStride;
    const int32_t* taps = operands_.job.taps.data();
#pragma clang loop unroll(disable)
    for (const int32_t* tap = taps + first; tap < taps + end; tap++, b += tapStride) {
      forEachSum([&](Floats& sum, int r, int v) {
        const Floats x = Mode == Matrix ? loadSplat(a[r] + *tap) : load(a[r] + *tap + v * kVectorBytes);
        sum = madd(x, load(b + v / kPanelVectors * panelStride + laneOf(v) * kFloatBytes), sum);
      });
    }
    if (Mode == Dot) forEachSum([](Floats& sum, int, int) { sum = foldLanes(sum, std::plus{}); });
  }

  PULSIFY_INLINE void addResidual() {
    forEachSum([&](Floats& sum, int r, int v) { sum += load(columnsOf(3, r) + v * kVectorBytes); });
  }

  PULSIFY_INLINE void activate() {
    const Product& job = operands_.job;
    if (job.residual == Residual::Before) addResidual();
    if (operands_.leaks)
      forEachSum([&](Floats& sum, int, int v) { sum = leaky(sum, load(headOf(v).slope + laneOf(v))); });
    if (operands_.clamps) forEachSum([&](Floats& sum, int, int) { sum = clamp(sum, splat(job.low), splat(job.high)); });
    if (job.residual == Residual::After) addResidual();
  }

  /// Only the last vector can be short.
  PULSIFY_INLINE void write() {
    const int32_t lastLanes = operands_.job.columns - panel_ * kPanelColumns - (Vectors - 1) * kLanes;
    std::byte* to[Rows];
    unroll<Rows>([&](int r) { to[r] = columnsOf(0, r); });
    unroll<Rows, Vectors - 1>([&](int r, int v) { store(to[r] + v * kVectorBytes, sums_[r][v]); });
    unroll<Rows>([&](int r) { storeFirst(to[r] + (Vectors - 1) * kVectorBytes, sums_[r][Vectors - 1], lastLanes); });
  }

  const Operands& operands_;
  int panel_;
  const Offsets* rows_;
  Floats sums_[Rows][Vectors];
};

/// Covers the columns from vector `first` on with tiles of `Vectors`, and what is left with narrower ones.
template <ProductMode Mode, int Rows, int Vectors>
PULSIFY_INLINE void coverColumns(const Operands& operands, RowList rows, uint32_t first = 0) {
  const uint32_t end = static_cast<uint32_t>(operands.job.columns + kLanes - 1) / kLanes;
  for (; first + Vectors <= end; first += Vectors)
    Tile<Mode, Rows, Vectors>::run(operands, first / kPanelVectors, rows);
  if constexpr (Vectors > 1) coverColumns<Mode, Rows, Vectors / 2>(operands, rows, first);
}

/// Covers the rows with tiles of `Rows`, and what is left with shorter and wider ones.
template <ProductMode Mode, int Rows, int Vectors>
PULSIFY_INLINE void coverRows(const Operands& operands, RowList rows) {
  const size_t covered = rows.size() / Rows * Rows;
  if (covered) coverColumns<Mode, Rows, Vectors>(operands, rows.first(covered));
  if constexpr (Rows > 1) coverRows<Mode, Rows / 2, Mode == Dot ? 1 : 2 * Vectors>(operands, rows.subspan(covered));
}

[[gnu::noinline]] void multiplyChunk(const Product& job, const Pointers& pointers, int32_t frames, RowList rows) {
  const auto taps = static_cast<int32_t>(job.taps.size());
  const bool packed = job.packed.has_value();
  const Panel neutral{.endTap = taps};
  const int32_t panelBytes = panelBytesFor(taps);
  Operands operands{.job = job,
                    .headStride = packed ? panelBytes : 0,
                    .panelStride = packed ? panelBytes : kTapBytes,
                    .tapStride = packed ? kTapBytes : job.tapStride,
                    .leaks = packed && job.packed->hasSlope,
                    .clamps = job.low > -kInfinity || job.high < kInfinity};
  forEachTurn(job.batches, frames, [&](Offsets at) {
    unroll<kOperands>([&](int i) { operands.pointers[i] = pointers[i] + at[i]; });
    operands.heads = packed ? operands.pointers[2] : reinterpret_cast<const std::byte*>(&neutral);
    if (packed) operands.pointers[2] += sizeof(Panel);
    switch (job.mode) {
      case Matrix: return coverRows<Matrix, 4, 2>(operands, rows);
      case Depthwise: return coverRows<Depthwise, 4, 2>(operands, rows);
      case Dot: return coverRows<Dot, 4, 1>(operands, rows);
    }
  });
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
  std::array<Offsets, kChunkRows> chunk;
  size_t count = 0;
  forEachTurn(job.rows, frames, [&](Offsets at) {
    if (count == kChunkRows) [[unlikely]] {
      multiplyChunk(job, pointers, frames, chunk);
      count = 0;
    }
    chunk[count++] = at;
  });
  multiplyChunk(job, pointers, frames, {chunk.data(), count});
}

}  // namespace pulsify::kernels
