// Moves elementwise nodes into the Contract that feeds them, through any views between the two.
#pragma once

#include "engine/passes/rewrite.h"

namespace pulsify {

/// Scales go into the weights; biases, slopes and clamps into the kernel's last step:
///
///   Relu(Transpose(Contract(x, w)) * s + t)  ->  Transpose(Contract(x, w * s, bias t, low 0))
std::optional<Value> absorbConstant(const Rewriter& rewriter, const Node& node);

/// The same, and the sum with any other tensor. That joins two streams, so it waits for the pulsifier.
std::optional<Value> absorbResidual(const Rewriter& rewriter, const Node& node);

}  // namespace pulsify
