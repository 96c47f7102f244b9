// Computes only what a Slice keeps, by moving it towards the inputs:
//
//   Slice(Contract(Window(x), w))  ->  Contract(Window(Slice(x)), w)
//
// Slices of time stay, for the pulsifier.
#pragma once

#include "engine/passes/rewrite.h"

namespace pulsify {

std::optional<Value> narrowToSlice(const Rewriter& rewriter, const Node& node);

}  // namespace pulsify
