// Gives attention under a banded mask one time axis in place of two, so that it streams:
//
//   Contract(Softmax(Where(0 <= i - j <= 2, Contract(q, k), -inf)), v)                         scores [T, T]
//     ->  Contract(Softmax(Where(real, Contract(q, Window(Pad(k))), -inf)), Window(Pad(v)))    scores [T, 3]
//
// `real` is a padded and windowed stream of ones. Whatever else lies between the products is kept, on the band alone.
// Attention that cannot be proven banded stays as it is, for the pulsifier to refuse.
#pragma once

#include "engine/passes/rewrite.h"

namespace pulsify {

std::optional<Value> windowAttention(const Rewriter& rewriter, const Node& node);

}  // namespace pulsify
