// Matrix products whose `b` is computed, so that it cannot be packed ahead, and too large for the first-level cache.
//
// A tile walks down a few columns of `b`. Long rows fall into the same few cache sets, and each onto a page of its own.
#pragma once

#include "engine/kernels/product.h"
#include "engine/plan/planner.h"

namespace pulsify {

/// Whether `job` is such a product.
bool isWide(const kernels::Product& job, const View& b, int32_t frames);

/// For many rows of `a`: copies `b` into panels, and makes `job` read those. Both views have the batch axes alone.
View copyIntoPanels(Planner& planner, kernels::Product& job, const View& b);

/// For few: emits the product as a sum over slabs of a few rows of `b`. It has no activation.
void emitSlabs(Planner& planner, kernels::Product job, std::vector<View> operands, double multiplies);

}  // namespace pulsify
