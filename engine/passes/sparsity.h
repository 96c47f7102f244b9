// Tells a product that its input has been through a ReLU, while no queue lies between the two.
#pragma once

#include "engine/passes/rewrite.h"

namespace pulsify {

///   Contract(Window(Pad(Relu(x))), w)  ->  Contract(Window(Pad(Relu(x))), w, sparse)
std::optional<Value> noteSparsity(const Rewriter& rewriter, const Node& node);

}  // namespace pulsify
