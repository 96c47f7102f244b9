// The inner loops of product.cpp. A tile keeps a few rows by a few vectors of sums in registers, and runs over the
// taps.
//
// Every tile adds its taps in the same order, so a result does not depend on how many rows came with it.
#pragma once

#include <algorithm>
#include <functional>

#include "engine/kernels/maths.h"
#include "engine/kernels/product.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels::tiles {

using enum ProductMode;

inline constexpr int kPanelVectors = kPanelColumns / kLanes;

/// The head of eight packed columns. Their weights follow it, as [taps][kPanelColumns].
struct alignas(kVectorBytes) Panel {
  int32_t firstTap, endTap;  ///< Outside these, every weight is zero.
  float bias[kPanelColumns], slope[kPanelColumns];
};

constexpr int64_t panelBytesFor(int64_t taps) { return sizeof(Panel) + taps * kTapBytes; }
constexpr int32_t panelsOf(uint32_t columns) { return (columns + kPanelColumns - 1) / kPanelColumns; }
constexpr int32_t vectorsOf(uint32_t columns) { return (columns + kLanes - 1) / kLanes; }

using RowList = std::span<const Offsets>;

/// The bits of what follows the sums, in its order.
inline constexpr uint32_t kResidualBefore = 1, kLeaks = 2, kClamps = 4, kResidualAfter = 8;

inline uint32_t finishOf(const Product& job) {
  const bool leaks = job.packed && job.packed->hasSlope, clamps = job.low > -kInfinity || job.high < kInfinity;
  if (!leaks && !clamps) return job.residual == Residual::None ? 0 : kResidualBefore;
  return (job.residual == Residual::Before) * kResidualBefore | leaks * kLeaks | clamps * kClamps |
         (job.residual == Residual::After) * kResidualAfter;
}

/// What the tiles of one matrix share. Where `b` is not packed, one neutral head stands for all its panels.
struct Operands {
  std::byte* result;
  const std::byte *a, *b, *residual, *heads;
  const int32_t* taps;
  int32_t tapCount, columns, headStride, panelStride, tapStride;
  int32_t run;  ///< The taps that go by one entry of the table, or 0 if each has its own.
  float low, high;
  uint32_t finish;
  bool banded;
};

/// The sums of `Rows` rows, for `Vectors` vectors of columns in whole panels.
template <ProductMode Mode, int Rows, int Vectors>
class Tile {
 public:
  /// Covers a multiple of `Rows` rows, from `column` on while a whole tile fits. Returns the column where it stopped.
  [[gnu::noinline]] static int32_t cover(const Operands& operands, RowList rows, uint32_t column) {
    constexpr uint32_t kWidth = Vectors * kLanes;
    const uint32_t tiles = (operands.columns + kLanes - 1 - column) / kWidth;
    // With its panels as far apart as there are tiles, each tile reads on where the last one stopped, so the processor
    // goes on fetching ahead. Only neighbours share a band.
    const bool spreads = Mode == Matrix && kPanels > 1 && !operands.banded;
    for (uint32_t i = 0; i < tiles; i++) {
      Tile tile(operands, column + i * (spreads ? kPanelColumns : kWidth), spreads ? tiles : 1);
      const Offsets* row = rows.data();
      do tile.run(row);
      while ((row += Rows) != rows.data() + rows.size());
    }
    return column + tiles * kWidth;
  }

  static bool fits(const Operands& operands, int32_t column) { return column + kLast * kLanes < operands.columns; }

 private:
  static constexpr int kLast = Vectors - 1, kPanels = kLast / kPanelVectors + 1;

  PULSIFY_INLINE Tile(const Operands& operands, uint32_t column, int32_t panelsApart)
      : operands_(operands),
        heads_(operands.heads + column / kPanelColumns * operands.headStride),
        b_(operands.b + column / kPanelColumns * operands.panelStride),
        firstTap_(operands.taps),
        endTap_(operands.taps + operands.tapCount),
        panelsApart_(panelsApart),
        columnBytes_(column * kFloatBytes),
        run_(operands.run),
        finish_(operands.finish),
        lastLanes_(operands.columns - column - placeOf(kLast, kTapBytes) / kFloatBytes) {
    if (!operands.banded) return;
    int32_t first = operands.tapCount, end = 0;
    unroll<kPanels>([&](int panel) {
      first = std::min(first, headOf(panel * kPanelVectors).firstTap);
      end = std::max(end, headOf(panel * kPanelVectors).endTap);
    });
    // A loop that always runs spares each tile a branch, and the moves around it.
    if (first >= end) first = 0, end = 1;
    firstTap_ = operands.taps + first;
    endTap_ = operands.taps + end;
    b_ += first * kTapBytes;
    run_ = run_ == operands.tapCount ? end - first : 0;
  }

  static constexpr int laneOf(int v) { return v % kPanelVectors * kLanes; }
  /// The bytes from the first vector to another, where panels that are neighbours lie `stride` apart.
  PULSIFY_INLINE int32_t placeOf(int v, int32_t stride) const {
    return v / kPanelVectors * panelsApart_ * stride + laneOf(v) * kFloatBytes;
  }
  PULSIFY_INLINE const Panel& headOf(int v) const {
    return *reinterpret_cast<const Panel*>(heads_ + v / kPanelVectors * panelsApart_ * operands_.headStride);
  }

  PULSIFY_INLINE void forEachSum(auto body) {
    unroll<Rows, Vectors>([&](int r, int v) { body(sums_[r][v], r, v); });
  }

  PULSIFY_INLINE void run(const Offsets* rows) {
    forEachSum([&](Floats& sum, int, int v) { sum = load(headOf(v).bias + laneOf(v)); });
    if (Mode == Matrix && run_) addRuns(rows);
    else addTaps(rows);
    if (Mode == Dot) forEachSum([](Floats& sum, int, int) { sum = foldLanes(sum, std::plus{}); });
    if (finish_ & kResidualBefore) addResidual(rows);
    if (finish_ > kResidualBefore) {
      activate();
      if (finish_ & kResidualAfter) addResidual(rows);
    }
    write(rows);
  }

  PULSIFY_INLINE Floats weightsOf(const std::byte* b, int v) const {
    return load(b + placeOf(v, operands_.panelStride));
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

  /// Within a run, addresses need no table and hardly an instruction.
  PULSIFY_INLINE void addRuns(const Offsets* rows) {
    const std::byte *a[Rows], *b[kPanels];
    unroll<kPanels>([&](int panel) { b[panel] = b_ + placeOf(panel * kPanelVectors, operands_.panelStride); });
    const auto addTap = [&](int k) {
      forEachSum([&](Floats& sum, int r, int v) {
        const Floats weights = load(b[v / kPanelVectors] + k * kTapBytes + laneOf(v) * kFloatBytes);
        sum = madd(loadSplat(a[r] + k * kFloatBytes), weights, sum);
      });
    };
    const int32_t* tap = firstTap_;
    do {
      unroll<Rows>([&](int r) { a[r] = operands_.a + *tap + offsetOf(rows[r], 1); });
      inRounds(run_, addTap, [&](int32_t taps) {
        unroll<Rows>([&](int r) { a[r] += taps * kFloatBytes; });
        unroll<kPanels>([&](int panel) { b[panel] += taps * kTapBytes; });
      });
    } while ((tap += run_) != endTap_);
  }

  PULSIFY_INLINE void addResidual(const Offsets* rows) {
    const std::byte* residual = operands_.residual + columnBytes_;
    forEachSum(
        [&](Floats& sum, int r, int v) { sum += load(residual + offsetOf(rows[r], 3) + placeOf(v, kTapBytes)); });
  }

  PULSIFY_INLINE void activate() {
    if (finish_ & kLeaks) {
      forEachSum([&](Floats& sum, int, int v) {
        sum = madd(lesser(sum, Floats{}), load(headOf(v).slope + laneOf(v)), greater(sum, Floats{}));
      });
    }
    if (finish_ & kClamps) {
      forEachSum([&](Floats& sum, int, int) { sum = clamp(sum, splat(operands_.low), splat(operands_.high)); });
    }
  }

  PULSIFY_INLINE void write(const Offsets* rows) {
    std::byte* to[Rows];
    unroll<Rows>([&](int r) { to[r] = operands_.result + columnBytes_ + offsetOf(rows[r], 0); });
    unroll<Rows, kLast>([&](int r, int v) { store(to[r] + placeOf(v, kTapBytes), sums_[r][v]); });
    withLanes(lastLanes_, [&](auto storeLanes) {
      unroll<Rows>([&](int r) { storeLanes(to[r] + placeOf(kLast, kTapBytes), sums_[r][kLast]); });
    });
  }

  const Operands& operands_;
  const std::byte *heads_, *b_;
  const int32_t *firstTap_, *endTap_;
  int32_t panelsApart_, columnBytes_, run_, finish_, lastLanes_;
  Floats sums_[Rows][Vectors];
};

}  // namespace pulsify::kernels::tiles
