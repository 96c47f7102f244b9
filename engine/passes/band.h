// Proves that attention weights are zero outside a band of offsets, by interval arithmetic on the wires that make them.
//
// One thing is assumed, as by every model that masks with a large finite number: scores stay within ±1000.
#pragma once

#include <map>

#include "engine/passes/offsets.h"

namespace pulsify {

/// The offsets j - i from -behind to ahead.
struct Band {
  int64_t behind, ahead;

  int64_t size() const { return behind + 1 + ahead; }
};

class BandProver {
 public:
  /// The narrowest band around offset 0 outside which `weights` is zero, if there is one.
  std::optional<Band> bandOf(Square weights);
  bool isZeroOutside(Square x, Band band);
  /// `diagonalsOf`, which reads a whole buffer, remembered.
  const std::optional<Tensor>& diagonals(Square x);

 private:
  std::map<std::pair<Wire, int>, std::optional<Tensor>> diagonals_;
};

}  // namespace pulsify
