// Makes one node of a layer or RMS normalisation, which is up to nine passes over the tensor as its formula stands:
//
//   d = x - Mean(x);  d / Sqrt(Mean(d * d) + epsilon) * scale + bias  ->  Normalize(x, scale, bias)
//
// The scale must be the same for each row. That leaves out instance normalisation, whose rows lie across the channels.
#pragma once

#include "engine/passes/rewrite.h"

namespace pulsify {

std::optional<Value> recogniseNormalization(const Rewriter& rewriter, const Node& node);

}  // namespace pulsify
