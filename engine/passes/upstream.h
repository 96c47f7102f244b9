// Going back through views, for the passes that change the Contract behind them.
#pragma once

#include "engine/passes/rewrite.h"

namespace pulsify {

/// `other`, which broadcasts to the result of a Reshape, as what broadcasts likewise to its operand.
std::optional<Value> beforeReshape(Value other, const Dims& from, const Dims& to);

/// Whether `x` is a view of a Contract that nothing else reads.
bool endsInProduct(const Rewriter& rewriter, Value x);

}  // namespace pulsify
