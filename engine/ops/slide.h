// Finds the products that are convolutions, and that the sliding kernel computes with clearly less work.
//
// Only addresses matter: wherever the next row's tap is this row's next tap, the algebra holds. So one search serves
// every rank, stride and dilation, and transposed convolutions too.
#pragma once

#include "engine/kernels/sliding.h"

namespace pulsify {

/// For a product with packed weights, in runs of up to `frames`.
std::optional<kernels::Slide> findSlide(const kernels::Product& product, int32_t frames);

}  // namespace pulsify
