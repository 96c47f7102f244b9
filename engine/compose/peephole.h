// Rewrites that need no knowledge of a node's readers, and so are done as each node is added:
//
//   Transpose(Transpose(x))   ->  Transpose(x)        Slice(Concat(a, b)), inside b  ->  Slice(b)
//   Pow(x, 2)                 ->  x * x               x * 1                          ->  x
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// A simpler value that equals the node, if there is one.
std::optional<Value> simplerForm(const Op& op, const Values& operands, const Fact& result);

/// The number that every element of a constant is, if it has one element.
std::optional<double> scalarOf(Value value);

}  // namespace pulsify
