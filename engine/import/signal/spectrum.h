// Spectra and the features made from them. Signals are Float32, and a complex number is a last axis of 2.
#pragma once

#include "engine/compose/builder.h"
#include "engine/import/signal/design.h"

namespace pulsify::signal {

/// [..., length] to [..., size / 2 + 1, 2]. Frames shorter than `size` get zeros after them.
Value realFft(Value frames, int64_t size);
/// [..., size / 2 + 1, 2] to [..., size].
Value inverseRealFft(Value spectrum, int64_t size);
/// The absolute values raised to `power`, without the last axis.
Value magnitude(Value spectrum, double power);

/// A short-time Fourier transform, as PyTorch defines it.
struct Stft {
  int64_t size = 0, hop = 0;
  Tensor window;  ///< If it is shorter than `size`, it is centred.
  bool centred = true, normalized = false;
  PadMode padding = PadMode::Reflect;

  /// [..., samples] to [..., bins, frames, 2].
  Value forward(Value signal) const;
  /// The reverse. Without a `length`, the result has the least that gives as many frames.
  Value inverse(Value spectrum, const std::optional<Dim>& length) const;
};

/// Kaldi's log mel filter banks, with no dither.
struct KaldiFbank {
  int64_t size = 0, hop = 0;
  bool snipEdges = true, removeDcOffset = true;
  double scale = 1, preemphasis = 0;
  Taper window = Taper::Povey;
  MelBank bank;

  /// [..., samples] to [..., frames, bands].
  Value operator()(Value signal) const;
};

}  // namespace pulsify::signal
