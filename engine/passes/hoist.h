// Takes the products that need no state out of a loop, where they are done for all turns at once:
//
//   for t: h = tanh(x[t] · W + h · U)   becomes   y = x · W; for t: h = tanh(y[t] + h · U)
//
// A product with many rows reads its weights once. Other work gains nothing outside, and stays unless a product needs
// it.
#pragma once

#include "engine/graph/graph.h"

namespace pulsify {

Graph hoistProducts(const Graph& graph);

}  // namespace pulsify
