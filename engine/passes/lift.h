// Runs a primitive for each index of a new leading axis, as one primitive:
//
//   Softmax{axis 1} of [2, 5]   becomes   Softmax{axis 2} of [n, 2, 5]
//
// The few that have no place for one more axis (Recur, Carry, Call) are put in a loop over it.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// `hasAxis` tells the operands that have the new axis, at least one, from those that are the same at every index.
/// Every result has it.
Values withLeadingAxis(Op op, Values operands, const std::vector<bool>& hasAxis);

}  // namespace pulsify
