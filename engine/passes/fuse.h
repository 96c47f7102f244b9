// Turns chains of elementwise nodes into the one function that does the same in a single pass.
#pragma once

#include "engine/passes/rewrite.h"

namespace pulsify {

///   x * Sigmoid(y)                     ->  Gate(x, y)
///   Tanh(x) * Sigmoid(y)               ->  TanhGate(x, y)
///   x * Tanh(Softplus(x))              ->  Mish(x)
///   Pow(x, 0.3)                        ->  Exp(Log(x) * 0.3)
///   x * Clamp(x + 3, 0, 6) / 6         ->  HardSwish(x)
///   x * (1 + Erf(x / sqrt 2)) * 0.5    ->  Gelu(x)
///   Max(x, c), Min(x, c)               ->  Clamp
std::optional<Value> recogniseActivation(const Rewriter& rewriter, const Node& node);

///   a * b + c    ->  MulAdd(a, b, c)
///   Relu(a + b)  ->  AddRelu(a, b)
std::optional<Value> fuseSum(const Rewriter& rewriter, const Node& node);

}  // namespace pulsify
