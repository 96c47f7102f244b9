// Where a tensor's elements lie. Transposes, slices, windows, broadcasts and most reshapes only change a view.
//
// In a plan, a dim is a number or is linear in T, which there counts the frames of one run.
#pragma once

#include "engine/graph/op.h"
#include "engine/graph/regroup.h"
#include "engine/kernels/nest.h"

namespace pulsify {

/// Axes from the outermost in memory to the innermost.
using Order = Axes;

/// An address in one of a plan's buffers.
struct Location {
  int32_t buffer = 0;
  int32_t offset = 0;
  bool operator==(const Location&) const = default;
};

struct View {
  Location at;
  Type type = Type::Float32;
  Dims dims;
  Ints strides;  ///< In bytes.

  int rank() const { return sizeOf(dims); }
  bool isEmpty() const;
  /// Whether neighbours along `axis` are neighbours in memory.
  bool isContiguous(int axis) const { return dims[axis] == 1 || strides[axis] == bytesOf(type); }
  /// Axes along which nothing changes come first.
  Order order() const;
  /// The distinct elements in one frame.
  int64_t footprint() const;
  /// Whether it has more elements than the memory that it spans, as windows and broadcasts do.
  bool overlaps(int32_t frames) const;
  bool sameElements(const View& other) const;

  View transposed(const Axes& order) const;
  /// With stride 0 along each axis of length 1.
  View broadcast(const Dims& to) const;
  View sliced(int axis, int64_t start, const Dim& length, int64_t step = 1) const;
  View without(int axis) const;
  /// With a new first axis.
  View repeated(const Dim& count, int64_t stride) const;
  /// Empty if strides cannot express it.
  std::optional<View> reshaped(const Dims& to) const;
};

/// A view of packed elements in this order, but for time, which is always outermost.
View denseView(const Fact& fact, const Order& order);
/// Likewise, in the order of the axes.
View denseView(const Fact& fact);

/// The innermost axis that is longer than 1, or -1.
int innermostOf(const Order& order, const Dims& dims);
Order withInnermost(Order order, int axis);
/// The order after a Reshape: each group lies where the innermost of its old axes did.
Order regrouped(const Order& order, const std::vector<AxisGroup>& groups, int rank);

/// The loops over `axes`, in that order, merged where all views allow it. The views broadcast to the first.
kernels::Nest nestOver(const Axes& axes, std::span<const View> views);
kernels::Nest nestOver(const Axes& axes, std::initializer_list<View> views);

}  // namespace pulsify
