// Convolutions with fewer multiplications, by the Toom-Cook (Winograd) algorithm on eight points.
//
// Where the taps of neighbouring rows overlap, a tile of 9 - taps rows reads only eight inputs of each channel. It
// needs eight products in their place, where the plain sums need up to twenty. Rounding errors are a few times larger,
// and relative to the largest value in the tile. A result that is not finite is computed again plainly, so NaN spreads
// exactly as far as it would have.
#pragma once

#include "engine/kernels/tiled.h"

namespace pulsify::kernels {

inline constexpr int kPoints = 8;

/// How the taps of a product slide along one of its row loops.
struct Slide {
  int loop = 0;          ///< In Product::rows.
  int32_t dilation = 1;  ///< The turns of that loop from one tap of a filter to the next.
  int taps = 3;          ///< In each filter: 2 to 5. A longer kernel is several filters.
  /// [filters][taps]: each tap's index in Product::taps, or -1 where the filter before has it.
  std::vector<int32_t> filters;

  /// Four filters whose inputs are neighbours. These may overlap, and cover all filters.
  struct Vector {
    int32_t input;   ///< The byte offset of their first taps.
    int32_t filter;  ///< The first of the four.
  };
  std::vector<Vector> vectors;

  int tileRows() const { return kPoints + 1 - taps; }
  int filterCount() const { return static_cast<int>(filters.size()) / taps; }
  /// How many of the loop's turns the tiles cover. A last block that is more than half full overlaps the one before.
  int32_t covered(int32_t length) const {
    const int32_t block = tileRows() * dilation, rest = length % block;
    return length > block && 2 * rest > block ? length : length - rest;
  }
};

struct SlidingWeights {
  PackedWeights points;
  std::vector<float> slope;  ///< In whole vectors, or empty.
};

SlidingWeights packSliding(const Slide& slide, const DenseWeights& weights);

/// A product of one packed matrix. Its operands are the plain one's, but that operand 2 is scratch memory.
struct SlidingProduct {
  SlidingProduct(Product plain, Slide slide, SlidingWeights weights);

  int64_t scratchBytes() const;

  TiledProduct plain;
  Slide slide;
  std::vector<float> slope;
  Nest outer;  ///< The other row loops.
  int32_t chunkTiles;
  TiledProduct points;  ///< From transformed inputs to transformed results, for as many tiles as there are frames.
  TiledProduct rest;    ///< The rows after the tiles.
};

void multiply(const SlidingProduct& job, const Pointers& pointers, int32_t frames);

}  // namespace pulsify::kernels
