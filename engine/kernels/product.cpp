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
/// Rows that share each trip of a panel into the first-level cache. Every tile's height divides it.
constexpr int kChunkRows = 72;

/// The head of eight packed columns. Their weights follow it, as [taps][kPanelColumns].
struct alignas(kVectorBytes) Panel {
  int32_t firstTap, endTap;  ///< Outside these, every weight is zero.
  float bias[kPanelColumns], slope[kPanelColumns];
};

constexpr int64_t panelBytesFor(int64_t taps) { return sizeof(Panel) + taps * kTapBytes; }

using RowList = std::span<const Offsets>;

/// An element of a row of `a`, and where its weights lie in a panel.
struct NonZero {
  float value;
  int32_t weights;
};

/// What the tiles of one matrix share. Where `b` is not packed, one neutral head stands for all its panels.
struct Operands {
  std::byte* result;
  const std::byte *a, *b, *residual, *heads;
  const int32_t* taps;
  std::span<const NonZero> nonZeros;
  int32_t columns, headStride, panelStride, tapStride;
  float low, high;
  Residual residualPlace;
  bool leaks, clamps;
  bool finishes;  ///< Whether any of those three applies.
};

/// The sums of `Rows` rows, for `Vectors` vectors of columns that start at a panel. A sparse tile runs over the list
/// of a row's non-zero elements in place of the taps.
template <ProductMode Mode, int Rows, int Vectors, bool Sparse = false>
class Tile {
 public:
  /// Covers a multiple of `Rows` rows, from `column` on while a whole tile fits. Returns the column where it stopped.
  [[gnu::noinline]] static int32_t cover(const Operands& operands, RowList rows, int32_t column) {
    do {
      Tile tile(operands, column);
      const Offsets* row = rows.data();
      do tile.run(row);
      while ((row += Rows) != rows.data() + rows.size());
    } while (fits(operands, column += Vectors * kLanes));
    return column;
  }

  static bool fits(const Operands& operands, int32_t column) { return column + kLast * kLanes < operands.columns; }

 private:
  static constexpr int kLast = Vectors - 1;

  PULSIFY_INLINE Tile(const Operands& operands, uint32_t column)
      : operands_(operands),
        heads_(operands.heads + column / kPanelColumns * operands.headStride),
        columnBytes_(column * kFloatBytes),
        lastLanes_(operands.columns - column - kLast * kLanes) {
    int32_t first = headOf(0).firstTap, end = headOf(0).endTap;
    unroll<kLast / kPanelVectors>([&](int panel) {
      first = std::min(first, headOf((panel + 1) * kPanelVectors).firstTap);
      end = std::max(end, headOf((panel + 1) * kPanelVectors).endTap);
    });
    // A loop that always runs spares each tile a branch, and the moves around it.
    if (first >= end) first = 0, end = 1;
    firstTap_ = operands.taps + first;
    endTap_ = operands.taps + end;
    b_ = operands.b + column / kPanelColumns * operands.panelStride + (Sparse ? 0 : first * operands.tapStride);
  }

  static constexpr int laneOf(int v) { return v % kPanelVectors * kLanes; }
  PULSIFY_INLINE const Panel& headOf(int v) const {
    return *reinterpret_cast<const Panel*>(heads_ + v / kPanelVectors * operands_.headStride);
  }

  PULSIFY_INLINE void forEachSum(auto body) {
    unroll<Rows, Vectors>([&](int r, int v) { body(sums_[r][v], r, v); });
  }

  PULSIFY_INLINE void run(const Offsets* rows) {
    forEachSum([&](Floats& sum, int, int v) { sum = load(headOf(v).bias + laneOf(v)); });
    if (Sparse) addNonZeros();
    else addTaps(rows);
    if (Mode == Dot) forEachSum([](Floats& sum, int, int) { sum = foldLanes(sum, std::plus{}); });
    if (operands_.finishes) {
      if (operands_.residualPlace == Residual::Before) addResidual(rows);
      activate();
      if (operands_.residualPlace == Residual::After) addResidual(rows);
    }
    write(rows);
  }

  PULSIFY_INLINE Floats weightsOf(const std::byte* b, int v) const {
    return load(b + v / kPanelVectors * operands_.panelStride + laneOf(v) * kFloatBytes);
  }

  PULSIFY_INLINE void addTaps(const Offsets* rows) {
    const std::byte *a[Rows], *b = b_;
    unroll<Rows>([&](int r) { a[r] = operands_.a + (Mode == Depthwise ? columnBytes_ : 0) + offsetOf(rows[r], 1); });
    const int32_t* tap = firstTap_;
    do {
      forEachSum([&](Floats& sum, int r, int v) {
        const Floats x = Mode == Matrix ? loadSplat(a[r] + *tap) : load(a[r] + *tap + v * kVectorBytes);
        sum = madd(x, weightsOf(b, v), sum);
      });
      b += operands_.tapStride;
    } while (++tap != endTap_);
  }

  PULSIFY_INLINE void addNonZeros() {
    for (const NonZero& x : operands_.nonZeros) {
      forEachSum([&](Floats& sum, int, int v) { sum = madd(splat(x.value), weightsOf(b_ + x.weights, v), sum); });
    }
  }

  PULSIFY_INLINE void addResidual(const Offsets* rows) {
    const std::byte* residual = operands_.residual + columnBytes_;
    forEachSum([&](Floats& sum, int r, int v) { sum += load(residual + offsetOf(rows[r], 3) + v * kVectorBytes); });
  }

  PULSIFY_INLINE void activate() {
    if (operands_.leaks) {
      forEachSum([&](Floats& sum, int, int v) {
        sum = madd(lesser(sum, Floats{}), load(headOf(v).slope + laneOf(v)), greater(sum, Floats{}));
      });
    }
    if (operands_.clamps) {
      forEachSum([&](Floats& sum, int, int) { sum = clamp(sum, splat(operands_.low), splat(operands_.high)); });
    }
  }

  PULSIFY_INLINE void write(const Offsets* rows) {
    std::byte* to[Rows];
    unroll<Rows>([&](int r) { to[r] = operands_.result + columnBytes_ + offsetOf(rows[r], 0); });
    forEachSum(
        [&](Floats sum, int r, int v) { storeFirst(to[r] + v * kVectorBytes, sum, v < kLast ? kLanes : lastLanes_); });
  }

  const Operands& operands_;
  const std::byte *heads_, *b_;
  const int32_t *firstTap_, *endTap_;
  int32_t columnBytes_, lastLanes_;
  Floats sums_[Rows][Vectors];
};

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
        coverColumns<Matrix, 1, 4, 2, 1>(operands, rows.first(1), covered);
      }
      rows = cover<Matrix, 4, 2, 1>(operands, rows);
      rows = cover<Matrix, 2, 4, 2, 1>(operands, rows);
      cover<Matrix, 1, 6, 4, 2, 1>(operands, rows);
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
  const bool packed = job.packed.has_value();
  const Panel neutral{.endTap = taps};
  const int32_t panelBytes = panelBytesFor(taps);
  Operands operands{.taps = job.taps.data(),
                    .columns = job.columns,
                    .headStride = packed ? panelBytes : 0,
                    .panelStride = packed ? panelBytes : kTapBytes,
                    .tapStride = packed ? kTapBytes : job.tapStride,
                    .low = job.low,
                    .high = job.high,
                    .residualPlace = job.residual,
                    .leaks = packed && job.packed->hasSlope,
                    .clamps = job.low > -kInfinity || job.high < kInfinity};
  operands.finishes = operands.leaks || operands.clamps || job.residual != Residual::None;
  forEachChunk<kChunkRows>(job.rows, frames, [&](RowList rows) {
    forEachTurn(job.batches, frames, [&](Offsets at) {
      const std::byte* b = pointers[2] + at[2];
      operands.result = pointers[0] + at[0];
      operands.a = pointers[1] + at[1];
      operands.b = packed ? b + sizeof(Panel) : b;
      operands.heads = packed ? b : reinterpret_cast<const std::byte*>(&neutral);
      if (job.residual != Residual::None) operands.residual = pointers[3] + at[3];
      multiplyMatrix(job, operands, rows);
    });
  });
}

}  // namespace pulsify::kernels
