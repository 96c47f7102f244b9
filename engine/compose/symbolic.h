// Folds the arithmetic that exporters do on shapes, as in Shape -> Gather -> Mul -> Concat -> Reshape, where some of
// the numbers depend on T. Elements are exact fractions, so the detour through floats for Ceil(T / 4) folds too.
#pragma once

#include "engine/compose/builder.h"

namespace pulsify {

/// A Symbolic or a Constant that equals the node, if its operands are such and its function has a rule.
std::optional<Op> foldSymbolic(const Op& op, const Values& operands, const Fact& result);

/// The elements as fractions. A float stands for the simplest fraction that rounds to it.
std::optional<std::vector<Ratio>> asRatios(const Tensor& tensor);

}  // namespace pulsify
