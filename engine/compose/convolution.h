// Convolutions and pools over [batch, channels, spatial...], as Pad, Window, and Contract or Reduce.
// Transposes around them cost nothing, so a channels-last format moves its axis and calls these.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// How a kernel moves along one spatial axis.
struct Sweep {
  int64_t size = 1, stride = 1, dilation = 1;
  Dim before, after;  ///< Padding; a transposed convolution crops by as much, and a negative amount extends it.

  /// The input that one placement of the kernel covers. Checks that the three numbers are positive.
  int64_t span() const;
  /// Sets the padding that gives ceil(length / stride) results. An odd unit goes after, or before if `lower`.
  void padSame(const Dim& length, bool lower = false);
};

using Sweeps = std::vector<Sweep>;

/// `x` padded with `padding`, as [batch, channels, placements..., taps...].
Value windows(Value x, const Sweeps& sweeps, double padding = 0);

/// `weights` is [outputs, inputs / groups, taps...], and `bias` is [outputs].
Value convolve(Value x, Value weights, std::optional<Value> bias, const Sweeps& sweeps, int64_t groups = 1);
/// `weights` is [inputs, outputs / groups, taps...].
Value convolveTransposed(Value x, Value weights, std::optional<Value> bias, const Sweeps& sweeps, int64_t groups = 1);

/// Max or Sum. With `ceilMode`, a last window that starts before the input's end may hang over the padding.
Value pool(Reduction reduction, Value x, Sweeps sweeps, bool ceilMode = false);
Value averagePool(Value x, const Sweeps& sweeps, bool countPadding, bool ceilMode = false);

/// The reverse of `window`: the last axis is spread along `axis`, `stride` apart, and summed where frames overlap.
/// n frames of `size` give (n - 1) * stride + size elements.
Value overlapAdd(Value frames, int64_t axis, int64_t stride);

}  // namespace pulsify
