// The inner loops of tiled.cpp. A tile keeps a few rows by a few vectors of sums in registers, and runs over the
// taps.
//
// Every tile adds its taps in the same order, so a result does not depend on how many rows came with it.
#pragma once

#include <algorithm>

#include "engine/kernels/maths.h"
#include "engine/kernels/tiled.h"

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

/// The head of all panels of a `b` that is not packed.
inline constexpr Panel kNeutral{};

/// `leaky` in fewer instructions, for a finite slope.
PULSIFY_INLINE Floats scaledBelowZero(Floats x, Floats slope) {
  return madd(lesser(x, Floats{}), slope, greater(x, Floats{}));
}

/// The sums of `Rows` rows, for `Vectors` vectors of columns in whole panels. Knowing that the taps are `OneRun` saves
/// registers, and a tenth of the time of a short one.
template <ProductMode Mode, int Rows, int Vectors, bool OneRun = false>
class Tile {
 public:
  /// Tiles of three rows lie beside those of four, so they cover the same rows. The last overlaps the one before it.
  static constexpr bool kOverlaps = Mode == Matrix && Rows == 3;
  static constexpr int kHeight = kOverlaps ? 4 : Rows;

  static const Offsets* cover(const TiledProduct& job, const Strip& strip, const Pointers& pointers,
                              const Offsets* first, const Offsets* end) {
    const std::byte* heads = job.packed ? pointers[2] : reinterpret_cast<const std::byte*>(&kNeutral);
    Tile tile(job, strip, pointers, heads);
    end -= static_cast<uint32_t>(end - first) % kHeight;
    for (int32_t left = strip.tiles;; tile.advance()) {
      tile.findTaps();
      const Offsets* row = first;
      do tile.run(kOverlaps ? std::min(row, end - Rows) : row);
      while ((row += Rows) < end);
      if (--left == 0) return end;
    }
  }

 private:
  static constexpr int kLast = Vectors - 1, kPanels = kLast / kPanelVectors + 1;
  /// The vectors of a row of the result.
  static constexpr int kResults = Mode == Dot ? 1 : Vectors;

  PULSIFY_INLINE Tile(const TiledProduct& job, const Strip& strip, const Pointers& pointers, const std::byte* heads)
      : job_(job),
        strip_(strip),
        pointers_(pointers),
        heads_(heads + strip.start.head),
        panels_(pointers[2] + strip.start.weights),
        columnBytes_(strip.start.column) {}

  PULSIFY_INLINE void advance() {
    heads_ += strip_.nextTile.head, panels_ += strip_.nextTile.weights, columnBytes_ += strip_.nextTile.column;
  }

  PULSIFY_INLINE void findTaps() {
    b_ = panels_, run_ = job_.tileRun;
    firstTap_ = job_.taps.data(), endTap_ = firstTap_ + job_.tileTaps;
    if (!job_.banded) [[likely]]
      return;
    int32_t first = job_.tileTaps, end = 0;
    unroll<kPanels>([&](int panel) {
      first = std::min(first, headOf(panel * kPanelVectors).firstTap);
      end = std::max(end, headOf(panel * kPanelVectors).endTap);
    });
    // A loop that always runs spares each tile a branch, and the moves around it.
    if (first >= end) first = 0, end = 1;
    endTap_ = firstTap_ + end;
    firstTap_ += first;
    b_ += first * kTapBytes;
    run_ = run_ == job_.tileTaps ? end - first : 0;
  }

  static constexpr int laneOf(int v) { return v % kPanelVectors * kLanes; }
  /// The bytes from the first vector to another, where the tile's panels lie `stride` apart.
  static constexpr int32_t placeOf(int v, int32_t stride) {
    return v / kPanelVectors * stride + laneOf(v) * kFloatBytes;
  }
  /// Only the panels of a matrix may be spread.
  PULSIFY_INLINE int32_t columnOf(int v) const {
    return placeOf(v, Mode == Matrix ? strip_.nextPanel.column : kTapBytes);
  }
  PULSIFY_INLINE const Panel& headOf(int v) const {
    return *reinterpret_cast<const Panel*>(heads_ + v / kPanelVectors * strip_.nextPanel.head);
  }

  PULSIFY_INLINE void forEachSum(auto body) {
    unroll<Rows, Vectors>([&](int r, int v) { body(sums_[r][v], r, v); });
  }

  PULSIFY_INLINE void forEachResult(auto body) {
    unroll<Rows, kResults>([&](int r, int v) { body(sums_[r][v], r, v); });
  }

  PULSIFY_INLINE void run(const Offsets* rows) {
    forEachSum([&](Floats& sum, int, int v) { sum = load(headOf(v).bias + laneOf(v)); });
    if (OneRun || (Mode == Matrix && run_)) addRuns(rows);
    else addTaps(rows);
    if (Mode == Dot) addLanes();
    if (job_.finish) {
      if (job_.finish & kResidualBefore) addResidual(rows);
      activate();
      if (job_.finish & kResidualAfter) addResidual(rows);
    }
    write(rows);
  }

  PULSIFY_INLINE Floats weightsOf(const std::byte* b, int v) const {
    return load(b + placeOf(v, strip_.nextPanel.weights));
  }

  PULSIFY_INLINE void addTaps(const Offsets* rows) {
    const std::byte *a[Rows], *b = b_;
    unroll<Rows>([&](int r) { a[r] = pointers_[1] + (Mode == Depthwise ? columnBytes_ : 0) + offsetOf(rows[r], 1); });
    const int32_t* tap = firstTap_;
    do {
      forEachSum([&](Floats& sum, int r, int v) {
        const Floats x =
            Mode == Matrix ? loadSplat(a[r] + *tap) : load(a[r] + *tap + (Mode == Dot ? 0 : v * kVectorBytes));
        sum = madd(x, weightsOf(b, v), sum);
      });
      b += job_.tapStride;
    } while (++tap != endTap_);
  }

  /// Within a run, addresses need no table and hardly an instruction.
  PULSIFY_INLINE void addRuns(const Offsets* rows) {
    const std::byte *a[Rows], *b[kPanels];
    unroll<kPanels>([&](int panel) { b[panel] = b_ + placeOf(panel * kPanelVectors, strip_.nextPanel.weights); });
    // Where multiplications and additions are apart, a tap goes in parts: two rows of one panel.
    constexpr int kParts = kMaddIsFused ? 1 : (Rows + 1) / 2 * kPanels;
    Floats x[Rows], weights[Vectors];
    const auto addTap = [&](int k, int part) {
      forEachSum([&](Floats& sum, int r, int v) {
        if ((r / 2 * kPanels + v / kPanelVectors) % kParts != part) return;
        if (r == 0) weights[v] = load(b[v / kPanelVectors] + k * kTapBytes + laneOf(v) * kFloatBytes);
        if (v == 0) x[r] = loadSplat(a[r] + k * kFloatBytes);
        sum = madd(x[r], weights[v], sum);
      });
    };
    const int32_t* tap = firstTap_;
    unroll<Rows>([&](int r) { a[r] = pointers_[1] + *tap + offsetOf(rows[r], 1); });
    for (;;) {
      inRounds<kParts>(run_, addTap, [&](int32_t taps) {
        unroll<Rows>([&](int r) { a[r] += taps * kFloatBytes; });
        unroll<kPanels>([&](int panel) { b[panel] += taps * kTapBytes; });
      });
      tap += run_;
      if (OneRun || tap == endTap_) break;
      const int32_t gap = tap[0] - tap[-1] - kFloatBytes;
      unroll<Rows>([&](int r) { a[r] += gap; });
    }
  }

  /// Each row's sums become the lanes of its first.
  PULSIFY_INLINE void addLanes() {
    if (job_.lanes < kLanes) {
      const Words counts = firstLanes(job_.lanes);
      forEachSum([&](Floats& sum, int, int) { sum = zeroWhere(~counts, sum); });
    }
    forEachResult([&](Floats& result, int r, int) {
      const auto pair = [&](int first) {
        const Floats a = sums_[r][std::min(first, kLast)], b = sums_[r][std::min(first + 1, kLast)];
        return zipLow(a, b) + zipHigh(a, b);
      };
      const Floats front = pair(0), back = Vectors > 2 ? pair(2) : front;
      result = shuffle<0, 1, 4, 5>(front, back) + shuffle<2, 3, 6, 7>(front, back);
    });
  }

  PULSIFY_INLINE void addResidual(const Offsets* rows) {
    const std::byte* residual = pointers_[3] + columnBytes_;
    forEachResult([&](Floats& sum, int r, int v) { sum += load(residual + offsetOf(rows[r], 3) + columnOf(v)); });
  }

  PULSIFY_INLINE void activate() {
    if (job_.finish & kLeaks) {
      forEachResult([&](Floats& sum, int, int v) { sum = scaledBelowZero(sum, load(headOf(v).slope + laneOf(v))); });
    }
    if (job_.finish & kClamps) {
      forEachResult([&](Floats& sum, int, int) { sum = clamp(sum, splat(job_.low), splat(job_.high)); });
    }
  }

  PULSIFY_INLINE void write(const Offsets* rows) {
    std::byte* to[Rows];
    unroll<Rows>([&](int r) { to[r] = pointers_[0] + columnBytes_ + offsetOf(rows[r], 0); });
    int32_t places[kResults];
    unroll<kResults>([&](int v) { places[v] = columnOf(v); });
    const int32_t lanes = job_.columns - ((columnBytes_ + places[kResults - 1]) >> 2);
    unroll<Rows, kResults - 1>([&](int r, int v) { store(to[r] + places[v], sums_[r][v]); });
    withLanes(lanes, [&](auto storeLanes) {
      unroll<Rows>([&](int r) { storeLanes(to[r] + places[kResults - 1], sums_[r][kResults - 1]); });
    });
  }

  const TiledProduct& job_;
  const Strip& strip_;
  const Pointers& pointers_;
  const std::byte *heads_, *panels_, *b_;
  const int32_t *firstTap_, *endTap_;
  int32_t columnBytes_, run_;
  Floats sums_[Rows][Vectors];
};

}  // namespace pulsify::kernels::tiles
