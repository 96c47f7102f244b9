// Operators that more than one file format has, as formulas over values. An axis may be negative.
#pragma once

#include "engine/compose/arithmetic.h"
#include "engine/compose/shape.h"

namespace pulsify {

/// Whether `value` is a constant or comes from shapes alone, so that reading it makes no plan depend on the data.
bool isStatic(Value value);
/// An Int64 scalar.
Value scalarOf(Builder& builder, const Dim& value);
/// The axes [from, to), as the formulas take them.
Ints axisRange(int from, int to);
/// A vector, with axes of length 1 around it so that it lies along `axis` of `rank`.
Value along(Value vector, int axis, int rank);
/// Each element's index on an axis of `x`, as Int64, shaped to broadcast against `x`.
Value indexAlong(Value x, int64_t axis);

Value sign(Value x);
inline constexpr double kSeluAlpha = 1.6732632423543772, kSeluGamma = 1.0507009873554805;
Value selu(Value x, double alpha = kSeluAlpha, double gamma = kSeluGamma);
Value softsign(Value x);
Value logSumExp(Value x, const Ints& axes);
Value logSoftmax(Value x, int64_t axis);
/// The four parameters are vectors along `axis`.
Value batchNormalize(Value x, int64_t axis, Value scale, Value bias, Value mean, Value variance, double epsilon);
/// Sum or Product. With `exclusive`, an element does not count itself.
Value cumulative(Reduction reduction, Value x, int64_t axis, bool exclusive, bool backward);
/// NumPy's einsum.
Value einsum(std::string_view equation, const Values& operands);

/// start, start + step, ... up to `limit`. The three are scalars of one type, and `limit` may depend on T.
Value range(Value start, Value limit, Value step);
Value tile(Value x, const Dims& repeats);
/// Each element `times` over, in its place.
Value repeated(Value x, int axis, int64_t times);
/// `on` where `indices` equals the place on a new axis of `depth`, and `off` elsewhere.
Value oneHot(Value indices, int64_t depth, int64_t axis, Value on, Value off);

/// The last axis of `indices` holds coordinates in `shape`. Gives their row-major offsets, without that axis; a
/// coordinate that is out of range gives an offset that is.
Value offsetsOf(Value indices, const Ints& shape);
/// ONNX's GatherND.
Value gatherNd(Value x, Value indices, int64_t batchAxes = 0);
/// The Int64 indices of the `count` greatest or least elements along `axis`, best first, and ties in their own order.
Value topIndices(Value x, int64_t axis, int64_t count, bool largest = true);
/// The first `count` of 0, 1, ..., size - 1 as `precedes` orders them, and ties in their own order.
Axes firstInOrder(int size, int count, const std::function<bool(int, int)>& precedes);
/// Whether element `a` of `x` is less than element `b`, exactly for every type. NaN is the greatest.
bool isLess(const Tensor& x, int a, int b);

}  // namespace pulsify
