// What a Reshape does to axes.
#pragma once

#include "engine/graph/dim.h"

namespace pulsify {

/// Axes of the operand and of the result that hold the same elements. Axes of length 1 are in no group.
struct AxisGroup {
  Axes from, to;
};

/// The smallest groups: [2, 3, 1, 8] to [6, 2, 4] has {0, 1} -> {0} and {3} -> {1, 2}.
/// Empty if the tensor is, or if the volumes agree only for some T.
std::optional<std::vector<AxisGroup>> regroup(const Dims& from, const Dims& to);

/// The volumes on either side of an axis. A Reshape that keeps both keeps the axis.
struct Around {
  Dim before, after;
  bool operator==(const Around&) const = default;
};

Around around(const Dims& dims, int axis);

}  // namespace pulsify
