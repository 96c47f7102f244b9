// Windows and filter banks, computed in double precision and kept as Float32.
#pragma once

#include "engine/base/tensor.h"

namespace pulsify::signal {

enum class Taper : uint8_t { Rectangular, Hann, SqrtHann, Hamming, Blackman, Vorbis, Povey };

/// A window of `size`. A periodic one is the symmetric one of `size + 1` without its last value.
Tensor taper(Taper kind, int64_t size, bool periodic = true);

/// A Kaiser-windowed sinc, as a function of time in samples. Frequencies are in cycles per sample.
class LowPass {
 public:
  LowPass(double passEdge, double stopEdge, double rejectionDb);

  /// The response is zero from this far either side of its centre.
  double reach() const { return reach_; }
  double operator()(double time) const;

 private:
  double cutoff_, reach_, beta_, gain_;
};

enum class MelScale : uint8_t { Slaney, Htk };

/// Triangular filters over the bins of a real FFT, whose corners are even steps on a mel scale.
struct MelBank {
  double sampleRate = 0;
  int64_t fftSize = 0, bands = 0;
  double low = 0, high = 0;  ///< In Hz.
  MelScale scale = MelScale::Htk;
  bool equalArea = false;      ///< Otherwise each peaks at 1.
  bool straightInMel = false;  ///< As Kaldi's are. Otherwise their sides are straight in Hz.

  /// [bins, bands]
  Tensor matrix() const;
};

}  // namespace pulsify::signal
