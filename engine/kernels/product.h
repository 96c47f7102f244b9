// Sums of products in Float32: matrix products and convolutions of every kind.
//
// Operand 0 is the result, 1 is `a`, 2 is `b` and 3 is the residual. A row of `a` is read through a table of byte
// offsets, one a tap, so windows, dilations and transposes cost no copy.
#pragma once

#include <limits>
#include <optional>
#include <span>

#include "engine/base/bytes.h"
#include "engine/base/function.h"
#include "engine/kernels/nest.h"

namespace pulsify::kernels {

/// The kernel reads `b` in panels of this many columns.
inline constexpr int kPanelColumns = 8;
inline constexpr int kTapBytes = kPanelColumns * sizeof(float);

/// The most columns in Dot mode. An unpacked `b` has one.
inline constexpr int kMostDots = 4;

/// The most taps, and the most columns, in Sparse mode.
inline constexpr int kMostSparse = 4096;

/// What the lanes of a vector hold.
enum class ProductMode : uint8_t {
  Matrix,     ///< out[row][column] = sum over k of a[row + taps[k]] * b[k][column]
  Depthwise,  ///< out[row][column] = sum over k of a[row + taps[k]][column] * b[k][column]
  Dot,        ///< out[row][column] = sum over k, and i < lanes, of a[row + taps[k]][i] * b[k][column][i]
  Sparse,     ///< As Matrix, for packed weights and an `a` in which many elements are zero. Those cost nothing.
};

/// Constant matrices as the caller has them. In Dot mode `depth` is 4 * taps, and a matrix is
/// [taps][columns][4].
struct DenseWeights {
  int matrices, depth, columns;
  std::span<const float> values;  ///< [matrices][depth][columns]
  std::span<const float> bias;    ///< [matrices][columns], or empty
  std::span<const float> slope;   ///< Likewise. Scales the negative results.
};

/// The same, in the order in which the kernel reads them.
struct PackedWeights {
  Bytes bytes;
  int32_t matrixBytes = 0;
  bool hasSlope = false;
  double density = 1;  ///< The share of the multiplications that is done, once runs of zeros are skipped.
};

PackedWeights packWeights(ProductMode mode, const DenseWeights& weights);

/// The result is clamp(leaky(sum + bias)), with the residual added before or after the activation.
/// The columns of the result, of the residual and of `b` are contiguous. Where `b` is not packed, the result may be the
/// residual.
struct Product {
  ProductMode mode = ProductMode::Matrix;
  Nest batches;  ///< Loops along which `b` changes. For packed weights its strides are multiples of `matrixBytes`.
  Nest rows;     ///< Loops along which it does not.
  int32_t columns = 1;
  std::vector<int32_t> taps;
  int32_t run = 1;    ///< In Matrix and Sparse mode, taps come in runs of this many neighbouring floats.
  int32_t lanes = 4;  ///< In Dot mode. The other lanes of `a` are read, and may hold anything.
  std::optional<PackedWeights> packed;  ///< If present, operand 2 points at its bytes.
  int32_t tapStride = 0;                ///< Otherwise, the bytes from b[k] to b[k + 1],
  int32_t panelStride = kTapBytes;      ///< and from each panel of columns to the next.
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  Residual residual = Residual::None;
};

/// A product with one row for each frame. The rows of `a` are `depth` neighbouring floats.
Product productOfRows(const Loop& batches, std::array<int32_t, kOperands> rowStrides, int32_t depth, int32_t columns,
                      PackedWeights weights);

}  // namespace pulsify::kernels
