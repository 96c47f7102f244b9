// Two layers with nothing but views between them are one linear layer.
#pragma once

#include "engine/passes/rewrite.h"

namespace pulsify {

/// Where a layer only mixes the channels of the one before, and the product of their weights is clearly smaller:
///
///   Contract(Contract(x, v, bias b), w)  ->  Contract(x, Contract(v, w), bias Contract(b, w))
std::optional<Value> mergeLayers(const Rewriter& rewriter, const Node& node);

}  // namespace pulsify
