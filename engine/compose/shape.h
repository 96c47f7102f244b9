// Formulas that move elements. An axis may be negative, to count from the end. All of them check their arguments.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// One dim may be -1, to take what is left. A 0 is a length of zero.
Value reshape(Value x, Dims dims);
/// Merges the axes [from, to) into one.
Value flatten(Value x, int from, int to);
/// Splits an axis into `parts`, of which one may be -1.
Value unflatten(Value x, int64_t axis, const Dims& parts);
Value squeeze(Value x, const Ints& axes);
/// `axes` are places in the result.
Value unsqueeze(Value x, const Ints& axes);
/// With leading axes of length 1.
Value withRank(Value x, int rank);
Value transpose(Value x, const Axes& order);
Value moveAxis(Value x, int64_t from, int64_t to);

/// Broadcasts `x` and `dims` against each other, as ONNX's Expand does.
Value broadcast(Value x, Dims dims);
Value filled(Builder& builder, Type type, const Dims& dims, double value);
/// 0, 1, ..., length - 1, as Int64.
Value position(Builder& builder, const Dim& length);

/// As Python's x[start:end:step]: a negative bound counts from the end, and bounds are clamped.
Value slice(Value x, int64_t axis, const Dim& start, const Dim& end, int64_t step = 1);
/// x[index], without the axis.
Value select(Value x, int64_t axis, int64_t index);
Value reverse(Value x, int64_t axis);
Value concat(const Values& parts, int64_t axis);
/// Concatenates along a new axis.
Value stack(const Values& parts, int64_t axis);
/// `x` with the box that starts at `starts` replaced by `update`. It costs no copy of `x` where only parts of the
/// result are read, so it is the way to write a scatter whose constant indices form a box.
Value updateBox(Value x, const Ints& starts, Value update);

/// A negative amount crops. A reflection must be shorter than the axis.
Value pad(Value x, int64_t axis, const Dim& before, const Dim& after, PadMode mode = PadMode::Constant,
          double value = 0);
Value pad(Value x, op::Pad padding);
/// Sliding windows: `axis` counts them, and a new last axis runs through each. At least one must fit.
Value window(Value x, int64_t axis, int64_t size, int64_t stride = 1, int64_t dilation = 1);

/// ONNX's Gather: `axis` is replaced by the axes of `indices`. Evenly spaced indices, constant or computed from
/// `position`, become slices and windows, which stream.
Value gather(Value x, int64_t axis, Value indices);
/// NumPy's take_along_axis: `indices` has the rank of `x`, and the two broadcast on the other axes.
Value gatherAlong(Value x, int64_t axis, Value indices);

}  // namespace pulsify
