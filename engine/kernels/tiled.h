// A product with its tiles chosen. In a stream most products are so small that choosing would take as long as they do.
#pragma once

#include "engine/kernels/product.h"
#include "engine/kernels/walk.h"

namespace pulsify::kernels {

struct TiledProduct;

/// Neighbouring columns, and the tiles of one shape that cover them.
struct Strip {
  /// Bytes along a row of the result, along the heads of the panels, and along their weights.
  struct Place {
    int32_t column, head, weights;
  };

  /// Covers as many of the rows from `first` to `end` as make whole tiles, and returns the next.
  const Offsets* (*cover)(const TiledProduct&, const Strip&, const Pointers&, const Offsets* first, const Offsets* end);
  int32_t rows, tiles;  ///< The height of a tile, and how many lie side by side.
  Place start, nextTile, nextPanel;
  bool isLast;  ///< Of those of its height.
};

/// The bits of what follows the sums, in its order.
inline constexpr uint32_t kResidualBefore = 1, kLeaks = 2, kClamps = 4, kResidualAfter = 8;

struct TiledProduct : Product {
  explicit TiledProduct(Product product);

  std::vector<Strip> strips;  ///< The highest tiles first.
  int32_t tileTaps;
  int32_t tileRun;  ///< The taps that go by one entry of the table, or 0 if each has its own.
  uint32_t finish;
  bool banded;

  /// For one matrix, and up to `listedFrames` frames, the rows are the first of these.
  std::vector<Offsets> listedRows;
  int32_t listedFrames = -1;
  Loop rowCount;
  void (*general)(const TiledProduct&, const Pointers&, int32_t frames);  ///< For more frames than that.
};

void multiply(const TiledProduct& job, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
