// Tells a matrix that is a windowed Fourier basis, as exporters write an STFT and its inverse, and uses the FFT:
//
//   Contract(x, window[k] * scale[n] * cos or sin(2 pi bin[n] k / size))  ->  Fft(x * window) * scale
//
// Every weight is checked against the basis, to within float32 rounding, so a learned filter bank stays a product.
#pragma once

#include "engine/passes/rewrite.h"

namespace pulsify {

std::optional<Value> recogniseFourier(const Rewriter& rewriter, const Node& node);

}  // namespace pulsify
